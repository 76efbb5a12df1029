"""Hold, budget, place and move memory on GPUs of any vendor.

>>> import tonnage
>>> with tonnage.open("backend=emu") as context:
...     context.devices[0].stream.tensor([1, 2, 3]).numpy()
array([1, 2, 3])
"""

from . import _native
from ._arena import Arena, ArenaStats
from ._budget import Budget, BudgetStats
from ._context import Backend, Context, default_context, open
from ._device import Device, DeviceInfo, Stats
from ._device_map import device_map
from ._errors import (
    ClosedError,
    Error,
    InvalidArgumentError,
    OutOfMemoryError,
    PausedError,
    RaceError,
    TimeoutError,
    UnavailableError,
    UnsupportedError,
)
from ._model_plan import plan
from ._native import Buffer
from ._plan import Layer, Plan, PlanBuffers, Stage, StageInfo
from ._program import Program
from ._report import Report, TraceReport, report
from ._stream import Event, Stream
from ._tensor import Tensor

__version__: str = _native.version()

__all__ = [
    "Arena",
    "ArenaStats",
    "Backend",
    "Budget",
    "BudgetStats",
    "Buffer",
    "ClosedError",
    "Context",
    "Device",
    "DeviceInfo",
    "Error",
    "Event",
    "InvalidArgumentError",
    "Layer",
    "OutOfMemoryError",
    "PausedError",
    "Plan",
    "PlanBuffers",
    "Program",
    "RaceError",
    "Report",
    "Stage",
    "StageInfo",
    "Stats",
    "Stream",
    "Tensor",
    "TimeoutError",
    "TraceReport",
    "UnavailableError",
    "UnsupportedError",
    "default_context",
    "device_map",
    "open",
    "plan",
    "report",
]
