"""The exceptions. Each is also the built-in one that a Python program would expect."""

from __future__ import annotations

import builtins


class Error(Exception):
    """A failure of tonnage. This class itself is raised for a driver's error or a lost device."""

    status = "TONN_DRIVER_ERROR"
    """The C API's name for the failure, such as "TONN_OVER_BUDGET"."""


class OutOfMemoryError(Error, MemoryError):
    """A budget, the device or the host is full."""

    status = "TONN_OUT_OF_MEMORY"


class TimeoutError(Error, builtins.TimeoutError):
    """A wait took longer than its timeout."""

    status = "TONN_TIMEOUT"


class InvalidArgumentError(Error, ValueError):
    """An argument, an option or a kernel's source is wrong."""

    status = "TONN_INVALID_ARGUMENT"


class ClosedError(Error, ValueError):
    """The object was freed or closed, or belongs to the process that forked this one."""

    status = "TONN_CLOSED"


class UnavailableError(Error):
    """A backend or a device is not on this machine."""

    status = "TONN_UNAVAILABLE"


class UnsupportedError(Error):
    """This device cannot do that."""

    status = "TONN_UNSUPPORTED"


class PausedError(Error):
    """The arena is paused or offered: resume it first."""

    status = "TONN_PAUSED"


class RaceError(Error):
    """The race checker found that a stream had not waited for another."""

    status = "TONN_RACE"


_BY_STATUS = {each.status: each for each in Error.__subclasses__()} | {
    "TONN_OVER_BUDGET": OutOfMemoryError,
    "TONN_OUT_OF_HOST_MEMORY": OutOfMemoryError,
    "TONN_BAD_CONFIG": InvalidArgumentError,
    "TONN_STALE_HANDLE": ClosedError,
}
for _each in (Error, *_BY_STATUS.values()):
    _each.__module__ = "tonnage"  # as tracebacks show it


def make_error(status: str, message: str) -> Error:
    error = _BY_STATUS.get(status, Error)(message)
    error.status = status
    return error
