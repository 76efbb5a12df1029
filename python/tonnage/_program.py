"""Kernels from source."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from . import _native
from ._errors import InvalidArgumentError
from ._native import Buffer
from ._signature import Parameter, check_arguments, parameters_of
from ._tensor import Tensor, extent_of
from ._types import host_bytes, to_shape

if TYPE_CHECKING:
    from ._context import Context
    from ._device import Device
    from ._stream import Stream


def _define(name: str, value: object) -> str:
    text = (
        f"-D{name}"
        if value is None
        else f"-D{name}={int(value) if isinstance(value, bool) else value}"
    )
    if len(text.split()) != 1:
        raise InvalidArgumentError(f"the definition of {name} cannot hold a space")
    return text


def _to_argument(position: int, value: Any) -> Any:
    if isinstance(value, (Buffer, Tensor)):
        return extent_of(value)
    if value is None:
        return None, 0, 0
    if isinstance(value, bytes):
        return value
    if getattr(value, "ndim", None) == 0:
        import numpy

        array = numpy.asarray(value)
        return bytes(host_bytes(array.astype(array.dtype.newbyteorder("="))))
    # The C API knows a value by its size alone, so it would take 1 for a float without a word.
    raise TypeError(
        f"argument {position} is a {type(value).__name__}; pass a tensor or a buffer, or a value "
        "with the kernel's own type, such as numpy.float32(2)"
    )


def _to_axes(size: int | Sequence[int], rest: int) -> tuple[int, ...]:
    axes = to_shape(size)
    if not 1 <= len(axes) <= 3:
        raise InvalidArgumentError(f"a grid has 1 to 3 axes, so it cannot be {axes}")
    return axes + (rest,) * (3 - len(axes))


class Program:
    """Kernels in a subset of OpenCL C that runs on every backend, from `Context.program`."""

    def __init__(self, context: Context, source: str, defines: str | Mapping[str, object]) -> None:
        if not isinstance(defines, str):
            defines = " ".join(_define(*pair) for pair in defines.items())
        self._native = _native.Program(context._native, source, defines)
        self._compiled_for: set[Device] = set()
        self._source, self._defines = source, defines
        self._parameters: dict[str, list[Parameter | None]] = {}

    def compile(self, device: Device) -> None:
        """Compiles it now, and not at its first run. An error holds the compiler's messages."""
        self._native.compile(device._native)
        self._compiled_for.add(device)

    def run(
        self,
        stream: Stream,
        kernel: str,
        global_size: int | Sequence[int],
        *arguments: Any,
        local_size: int | Sequence[int] = 0,
    ) -> None:
        """Queues a kernel, to run once for each work-item of a grid of up to three axes.

        A pointer parameter takes a tensor of its type, any buffer, or None. Any other takes a NumPy
        scalar of its type, or bytes. By default the backend chooses the size of a work-group.
        """
        grid = _to_axes(global_size, 1)
        group = _to_axes(local_size, 1 if local_size else 0)
        values = tuple(_to_argument(*each) for each in enumerate(arguments))
        if stream.device not in self._compiled_for:  # the run would too, but deaf to Ctrl-C
            self.compile(stream.device)
        if kernel not in self._parameters:
            self._parameters[kernel] = parameters_of(kernel, self._source, self._defines)
        check_arguments(kernel, self._parameters[kernel], arguments)
        # To the C API, a 0 on the last two axes means 1.
        self._native.run(stream, kernel, (0, 1, 1) if 0 in grid else grid, group, values)
