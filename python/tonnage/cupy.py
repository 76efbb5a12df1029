"""tonnage as CuPy's allocator:

context = tonnage.cupy.install(budget="20GiB")
"""

from __future__ import annotations

import gc
from typing import Any

import cupy

from . import _frameworks, _native, _scope
from ._context import Context
from ._errors import OutOfMemoryError
from ._frameworks import Options

__all__ = ["install"]


class _Allocator:
    def __init__(self, served: _frameworks.Served) -> None:
        self._devices = served.devices

    def _make_block(self, ordinal: int, size: int) -> _native.Block:
        stream = cupy.cuda.get_current_stream()
        device = self._devices.get(ordinal)
        budget, arena = _scope.current(device._native) if device else _scope.Scope()
        return _native.make_block(ordinal, stream.ptr, stream, size, arena, budget)

    def _make_block_or_collect(self, ordinal: int, size: int) -> _native.Block:
        try:
            return self._make_block(ordinal, size)
        except OutOfMemoryError:
            gc.collect()  # arrays in dead cycles may hold the room
        return self._make_block(ordinal, size)

    def __call__(self, size: int) -> Any:
        ordinal = cupy.cuda.runtime.getDevice()
        try:
            block = self._make_block_or_collect(ordinal, size)
        except OutOfMemoryError as error:
            stats = self._devices[ordinal].stats()
            # In a variable it would form a cycle, and keep the caller's arrays until a collection.
            raise cupy.cuda.memory.OutOfMemoryError(
                size, stats.live_bytes, stats.budget_bytes
            ) from error
        memory = cupy.cuda.UnownedMemory(block.pointer, size, block, ordinal)
        return cupy.cuda.MemoryPointer(memory, 0)


def _synchronize(ordinal: int) -> None:
    cupy.cuda.Device(ordinal).synchronize()


def install(
    options: Options = None, /, *, context: Context | None = None, **more: object
) -> Context:
    """Makes CuPy's later arrays come from tonnage, and returns the context that holds them.

    The arguments are those of `tonnage.torch.install`, with which it shares that context. An array
    is allocated and freed in the order of the stream that was current when it was made, and follows
    the `with` blocks of budgets and arenas. Running out raises CuPy's OutOfMemoryError.
    """
    backend = "hip" if cupy.cuda.runtime.is_hip else "cuda"
    served = _frameworks.serve(backend, context, options, more)
    _frameworks.wait_before_pauses(served, _synchronize)
    cupy.cuda.set_allocator(_Allocator(served))
    cupy.get_default_memory_pool().free_all_blocks()  # nothing will reuse them now
    return served.context
