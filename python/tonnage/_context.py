"""Contexts: a set of options, and the devices that they select."""

from __future__ import annotations

import atexit
import contextlib
import os
import sys
import threading
import weakref
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from . import _native
from ._device import Device
from ._errors import Error, InvalidArgumentError, UnavailableError
from ._program import Program
from ._report import Report


@dataclass(frozen=True)
class Backend:
    """A plugin that a context knows of."""

    name: str
    reason: str | None
    """Why it is not in use; None if it is."""
    path: str | None


class _NoDevices(tuple[Device, ...]):
    """An empty tuple whose IndexError says why it is empty."""

    reason: str

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return ()
        raise IndexError(self.reason)


class Context:
    """The devices that `tonnage.open` found, and all that is allocated on them.

    It closes at the end of a `with` block, or once it and all its objects have been collected.
    """

    devices: tuple[Device, ...]
    """It may be empty. `backends` then says why."""

    def __init__(self, native: _native.Context) -> None:
        self._native = native
        _contexts.add(self)
        self.devices = tuple(Device(self, index) for index in range(native.device_count()))
        if not self.devices:
            self.devices = _NoDevices()
            reasons = "".join(f"\n  {each.name}: {each.reason}" for each in self.backends)
            self.devices.reason = f'the context has no device; fallback="emu" needs no GPU{reasons}'

    def device(self, selector: int | str = 0) -> Device:
        """Finds a device by its index, a name such as "cuda:1", a PCI address or a UUID."""
        if isinstance(self.devices, _NoDevices):
            raise UnavailableError(self.devices.reason)
        handle = self._native.find_device(str(selector))
        return next(device for device in self.devices if device.handle == handle)

    @property
    def backends(self) -> list[Backend]:
        """Every backend, whether or not it is in use."""
        return [Backend(**each) for each in self._native.backends()]

    @property
    def options(self) -> dict[str, str]:
        """The value of every option."""
        return self._native.options()

    def program(self, source: str, defines: str | Mapping[str, object] = "") -> Program:
        """Takes kernels in OpenCL C, which each device compiles when it first runs one.

        `defines` is "-DNAME=VALUE ...", or a mapping from names to values.
        """
        return Program(self, source, defines)

    def report(self) -> Report:
        """What each device holds now. Print it, or let a notebook show it."""
        return Report(self)

    @property
    def handle(self) -> int:
        """The address of its `tonn_context`, for C code."""
        return self._native.handle()

    @property
    def closed(self) -> bool:
        """Whether it has been closed, or belongs to the process that forked this one."""
        return not self._native.is_open()

    def close(self) -> None:
        """Waits for all queued work, and frees everything. Arrays that share a tensor's memory
        through DLPack stay valid. It raises a failure of queued work that no call has reported."""
        self._native.close(is_patient=True)

    def __enter__(self) -> Context:
        return self

    def __exit__(self, kind: type[BaseException] | None, *details: object) -> None:
        # After Ctrl-C, the close goes on in the background if the work takes long.
        if self is not _default and not self._native.is_lasting:
            self._native.close(is_patient=kind is not KeyboardInterrupt)

    def __repr__(self) -> str:
        names = "closed" if self.closed else ", ".join(each.name for each in self.devices)
        return f"<tonnage.Context: {names or 'no device'}>"

    def _repr_html_(self) -> str | None:
        return None if self.closed else self.report()._repr_html_()


_contexts: weakref.WeakSet[Context] = weakref.WeakSet()


@atexit.register
def _close_after_ctrl_c() -> None:
    """Collecting a context waits for all its queued work, which would hold up the exit."""
    if isinstance(getattr(sys, "last_value", None), KeyboardInterrupt):
        for context in list(_contexts):
            with contextlib.suppress(Error):
                context._native.close(is_patient=False)


def _option_text(key: str, value: object) -> str:
    if isinstance(value, bool):
        text = "on" if value else "off"
    elif isinstance(value, float) and value.is_integer():  # as in budget=2e9
        text = str(int(value))
    elif isinstance(value, (list, tuple)):
        text = ",".join(map(str, value))
    else:
        text = os.fsdecode(value) if isinstance(value, os.PathLike) else str(value)
    if any(mark in key + text for mark in ";\r\n") or "=" in key:
        raise InvalidArgumentError(f"the option {key!r} cannot hold a semicolon or a line break")
    return f"{key}={text}"


def open(options: str | Mapping[str, object] | None = None, /, **more: object) -> Context:
    """Opens a context. With no option, it has every GPU of the machine.

    The options are text, as in "backend=emu; emu.devices=2x24GiB", or a mapping, or keywords.
    The environment's TONNAGE_OPTIONS, TONNAGE_BACKEND and TONNAGE_CONFIG override them.
    """
    text, pairs = (options, more) if isinstance(options, str) else ("", {**(options or {}), **more})
    lines = [text, *(_option_text(*pair) for pair in pairs.items() if pair[1] is not None)]
    if any("\0" in line for line in lines):
        raise InvalidArgumentError("an option cannot hold a zero byte")
    return Context(_native.Context("\n".join(lines), is_default=False))


_default: Context | None = None
_default_lock = threading.Lock()


def default_context() -> Context:
    """The context that the whole process shares, C code included. It takes its options from the
    environment, and is never closed."""
    global _default
    if _default is None:
        context = Context(_native.Context("", is_default=True))
        with _default_lock:
            _default = _default or context
    return _default
