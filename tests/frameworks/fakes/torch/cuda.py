"""torch.cuda. It calls an allocator's hooks when and how PyTorch does. It caches only what a
capture frees in a MemPool."""

import contextlib
import ctypes
import itertools
import threading
from types import SimpleNamespace

import standin

_c10 = ctypes.CDLL(str(standin.FOLDER.parent / "torch" / "libc10.so"))
_thread = threading.local()
_pool_numbers = itertools.count(1)
_state = SimpleNamespace(allocator=None, is_initialized=False, live={}, peak_bytes=0)


class OutOfMemoryError(RuntimeError):
    pass


def _through_c10(name, *arguments):
    function = getattr(_c10, name)
    function.restype = ctypes.c_char_p
    if message := function(*standin.words(*arguments)):
        raise (OutOfMemoryError if message.startswith(b"M") else RuntimeError)(message[1:].decode())


class CustomAllocator:
    def __init__(self, alloc, free):
        self.hooks = {}
        self._alloc = alloc
        self.free = ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * 4)(free)
        for name in ("record_stream_fn", "reset_fn", "release_pool"):
            self._add_setter(name)
        self._add_setter("begin_allocate_to_pool")
        self._add_setter("end_allocate_to_pool_fn")

    def _add_setter(self, name):
        setattr(self, f"set_{name}", lambda address: self.hooks.update({name: address}))

    def alloc(self, size, device, stream):
        out = ctypes.c_void_p()
        _through_c10("fake_alloc", self._alloc, size, device, stream, ctypes.byref(out))
        return out.value or 0


def change_allocator(allocator):
    if _state.is_initialized:
        raise RuntimeError("Can't swap an already initialized allocator")
    _state.allocator = allocator


def call_hook(caller, hook, *arguments):
    if _state.allocator and hook in _state.allocator.hooks:
        _through_c10(caller, _state.allocator.hooks[hook], *arguments)


def is_available():
    return True


def is_initialized():
    return _state.is_initialized


def current_device():
    _state.is_initialized = True
    return standin.get("GetDevice")


def get_device_name():
    return "a stand-in"


@contextlib.contextmanager
def device(index):
    outer = current_device()
    standin.call("SetDevice", index)
    try:
        yield
    finally:
        standin.call("SetDevice", outer)


def synchronize(device=None):
    standin.synchronize(current_device() if device is None else device)


class Stream:
    def __init__(self):
        self.cuda_stream = standin.get("StreamCreateWithFlags", 1)

    def synchronize(self):
        standin.call("StreamSynchronize", self.cuda_stream)


class ExternalStream(Stream):
    def __init__(self, handle):
        self.cuda_stream = handle


def default_stream():
    return SimpleNamespace(cuda_stream=0)


def current_stream():
    return getattr(_thread, "stream", None) or default_stream()


def set_stream(stream):
    _thread.stream = stream


@contextlib.contextmanager
def stream(inner):
    outer, _thread.stream = current_stream(), inner
    try:
        yield
    finally:
        _thread.stream = outer


def caching_allocator_alloc(size, device, stream):
    pool = getattr(_thread, "pool", None)
    allocator = pool.allocator if pool else _state.allocator
    pointer = allocator.alloc(size, device, stream) if allocator else standin.get("Malloc", size)
    if pool and not pointer:
        raise OutOfMemoryError("CUDA out of memory.")
    _state.live[pointer] = allocator, size, device, stream
    _state.peak_bytes = max(_state.peak_bytes, sum(each[1] for each in list(_state.live.values())))
    return pointer


def caching_allocator_delete(pointer, live=_state.live, call=standin.call, thread=_thread):
    graph_segments = getattr(thread, "graph_segments", None)
    if graph_segments is not None and live[pointer][0] not in (None, _state.allocator):
        graph_segments.append(pointer)
        return
    allocator, *request = live.pop(pointer)
    if allocator:
        allocator.free(pointer, *request)
    else:
        call("Free", pointer)


def empty_cache():
    if _state.allocator:
        ctypes.CFUNCTYPE(None)(_state.allocator.hooks["reset_fn"])()


def max_memory_reserved():
    if _state.allocator:
        raise RuntimeError("a pluggable allocator has no statistics")
    return _state.peak_bytes


def graph_pool_handle():
    return 0, next(_pool_numbers)


_pools = {}


class MemPool:
    def __init__(self, allocator):
        self.id = graph_pool_handle()
        _pools[self.id] = SimpleNamespace(allocator=allocator)


@contextlib.contextmanager
def _in_pool(identifier):
    outer, _thread.pool = getattr(_thread, "pool", None), _pools.get(identifier)
    try:
        yield
    finally:
        _thread.pool = outer


def use_mem_pool(pool, device=None):
    return _in_pool(pool.id)


class CUDAGraph:
    executable = None

    def replay(self):
        standin.call("GraphLaunch", self.executable, current_stream().cuda_stream)

    def pool(self):
        return self.pool_id

    def __del__(self, call_hook=call_hook, call=standin.call, suppress=contextlib.suppress):
        if self.executable:
            for pointer in self.segments:
                caching_allocator_delete(pointer)
            call_hook("fake_call_pool", "release_pool", self.device, *self.pool_id)
            with suppress(RuntimeError):  # as in a forked child
                call("GraphExecDestroy", self.executable)


@contextlib.contextmanager
def graph(cuda_graph, pool=None):
    side, captured = Stream(), ctypes.c_void_p()
    synchronize()
    cuda_graph.device, cuda_graph.pool_id = current_device(), pool or (next(_pool_numbers), 0)
    key = cuda_graph.device, *cuda_graph.pool_id
    call_hook("fake_begin_pool", "begin_allocate_to_pool", *key, side.cuda_stream)
    standin.call("StreamBeginCapture", side.cuda_stream, 0)
    _thread.graph_segments = cuda_graph.segments = []
    try:
        with stream(side), _in_pool(cuda_graph.pool_id):
            yield
    finally:
        _thread.graph_segments = None
        standin.call("StreamEndCapture", side.cuda_stream, ctypes.byref(captured))
        call_hook("fake_call_pool", "end_allocate_to_pool_fn", *key)
        cuda_graph.executable = standin.get("GraphInstantiateWithFlags", captured, 0)
        standin.call("GraphDestroy", captured)
