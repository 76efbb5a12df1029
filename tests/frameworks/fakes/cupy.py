"""As much of CuPy as the adapter, its cases and its example use. Arrays lie in the stand-in's
memory, and NumPy computes on copies of them."""

import threading
from types import SimpleNamespace

import numpy
import standin

__version__ = "0 (fake)"
_thread = threading.local()


class OutOfMemoryError(MemoryError):
    def __init__(self, size, total, limit=0):
        super().__init__(f"Out of memory allocating {size:,} bytes ({total:,} of {limit:,})")


class Stream:
    def __init__(self, null=False, non_blocking=False, ptds=False):
        self.ptr = 0 if null else 2
        if not null and not ptds:
            self.ptr = standin.get("StreamCreateWithFlags", int(non_blocking))

    def __del__(self, call=standin.call):
        if self.ptr > 2:
            call("StreamDestroy", self.ptr)

    def __enter__(self):
        self._outer, _thread.stream = cuda.get_current_stream(), self
        return self

    def __exit__(self, *details):
        _thread.stream = self._outer


class UnownedMemory:
    def __init__(self, ptr, size, owner, device_id=-1):
        self.ptr, self.size, self._owner, self.device_id = ptr, size, owner, device_id


class MemoryPointer:
    def __init__(self, mem, offset):
        self.mem, self.ptr, self.device_id = mem, mem.ptr + offset, mem.device_id


class Device:
    def __init__(self, device):
        self.id = device

    def synchronize(self):
        standin.synchronize(self.id)

    def __enter__(self):
        self._outer = standin.get("GetDevice")
        standin.call("SetDevice", self.id)

    def __exit__(self, *details):
        standin.call("SetDevice", self._outer)


cuda = SimpleNamespace(
    Device=Device,
    MemoryPointer=MemoryPointer,
    Stream=Stream,
    UnownedMemory=UnownedMemory,
    get_current_stream=lambda: getattr(_thread, "stream", None) or Stream(null=True),
    memory=SimpleNamespace(OutOfMemoryError=OutOfMemoryError),
    runtime=SimpleNamespace(is_hip=standin.IS_HIP, getDevice=lambda: standin.get("GetDevice")),
    set_allocator=lambda allocator: setattr(cuda, "alloc", allocator),
)


def get_default_memory_pool():
    return SimpleNamespace(free_all_blocks=lambda: None)


class empty:
    def __init__(self, shape, dtype):
        self.shape, self.dtype = shape, dtype
        self.nbytes = int(numpy.prod(shape)) * numpy.dtype(dtype).itemsize
        self.data = cuda.alloc(self.nbytes)

    def get(self):
        return standin.read(self.data.ptr, self.shape, self.dtype, cuda.get_current_stream().ptr)

    def sum(self):
        return asarray(self.get().sum())

    def item(self):
        return self.get().item()


def asarray(values):
    array = empty(values.shape, values.dtype)
    standin.write(array.data.ptr, values, cuda.get_current_stream().ptr)
    return array


def arange(stop, dtype):
    return asarray(numpy.arange(stop, dtype=dtype))
