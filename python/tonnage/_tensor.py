"""Tensors."""

from __future__ import annotations

import math
import operator
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from . import _interop, _native
from ._errors import InvalidArgumentError
from ._native import Buffer
from ._sizes import Size
from ._types import element_type, host_bytes, to_extents, to_shape

if TYPE_CHECKING:
    import numpy
    from numpy.typing import DTypeLike, NDArray

    from ._device import Device
    from ._stream import Stream


class Tensor:
    """A dense, row-major array in a buffer. Most come from `Stream.tensor` or `Stream.empty`.

    NumPy, PyTorch, CuPy and JAX can share its memory through their `from_dlpack`. An emulated
    device appears to them as the CPU.
    """

    __slots__ = ("__weakref__", "_buffer", "_element", "_offset", "_shape")

    def __init__(
        self, buffer: Buffer, shape: int | Sequence[int], dtype: DTypeLike, offset: int = 0
    ) -> None:
        """Views a buffer from a byte offset on, without a copy."""
        self._buffer, self._offset = buffer, _native.to_bytes(offset)
        self._shape, self._element = to_shape(shape), element_type(dtype)
        _native.check_view(buffer, *self._layout)

    @property
    def _layout(self) -> tuple[int, int, tuple[int, ...]]:
        return self._offset, self._element.code, self._shape

    @property
    def buffer(self) -> Buffer:
        """The buffer that it lies in, which it keeps alive."""
        return self._buffer

    @property
    def offset(self) -> int:
        """Of its first element, in bytes from the start of its buffer."""
        return self._offset

    @property
    def shape(self) -> tuple[int, ...]:
        """Its extent on each axis."""
        return self._shape

    @property
    def ndim(self) -> int:
        """The number of its axes."""
        return len(self._shape)

    @property
    def size(self) -> int:
        """The number of its elements."""
        return math.prod(self._shape)

    @property
    def nbytes(self) -> int:
        """The size of its elements together."""
        return self._element.bytes_of(self._shape)

    @property
    def dtype(self) -> numpy.dtype[Any] | str:
        """Its element type. Without ml_dtypes, bfloat16 and the 8-bit floats are just names."""
        dtype = self._element.dtype()
        return self._element.name if dtype is None else dtype

    @property
    def stream(self) -> Stream:
        """The stream that made it."""
        return self._buffer.stream

    @property
    def device(self) -> Device:
        """The device that it is on."""
        return self.stream.device

    def numpy(self, stream: Stream | None = None) -> NDArray[Any]:
        """A copy on the host, read after the work on `stream`, which by default is its own."""
        import numpy

        out = numpy.empty(self._shape, self._element.need_dtype())
        _native.read(
            stream or self.stream._or_successor(), self._buffer, self._offset, host_bytes(out)
        )
        return out

    def reshape(self, *shape: int | Sequence[int]) -> Tensor:
        """The same memory with another shape, one of whose extents may be -1."""
        extents = tuple(extent for each in shape for extent in to_extents(each))
        rest = -math.prod(extents)
        if extents.count(-1) == 1 and rest > 0:
            extents = tuple(self.size // rest if each == -1 else each for each in extents)
        if math.prod(to_shape(extents)) != self.size:
            raise InvalidArgumentError(f"cannot reshape {self._shape} to {shape}")
        return Tensor(self._buffer, extents, self._element.name, self._offset)

    def __len__(self) -> int:
        if not self._shape:
            raise TypeError("a tensor of rank 0 has no length")
        return self._shape[0]

    def __bool__(self) -> bool:
        return bool(self.numpy())

    def __getitem__(self, rows: int | slice) -> Tensor:
        """A row, or a slice of adjacent rows, which shares its memory."""
        inner = self._shape[1:]
        if isinstance(rows, slice):
            chosen = range(len(self))[rows]
            if chosen.step != 1:
                raise InvalidArgumentError("a tensor is dense, so a slice cannot have a step")
            first, shape = chosen.start, (len(chosen), *inner)
        elif not hasattr(rows, "__index__"):
            raise TypeError(f"a tensor takes one index or one slice, of rows, and not {rows!r}")
        elif -len(self) <= rows < len(self):
            first, shape = operator.index(rows) % len(self), inner
        else:
            raise IndexError(f"{self!r} has no row {rows}")
        offset = self._offset + first * self._element.bytes_of(inner)
        return Tensor(self._buffer, shape, self._element.name, offset)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False:
            raise ValueError("a tensor's memory is on a device, so an array must be a copy")
        return self.numpy() if dtype is None else self.numpy().astype(dtype, copy=False)

    def __dlpack_device__(self) -> tuple[int, int]:
        return _native.dlpack_device(self.device._native)

    def __dlpack__(
        self,
        *,
        stream: Any = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        """Waits for its stream, so that the consumer may use the memory on any of its own."""
        return _interop.export_dlpack(self, max_version, dl_device, copy)

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        return _interop.export_cuda_array(self)

    def __repr__(self) -> str:
        layout = f"{self._element.name}{list(self._shape)}"
        return f"<tonnage.Tensor {layout} on device {self.device.index}>"


def extent_of(
    memory: Buffer | Tensor, offset: int = 0, size: Size | None = None
) -> tuple[Buffer, int, int]:
    """The buffer, the offset in it and the size of some bytes of a buffer or a tensor."""
    if not isinstance(memory, (Buffer, Tensor)):
        raise TypeError(f"expected a tonnage.Buffer or Tensor, not {type(memory).__name__}")
    buffer, base = (memory.buffer, memory.offset) if isinstance(memory, Tensor) else (memory, 0)
    start, total = _native.to_bytes(offset), memory.nbytes
    nbytes = max(total - start, 0) if size is None else _native.to_bytes(size)
    if start + nbytes > total:
        raise InvalidArgumentError(f"{nbytes} bytes at offset {start} pass the end of {memory!r}")
    return buffer, base + start, nbytes
