"""Element types and shapes. NumPy is imported only when it is needed, since the command, which
imports this package, should start quickly."""

from __future__ import annotations

import math
import operator
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, NamedTuple, SupportsIndex

from ._errors import InvalidArgumentError, UnsupportedError

if TYPE_CHECKING:
    import numpy

MAX_RANK = 8


class Element(NamedTuple):
    code: int  # a tonn_element_type
    name: str
    size: int

    def bytes_of(self, shape: tuple[int, ...]) -> int:
        return self.size * math.prod(shape)

    def dtype(self) -> numpy.dtype[Any] | None:
        """None for a type that NumPy has only through ml_dtypes, if that is not installed."""
        import importlib

        import numpy

        if self.name != "bfloat16" and not self.name.startswith("float8"):
            return numpy.dtype(self.name)
        try:
            scalar: type[numpy.generic] = getattr(importlib.import_module("ml_dtypes"), self.name)
        except ImportError:
            return None
        return numpy.dtype(scalar)

    def need_dtype(self) -> numpy.dtype[Any]:
        dtype = self.dtype()
        if dtype is None:
            raise UnsupportedError(f"NumPy has no {self.name} of its own; install ml_dtypes")
        return dtype


# In the order of tonn_element_type, which starts at 1.
_SIZES = {
    **{"bool": 1, "int8": 1, "int16": 2, "int32": 4, "int64": 8},
    **{"uint8": 1, "uint16": 2, "uint32": 4, "uint64": 8},
    **{"float16": 2, "bfloat16": 2, "float32": 4, "float64": 8},
    **{"complex64": 8, "complex128": 16, "float8_e4m3fn": 1, "float8_e5m2": 1},
}
ELEMENTS = [Element(code, *pair) for code, pair in enumerate(_SIZES.items(), 1)]
_BY_NAME = {each.name: each for each in ELEMENTS}


def element_type(dtype: Any) -> Element:
    if not (isinstance(dtype, str) and dtype in _BY_NAME):
        import numpy

        dtype = numpy.dtype(dtype).name
    if dtype not in _BY_NAME:
        raise TypeError(f"a tensor cannot hold {dtype}; the types are {', '.join(_BY_NAME)}")
    return _BY_NAME[dtype]


def to_extents(shape: SupportsIndex | Iterable[SupportsIndex]) -> tuple[int, ...]:
    return tuple(map(operator.index, shape if isinstance(shape, Iterable) else [shape]))


def to_shape(shape: SupportsIndex | Iterable[SupportsIndex]) -> tuple[int, ...]:
    extents = to_extents(shape)
    if len(extents) > MAX_RANK or not all(0 <= each < 2**63 for each in extents):
        raise InvalidArgumentError(
            f"a shape has up to {MAX_RANK} extents of 0 or more, so it cannot be {extents}"
        )
    return extents


def host_bytes(data: Any) -> Any:
    """The bytes of an array or a bytes-like object in row-major order, copied only if need be."""
    if hasattr(data, "__array__"):
        import numpy

        array = numpy.ascontiguousarray(data)
        if array.dtype.hasobject:
            raise TypeError("an array of Python objects has no bytes to copy")
        return array.reshape(-1).view(numpy.uint8)
    try:
        view = memoryview(data)
    except TypeError:
        raise TypeError(
            f"a buffer has no element type, so it takes bytes or a NumPy array or scalar, and not "
            f"a {type(data).__name__}"
        ) from None
    return view if view.c_contiguous else view.tobytes()
