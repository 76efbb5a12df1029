"""tonnage as pyopencl's allocator:

allocator = tonnage.pyopencl.Allocator(queue, budget="1GiB")
x = pyopencl.array.zeros(queue, 1000, numpy.float32, allocator=allocator)
"""

from __future__ import annotations

import gc
from collections.abc import Mapping
from typing import Any

import pyopencl as cl
import pyopencl.array

from . import _context, _native
from ._context import Context
from ._device import Device
from ._errors import InvalidArgumentError, OutOfMemoryError, UnavailableError
from ._stream import Stream

__all__ = ["Allocator", "MovableArray", "movable"]


class _PooledBuffer(cl.Buffer):
    __slots__ = ()

    def release(self) -> None:
        """Gives the memory back to the pool now, as a buffer of pyopencl's own pool does."""
        super().release()
        vars(self).pop("_tonnage", None)


def _memory_of(buffer: _native.Buffer) -> Any:
    """pyopencl's object for the buffer's present cl_mem. It keeps the buffer alive and in place."""
    address, hold = _native.buffer_native(buffer)
    memory: Any = cl.Buffer.from_int_ptr(address)
    memory.__class__ = _PooledBuffer  # from_int_ptr makes only the base class
    memory._tonnage = buffer, hold
    return memory


def _find_device(context: Context, wanted: cl.Device) -> Device:
    for device in context.devices:
        if device.backend == "opencl" and device.native_device == wanted.int_ptr:
            return device
    reasons = [each.reason for each in context.backends if each.name == "opencl" and each.reason]
    reason = (
        reasons[0]
        if reasons
        else (
            "the options leave it out, it is a sub-device, or only pyopencl's own loader finds its "
            "driver (name the driver's folder in OCL_ICD_VENDORS)"
        )
    )
    raise UnavailableError(f"tonnage does not have the OpenCL device {wanted.name}: {reason}")


class Allocator:
    """Allocates pyopencl's arrays from a pool, in the order of an in-order queue.

    It opens a context with the options, which are those of `tonnage.open`. To put further queues of
    the same pyopencl context under the same budget, pass the first allocator's `context` instead.
    As with pyopencl's own pool, work on another queue must end before its array is dropped.
    """

    context: Context
    device: Device
    """Has the statistics, and makes the budgets and arenas whose `with` blocks apply here too."""
    stream: Stream
    """The queue."""

    def __init__(
        self,
        queue: cl.CommandQueue,
        options: str | Mapping[str, object] | None = None,
        *,
        context: Context | None = None,
        **more: object,
    ) -> None:
        if context is not None and (options or more):
            raise InvalidArgumentError("give either a context, or the options to open one with")
        self.context = context or _context.open(options, **{"backend": "opencl", **more})
        self.device = _find_device(self.context, queue.device)
        self.device.lend_context(queue.context.int_ptr)
        self.stream = self.device.lend_stream(queue.int_ptr, steady=True)

    def __call__(self, size: int) -> Any:
        """Returns a `pyopencl.Buffer`, or raises `pyopencl.MemoryError` if there is no room."""
        if size == 0:
            return None  # as pyopencl's own allocators do
        try:
            return _memory_of(self.stream.alloc(size))
        except OutOfMemoryError:
            gc.collect()  # arrays in dead cycles may hold the room
        try:
            return _memory_of(self.stream.alloc(size))
        except OutOfMemoryError as error:
            code = cl.status_code.MEM_OBJECT_ALLOCATION_FAILURE
            raise cl.MemoryError(cl._cl._ErrorRecord("tonnage", code, str(error))) from error


class MovableArray(pyopencl.array.Array):
    """An array that asks for its cl_mem at each use, as do its views and its results."""

    @property
    def base_data(self) -> Any:
        """Raises PausedError while its arena is paused."""
        return _memory_of(self._memory) if type(self._memory) is _native.Buffer else self._memory

    @base_data.setter
    def base_data(self, memory: Any) -> None:
        self._memory = getattr(memory, "_tonnage", [memory])[0]


def movable(array: pyopencl.array.Array) -> MovableArray:
    """A view of an array that lets its arena pause, once the array itself has been dropped.

    An OpenCL arena resumes in new cl_mems. A plain array would go on using the old one, so an arena
    that holds one refuses to pause.
    """
    return MovableArray(
        array.queue or array.context,
        array.shape,
        array.dtype,
        allocator=array.allocator,
        data=array.base_data,
        offset=array.offset,
        strides=array.strides,
        events=array.events,
    )
