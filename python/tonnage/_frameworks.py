"""The one context that PyTorch and CuPy allocate from, so that one budget covers them both."""

from __future__ import annotations

import functools
import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from . import _context, _native, _scope
from ._errors import InvalidArgumentError, UnavailableError

if TYPE_CHECKING:
    from ._context import Context
    from ._device import Device

Options = str | Mapping[str, object] | None


@dataclass(frozen=True)
class Served:
    context: Context
    backend: str
    devices: dict[int, Device]
    """By the backend's own ordinal."""
    options: tuple[Options, Mapping[str, object]]


_served: Served | None = None
_lock = threading.Lock()


def _find_devices(context: Context, backend: str) -> dict[int, Device]:
    infos = {device: device.info() for device in context.devices}
    devices = {info.native_ordinal: each for each, info in infos.items() if info.backend == backend}
    if not devices:
        reasons = [each.reason for each in context.backends if each.name == backend]
        reason = next(
            filter(None, reasons), "the options leave its devices out, or it has no plugin"
        )
        raise UnavailableError(f"tonnage has no device of the backend {backend}: {reason}")
    return devices


def _context_of_blocks(backend: str) -> Context | None:
    """That of the innermost `with` block, whose arena or budget the user means to apply."""
    owners: list[Any] = _scope.owners()
    contexts = [each.device.context for each in owners if each.device.backend == backend]
    return contexts[-1] if contexts else None


def _choose(
    backend: str, context: Context | None, options: Options, more: Mapping[str, object]
) -> Served:
    if options or more:
        context = _context.open(options, **{"backend": backend, **more})
    context = context or _context.default_context()
    devices = _find_devices(context, backend)
    _native.serve_frameworks(context._native, backend, list(devices))
    return Served(context, backend, devices, (options, more))


def serve(
    backend: str, context: Context | None, options: Options, more: Mapping[str, object]
) -> Served:
    """The first call chooses the context. A later one may repeat that choice, or make none."""
    global _served
    if context is not None and (options or more):
        raise InvalidArgumentError("give either a context, or the options to open one with")
    if not (options or more):
        context = context or _context_of_blocks(backend)
    with _lock:
        _served = _served or _choose(backend, context, options, more)
    if backend != _served.backend:
        raise InvalidArgumentError(f"one framework uses {_served.backend}, and this one {backend}")
    has_other_options = (options or more) and (options, more) != _served.options
    if has_other_options or context not in (None, _served.context):
        raise InvalidArgumentError(
            "PyTorch and CuPy share one context, which an earlier call chose; "
            "give the options or the context only to the first call"
        )
    return _served


def wait_before_pauses(served: Served, synchronize: Callable[[int], None]) -> None:
    """A framework runs kernels on streams that tonnage never hears of. So an arena that holds its
    memory waits for the whole device, through `synchronize`, before it pauses."""
    for ordinal, device in served.devices.items():
        device._synchronize = device._synchronize or functools.partial(synchronize, ordinal)
