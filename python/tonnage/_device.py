"""Devices."""

from __future__ import annotations

import re
import weakref
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from . import _native
from ._arena import Arena
from ._budget import Budget
from ._errors import InvalidArgumentError
from ._sizes import Size
from ._stream import Stream

if TYPE_CHECKING:
    from ._context import Context


@dataclass(frozen=True)
class DeviceInfo:
    """What the driver says of a device. None stands for what it does not say."""

    name: str
    vendor: str | None
    backend: str
    driver: str | None
    architecture: str | None
    pci_address: str | None
    uuid: str | None
    type: Literal["gpu", "cpu", "accelerator", "emulated"]
    native_ordinal: int
    """Its number in its backend: the 1 of "cuda:1"."""
    total_bytes: int
    free_bytes: int | None
    largest_allocation_bytes: int
    alignment_bytes: int
    unified_memory: bool
    has_pointers: bool
    keeps_addresses: bool
    """Whether arenas resume at the same addresses, and buffers grow in place."""


@dataclass(frozen=True)
class Stats:
    """A consistent snapshot of a device's pool."""

    live_bytes: int
    """Allocated and not freed, in the sizes that were asked for."""
    peak_live_bytes: int
    reserved_bytes: int
    """Held from the driver, including the cache."""
    peak_reserved_bytes: int
    budget_bytes: int
    """The limit on `reserved_bytes`."""
    remaining_bytes: int
    """The budget, less the live, charged and set-aside bytes."""
    charged_bytes: int
    set_aside_bytes: int
    allocation_count: int
    driver_call_count: int
    waiting_count: int
    """Allocations that are waiting for room now."""


class Device:
    """One of `Context.devices`. Its driver starts when it is first used."""

    context: Context
    index: int

    def __init__(self, context: Context, index: int) -> None:
        self.context, self.index = context, index
        self._native = _native.Device(context._native, index)
        self._stream: list[Stream] = []  # threads may race to fill it, and the first one wins
        self._arenas: list[weakref.ref[Arena]] = []
        self._synchronize: Callable[[], None] | None = None  # through a framework that uses it

    def info(self) -> DeviceInfo:
        """Describes it, and asks the driver again how much memory is free."""
        return DeviceInfo(**self._native.describe())

    @property
    def name(self) -> str:
        """Such as "NVIDIA GeForce RTX 3090"."""
        return self.info().name

    @property
    def backend(self) -> str:
        """Such as "cuda"."""
        return self.info().backend

    @property
    def stream(self) -> Stream:
        """Its default stream, which does not synchronize with other streams."""
        if not self._stream:
            self._stream.append(Stream(self, is_default=True))
        return self._stream[0]

    def create_stream(self) -> Stream:
        """A new stream."""
        return Stream(self)

    def lend_stream(
        self, native_stream: int, *, steady: bool = False, checked: bool = False
    ) -> Stream:
        """Wraps another library's cudaStream_t, hipStream_t or in-order cl_command_queue.

        `steady` makes it as fast as any other. It is a promise that the native stream never
        captures a graph, and lasts until this one has been closed or collected.

        `checked` lets the race checker judge it. It is a promise that only tonnage's own waits and
        syncs order it with other streams and with the host.
        """
        return Stream(self, lent=native_stream, is_steady=steady, is_checked=checked)

    def lend_context(self, native_context: int) -> None:
        """Opens the device in another library's CUcontext or cl_context, before any other use."""
        self._native.lend_context(native_context)

    @property
    def native_device(self) -> int:
        """The cl_device_id, or CUDA's or HIP's ordinal."""
        return self._native.native(wants_context=False)[0]

    @property
    def native_context(self) -> int:
        """The cl_context or CUcontext. Asking for it opens the device."""
        return self._native.native(wants_context=True)[1]

    @property
    def handle(self) -> int:
        """The address of its `tonn_device`, for C code."""
        return self._native.handle()

    def stats(self) -> Stats:
        """How much it holds."""
        return Stats(**self._native.stats())

    def reset_peaks(self) -> None:
        """Lowers its peaks, and those of its budgets, to the current figures."""
        self._native.reset_peaks()

    def reserve(self, size: Size) -> None:
        """Grows the pool to this size and keeps it there, so that allocations need no driver."""
        self._native.reserve(_native.to_bytes(size))

    def trim(self, keep: Size = 0) -> None:
        """Gives cached memory back to the driver, until at most `keep` is reserved."""
        self._native.trim(_native.to_bytes(keep))

    def budget(self, name: str, limit: Size | None = None) -> Budget:
        """The budget of that name, created if need be. Without `limit`, its limit stays as it is.

        A "/" nests budgets: what is in "model/cache" also counts in "model".
        """
        budget = Budget(self, name)
        if limit is not None or name.lower() not in map(str.lower, self._native.budget_names()):
            if limit is None and re.fullmatch(r"[\d.]+ ?[KMGT]i?B", name, re.IGNORECASE):
                raise InvalidArgumentError(f'the name comes first, as in budget("cache", "{name}")')
            budget.set_limit(limit)
        return budget

    @property
    def budgets(self) -> list[Budget]:
        """Its named budgets, oldest first."""
        return [Budget(self, name) for name in self._native.budget_names()]

    def arena(self, label: str | None = None) -> Arena:
        """A new, empty arena."""
        arena = Arena(self, label)
        self._arenas.append(weakref.ref(arena, self._arenas.remove))
        return arena

    @property
    def arenas(self) -> list[Arena]:
        """Its open arenas, oldest first."""
        return [arena for each in self._arenas[:] if (arena := each()) and not arena.closed]

    def __repr__(self) -> str:
        return f"<tonnage.Device {self.index}: {'closed' if self.context.closed else self.name}>"
