"""The stand-in runtime in the folder LD_LIBRARY_PATH, by CUDA's names less their prefix."""

import ctypes
import os
import time
from pathlib import Path

import numpy

FOLDER = Path(os.environ["LD_LIBRARY_PATH"].split(os.pathsep)[0])
IS_HIP = any(FOLDER.glob("libamdhip64.so*"))
PREFIX = "hip" if IS_HIP else "cuda"
LIBRARY = next(FOLDER.glob("libamdhip64.so.*" if IS_HIP else "libcudart.so.*"))
_library = ctypes.CDLL(str(LIBRARY))
_nap = ctypes.CFUNCTYPE(None)(lambda: time.sleep(0.03))
_SYNCHRONIZE = f"{PREFIX}DeviceSynchronize".encode()  # the stand-in keeps the pointer
ANY_DIRECTION = 4


def words(*arguments):
    """Passes each integer whole, since ctypes would cut it to an int."""
    return [ctypes.c_void_p(each) if isinstance(each, int) else each for each in arguments]


def call(name, *arguments):
    code = _library[PREFIX + name](*words(*arguments))
    if code:
        raise RuntimeError(f"{PREFIX}{name} gave {code}")


def get(name, *arguments):
    """For a call whose first parameter is its output."""
    out = ctypes.c_void_p()
    call(name, ctypes.byref(out), *arguments)
    return out.value or 0


def synchronize(device):
    before = get("GetDevice")
    call("SetDevice", device)
    call("DeviceSynchronize")
    call("SetDevice", before)


def fill(pointer, value, size, stream=0):
    call("MemsetAsync", pointer, value, size, stream)


def copy(to, source, size, stream=0):
    call("MemcpyAsync", to, source, size, ANY_DIRECTION, stream)


def write(pointer, array, stream=0):
    array = numpy.asarray(array, order="C")
    copy(pointer, array.ctypes.data, array.nbytes, stream)
    call("StreamSynchronize", stream)


def read(pointer, shape=(), dtype="uint8", stream=0):
    array = numpy.empty(shape, dtype)
    copy(array.ctypes.data, pointer, array.nbytes, stream)
    call("StreamSynchronize", stream)
    return array


def stall(stream):
    """Holds the stream up for a moment, so that work which ought to follow it would overtake it."""
    if IS_HIP:
        call("StreamAddCallback", stream, _nap, None, 0)
    else:
        # This needs no GIL, which PyTorch holds while it empties its cache.
        call("LaunchHostFunc", stream, ctypes.CDLL(None).usleep, 30000)


def _control(index, *arguments):
    """Calls a member of the struct in standins/standin.h."""
    controls = _library[f"standin_{PREFIX}"]
    controls.restype = ctypes.POINTER(ctypes.c_void_p)
    return ctypes.CFUNCTYPE(ctypes.c_int)(controls()[index])(*words(*arguments))


def contexts_made(device):
    described = (ctypes.c_uint64 * 16)()
    _control(0, device, described)
    return described[4]


def fail_next_synchronize(code):
    _control(3, _SYNCHRONIZE, 0, code)


def launch_copy(to, source, size):
    """A kernel on the default stream, which needs peer access as a copy does not."""
    assert _control(8, 0, to, source, size) == 0
