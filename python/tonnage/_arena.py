"""Arenas."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from . import _native, _scope

if TYPE_CHECKING:
    from ._device import Device


@dataclass(frozen=True)
class ArenaStats:
    """A snapshot of an arena."""

    state: Literal["awake", "offered", "paused"]
    live_bytes: int
    """Of its buffers, even while it is paused."""
    reserved_bytes: int
    """Held from the driver now."""
    host_bytes: int
    """That hold its contents while it is paused."""
    pause_count: int
    keeps_addresses: bool


class Arena:
    """A pool that can give all its device memory back, and get it again with its buffers intact.

    In a `with` block, what this thread or task allocates on any stream of the device lies in it.
    The arena outlasts the block. Ctrl-C ends the wait of `pause` or `offer`, which still take
    effect later.
    """

    device: Device
    label: str | None

    def __init__(self, device: Device, label: str | None) -> None:
        self.device, self.label = device, label
        self._native = _native.Arena(device._native, label)

    def pause(self, *, discard: bool = False, timeout: float | None = None) -> None:
        """Waits for its queued work, and gives its device memory back.

        The contents wait in host memory, or with `discard` are zero after the resume. Until then,
        using its buffers raises PausedError.
        """
        self._await_frameworks()
        self._native.pause(discard, timeout)

    def offer(self) -> None:
        """Says that it is idle until `resume`. It is paused only if another request needs room."""
        self._await_frameworks()
        self._native.offer()

    def _await_frameworks(self) -> None:
        if self.device._synchronize and _native.holds_framework_memory(self._native):
            self.device._synchronize()

    def resume(self, *, timeout: float | None = 0) -> None:
        """Wakes it, with all its memory or none. It waits for room as `Stream.alloc` does."""
        self._native.resume(timeout)

    def stats(self) -> ArenaStats:
        """Its state, and how much it holds."""
        return ArenaStats(**self._native.describe())

    @property
    def handle(self) -> int:
        """The address of its `tonn_arena`, for C code."""
        return self._native.handle()

    @property
    def closed(self) -> bool:
        """Whether it or its context has been closed."""
        return self.device.context.closed or not self._native.is_open()

    def close(self) -> None:
        """Ends it, as being collected does. Its buffers stay valid, unless it is paused."""
        self._native.close()

    def __enter__(self) -> Arena:
        _scope.enter(self, self.device._native, _scope.Scope(arena=self._native))
        return self

    def __exit__(self, *details: object) -> None:
        _scope.leave(self)

    def __repr__(self) -> str:
        return f"<tonnage.Arena {self.label!r}: {'closed' if self.closed else self.stats().state}>"
