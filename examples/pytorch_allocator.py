"""Makes tonnage PyTorch's CUDA allocator. pytorch_allocator.h lists the limits.

    cmake -B build -DTONNAGE_CUDA_STATIC=ON && cmake --build build --target tonnage-pytorch

Then, before the first tensor on a GPU: `TonnageAllocator("build/lib/libtonnage-pytorch.so")`.
The static runtime keeps the plugin apart from PyTorch's own, which may be older than the toolkit's.
"""

import ctypes
import os

import torch  # type: ignore[import-not-found, unused-ignore]


class Stats(ctypes.Structure):
    """The fields of tonn_stats that every version has."""

    _fields_ = [
        ("struct_size", ctypes.c_size_t),
        ("live_bytes", ctypes.c_uint64),
        ("peak_live_bytes", ctypes.c_uint64),
        ("reserved_bytes", ctypes.c_uint64),
        ("peak_reserved_bytes", ctypes.c_uint64),
        ("budget_bytes", ctypes.c_uint64),
        ("allocation_count", ctypes.c_uint64),
    ]


class TonnageAllocator:
    """Installs itself for the rest of the process."""

    def __init__(self, library: str) -> None:
        path = os.path.abspath(library)
        self._library = ctypes.CDLL(path)
        self._library.tonn_last_error.restype = ctypes.c_char_p
        pluggable = torch.cuda.memory.CUDAPluggableAllocator(
            path, "tonnage_torch_alloc", "tonnage_torch_free"
        )
        # Without these, Tensor.record_stream and torch.cuda.empty_cache silently do nothing.
        pluggable.allocator().set_record_stream_fn(self._address("tonnage_torch_record_stream"))
        pluggable.allocator().set_reset_fn(self._address("tonnage_torch_empty_cache"))
        torch.cuda.memory.change_current_allocator(pluggable)

    def _address(self, name: str) -> int:
        return ctypes.cast(self._library[name], ctypes.c_void_p).value or 0

    def stats(self, device: int = 0) -> Stats:
        stats = Stats(struct_size=ctypes.sizeof(Stats))
        if self._library.tonnage_torch_stats(device, ctypes.byref(stats)) != 0:
            raise RuntimeError(self._library.tonn_last_error().decode(errors="replace"))
        return stats
