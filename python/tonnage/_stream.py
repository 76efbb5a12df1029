"""Streams and events."""

from __future__ import annotations

import contextlib
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from . import _interop, _native
from ._errors import ClosedError, InvalidArgumentError, UnsupportedError
from ._native import Buffer
from ._sizes import Size
from ._tensor import Tensor, extent_of
from ._types import element_type, host_bytes, to_shape

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, DTypeLike

    from ._arena import Arena
    from ._budget import Budget
    from ._device import Device


class Event:
    """A point in a stream, from `Stream.record`."""

    def __init__(self, stream: Stream) -> None:
        self._native = _native.Event(stream)

    @property
    def done(self) -> bool:
        """Whether the work before it has run. This never waits."""
        return self._native.is_done()

    def sync(self) -> None:
        """Waits until the work before it has run."""
        self._native.sync()

    def elapsed_ms(self, end: Event) -> float:
        """Waits for both events, and returns the device's time from this one to `end`."""
        return self._native.elapsed_ms(end._native)


class Stream(_native.Stream):
    """A queue of work that runs in order on one device. Any thread may use it.

    A buffer or a tensor can be used at once on the stream that made it, and on another stream once
    that has called `wait`. Leaving a `with` block closes the stream.
    """

    device: Device

    def __init__(
        self,
        device: Device,
        *,
        is_default: bool = False,
        lent: int | None = None,
        is_steady: bool = False,
        is_checked: bool = False,
    ) -> None:
        super().__init__(device._native, is_default, lent, is_steady, is_checked)
        self.device, self._is_default = device, is_default
        self._end: Event | None = None  # of its work, once it is closed

    def empty(
        self, shape: int | Sequence[int], dtype: DTypeLike = "float32", **options: Any
    ) -> Tensor:
        """A tensor with undefined contents. The options are those of `alloc`."""
        extents, element = to_shape(shape), element_type(dtype)
        return Tensor(self.alloc(element.bytes_of(extents), **options), extents, element.name)

    def zeros(
        self, shape: int | Sequence[int], dtype: DTypeLike = "float32", **options: Any
    ) -> Tensor:
        """A tensor of zeros. The options are those of `alloc`."""
        tensor = self.empty(shape, dtype, **options)
        self.fill(tensor.buffer, 0)
        return tensor

    def tensor(
        self, data: ArrayLike | Tensor, dtype: DTypeLike | None = None, **options: Any
    ) -> Tensor:
        """A copy of anything that NumPy can view, or of a tensor on any device of the context.

        The options are those of `alloc`.
        """
        if isinstance(data, Tensor) and (dtype is None or element_type(dtype) == data._element):
            tensor = self.empty(data.shape, data.dtype, **options)
            if (producer := data.stream._or_successor()) is not self:
                self.wait(producer)
            self.copy(tensor, data)
            return tensor
        array = _interop.to_numpy(data.numpy() if isinstance(data, Tensor) else data, dtype)
        tensor = self.empty(array.shape, array.dtype, **options)
        _native.write(self, tensor.buffer, 0, host_bytes(array))
        return tensor

    def from_dlpack(self, array: Any) -> Tensor:
        """A tensor that shares the memory of another library's dense array on this device."""
        return Tensor(*_interop.import_dlpack(self, array))

    def from_cuda_array(self, array: Any) -> Tensor:
        """Like `from_dlpack`, for an object that has only `__cuda_array_interface__`."""
        return Tensor(*_interop.import_cuda_array(self, array))

    def write(self, target: Buffer | Tensor, data: Any, offset: int = 0) -> None:
        """Copies from the host, and returns when `data` may change again.

        A buffer takes the bytes of an array or of any bytes-like object, at a byte offset. For a
        tensor, `data` is converted to its type and broadcast to its shape.
        """
        if isinstance(target, Tensor):
            if offset:
                raise InvalidArgumentError("a tensor is written whole; slice it to write a part")
            data = _interop.to_numpy(data, target.dtype, target.shape)
        buffer, start, _ = extent_of(target)
        _native.write(self, buffer, start + _native.to_bytes(offset), host_bytes(data))

    def read(self, source: Buffer | Tensor, offset: int = 0, size: Size | None = None) -> bytearray:
        """Waits for the stream, and returns bytes: all of them from `offset`, or `size` of them."""
        buffer, start, nbytes = extent_of(source, offset, size)
        out = bytearray(nbytes)
        _native.read(self, buffer, start, out)
        return out

    def copy(
        self,
        target: Buffer | Tensor,
        source: Buffer | Tensor,
        *,
        target_offset: int = 0,
        source_offset: int = 0,
        size: Size | None = None,
    ) -> None:
        """Queues a copy of bytes between any two devices. This stream must be on one of them."""
        tensors = isinstance(target, Tensor) and isinstance(source, Tensor)
        if tensors and target._element != source._element:  # type: ignore[union-attr]
            raise InvalidArgumentError(f"a copy cannot convert {source!r} to {target!r}")
        from_buffer, from_start, nbytes = extent_of(source, source_offset, size)
        to_buffer, to_start, _ = extent_of(target, target_offset, nbytes)
        _native.copy(self, to_buffer, to_start, from_buffer, from_start, nbytes)

    def fill(self, target: Buffer | Tensor, value: Any) -> None:
        """Queues a fill: of a tensor with a number, or of a buffer with a byte's value or with a
        pattern of 1, 2, 4, 8 or 16 bytes."""
        if isinstance(target, Tensor):
            value = _interop.to_numpy(value, target.dtype, ())
        pattern = bytes([value] if isinstance(value, int) else host_bytes(value))
        buffer, start, nbytes = extent_of(target)
        _native.fill(self, buffer, start, pattern, nbytes)

    def use(self, memory: Buffer | Tensor) -> None:
        """Says that another library has queued work on `native` that uses this memory, so that it
        is not reused too early."""
        _native.buffer_use(self, extent_of(memory)[0])

    def sync(self) -> None:
        """Waits until the queued work has run, and raises if it failed."""
        _native.stream_sync(self)

    def wait(self, other: Stream | Event) -> None:
        """Makes later work run after an event, or after what another stream has queued now."""
        if isinstance(other, Event):
            _native.stream_wait_event(self, other._native)
        else:
            _native.stream_wait(self, other)

    def record(self) -> Event:
        """An event that is done when the work that is queued now has run."""
        return Event(self)

    def set_budget(self, budget: Budget | str | None) -> None:
        """Charges its later allocations to a budget, from any thread or from C code. A `with`
        block of a budget goes before this."""
        name = budget if budget is None or isinstance(budget, str) else budget.name
        _native.stream_set_budget(self, name)

    def set_arena(self, arena: Arena | None) -> None:
        """Takes its later allocations from an arena, as `set_budget` charges them."""
        _native.stream_set_arena(self, arena._native if arena else None)

    @property
    def native(self) -> int:
        """The cudaStream_t, hipStream_t or cl_command_queue."""
        return _native.stream_native(self)

    @property
    def handle(self) -> int:
        """The address of its `tonn_stream`, for C code."""
        return _native.stream_handle(self)

    def _or_successor(self) -> Stream:
        """This stream or, once it is closed, one that runs after all its work."""
        if _native.stream_is_open(self):
            return self
        if self._end:
            self.device.stream.wait(self._end)
        return self.device.stream

    def close(self) -> None:
        """Ends it without waiting. Its queued work still runs, and its buffers stay valid."""
        if not self._is_default and not self._end:
            with contextlib.suppress(ClosedError, UnsupportedError):  # as during a capture
                self._end = self.record()
        _native.stream_close(self)

    def __enter__(self) -> Stream:
        return self

    def __exit__(self, *details: object) -> None:
        if not self._is_default:
            self.close()

    def __repr__(self) -> str:
        return f"<tonnage.Stream on device {self.device.index}>"
