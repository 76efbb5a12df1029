"""NumPy as the outside client of DLPack, both ways, on emulation."""

import ctypes
import os
import threading
import time
import unittest
import weakref
from ctypes import byref, c_char_p, c_int64, c_size_t, c_uint32, c_uint64, c_void_p

import numpy as np

INVALID_ARGUMENT, UNSUPPORTED = 3, 7
READ_ONLY = 1
TYPES = {
    "bool": 1,
    **{f"int{8 << i}": 2 + i for i in range(4)},
    **{f"uint{8 << i}": 6 + i for i in range(4)},
    "float16": 10,
    "float32": 12,
    "float64": 13,
    "complex64": 14,
    "complex128": 15,
}
# A capsule keeps the pointer to its name, so these must live on.
NAMES = {False: b"dltensor_versioned", True: b"dltensor"}
USED_NAMES = {legacy: b"used_" + name for legacy, name in NAMES.items()}

library = ctypes.CDLL(os.environ["TEST_LIBRARY"])
library.tonn_last_error.restype = c_char_p
library.tonn_device_at.restype = c_void_p
python = ctypes.pythonapi
python.PyCapsule_New.restype = ctypes.py_object
python.PyCapsule_GetPointer.restype = c_void_p


class Tensor(ctypes.Structure):
    _fields_ = [
        ("struct_size", c_size_t),
        ("device", c_void_p),
        ("buffer", c_uint64),
        ("offset", c_uint64),
        ("bytes", c_uint64),
        ("element_count", c_uint64),
        ("type", c_uint32),
        ("rank", c_uint32),
        ("shape", c_int64 * 8),
    ]

    def __init__(self):
        super().__init__(ctypes.sizeof(self))


class Refusal(Exception):
    pass


def call(name, *arguments):
    status = getattr(library, "tonn_" + name)(*arguments)
    if status:
        raise Refusal(status, library.tonn_last_error().decode())


class Offer:
    """One export, for np.from_dlpack."""

    def __init__(self, stream, tensor, flags=0, legacy=False):
        managed = c_void_p()
        call("dlpack_export" + "_legacy" * legacy, stream, byref(tensor), flags, byref(managed))
        self.capsule = python.PyCapsule_New(managed, NAMES[legacy], None)

    def __dlpack__(self, **wishes):
        return self.capsule

    def __dlpack_device__(self):
        return (1, 0)


def sample(dtype, shape):
    return (np.arange(np.prod(shape, dtype=int)) * 7 % 11).astype(dtype).reshape(shape).copy()


class Client(unittest.TestCase):
    def setUp(self):
        self.context, self.stream = c_void_p(), c_void_p()
        call("open", b"environment=off;backend=emu;emu.devices=2x64MiB", byref(self.context))
        self.addCleanup(self.close)
        self.device = c_void_p(library.tonn_device_at(self.context, c_size_t(1)))
        call("device_stream", self.device, byref(self.stream))

    def close(self):
        call("close", self.context)
        self.context = None

    def live_bytes(self):
        stats = (c_uint64 * 2)(16)
        call("device_stats", self.device, stats)
        return stats[1]

    def upload(self, array):
        tensor, kind = Tensor(), TYPES[array.dtype.name]
        shape = array.ctypes.shape_as(c_int64)
        call("tensor_alloc", self.stream, kind, shape, c_size_t(array.ndim), None, byref(tensor))
        data = array.ctypes.data_as(c_void_p)
        call("tensor_write", self.stream, byref(tensor), data, c_size_t(array.nbytes))
        return tensor

    def download(self, tensor):
        dtype = next(name for name, kind in TYPES.items() if kind == tensor.type)
        array = np.empty(tensor.shape[: tensor.rank], dtype)
        data = array.ctypes.data_as(c_void_p)
        call("tensor_read", self.stream, data, byref(tensor), c_size_t(array.nbytes))
        return array

    def free(self, tensor):
        call("free", self.stream, c_uint64(tensor.buffer))

    def to_numpy(self, tensor, **how):
        return np.from_dlpack(Offer(self.stream, tensor, **how))

    def from_numpy(self, array, flags=0, legacy=False):
        capsule = ctypes.py_object(array.__dlpack__(max_version=None if legacy else (1, 1)))
        managed = c_void_p(python.PyCapsule_GetPointer(capsule, NAMES[legacy]))
        tensor = Tensor()
        call("dlpack_import" + "_legacy" * legacy, self.device, managed, flags, byref(tensor))
        python.PyCapsule_SetName(capsule, USED_NAMES[legacy])
        return tensor

    def test_every_type_and_rank_goes_both_ways_in_both_structs(self):
        for dtype in TYPES:
            for shape in ((), (5,), (2, 3, 4), (3, 0), (1, 2) * 4):
                for legacy in (False, True):
                    with self.subTest(dtype=dtype, shape=shape, legacy=legacy):
                        array = sample(dtype, shape)
                        there = self.to_numpy(self.upload(array), legacy=legacy)
                        np.testing.assert_array_equal(there, array, strict=True)
                        back = self.download(self.from_numpy(array, legacy=legacy))
                        np.testing.assert_array_equal(back, array, strict=True)

    def test_numpy_writes_to_the_devices_own_memory_unless_told_not_to(self):
        tensor = self.upload(sample("int32", (4, 4)))
        self.to_numpy(tensor)[2, 1] = -5
        self.assertEqual(self.download(tensor)[2, 1], -5)
        self.assertFalse(self.to_numpy(tensor, flags=READ_ONLY).flags.writeable)

    def test_the_device_writes_to_numpys_own_memory_even_in_a_slice(self):
        array = np.zeros((4, 3), "uint8")
        tensor = self.from_numpy(array[1:3])
        call("tensor_write", self.stream, byref(tensor), b"\1\2\3\4\5\6", c_size_t(6))
        self.assertEqual(array.tolist(), [[0, 0, 0], [1, 2, 3], [4, 5, 6], [0, 0, 0]])

    def test_numpy_sees_the_work_that_was_queued_before_the_export(self):
        tensor = self.upload(np.zeros(8, "uint8"))
        pause = ctypes.CFUNCTYPE(None, c_void_p)(lambda _: time.sleep(0.05))
        call("stream_call", self.stream, pause, None)
        buffer = c_uint64(tensor.buffer)
        call("fill", self.stream, buffer, c_size_t(0), b"\7", c_size_t(1), c_size_t(8))
        self.assertEqual(self.to_numpy(tensor).tolist(), [7] * 8)

    def test_an_array_keeps_its_memory_until_another_thread_drops_it(self):
        expected = sample("float32", (100,))
        tensor = self.upload(expected)
        held = [self.to_numpy(tensor)]
        self.free(tensor)
        self.free(self.upload(np.ones(100, "float32")))
        np.testing.assert_array_equal(held[0], expected)
        self.assertEqual(self.live_bytes(), 400)
        thread = threading.Thread(target=held.clear)
        thread.start()
        thread.join()
        self.assertEqual(self.live_bytes(), 0)

    def test_an_array_outlives_the_context(self):
        array = self.to_numpy(self.upload(sample("int64", (1000,))))
        self.close()
        array += 1
        np.testing.assert_array_equal(array, sample("int64", (1000,)) + 1)

    def test_an_import_keeps_the_array_until_the_free_or_the_close(self):
        arrays = [sample("int16", (9,)) for _ in range(2)]
        watched = [weakref.ref(array) for array in arrays]
        tensors = [self.from_numpy(arrays.pop(0), legacy=legacy) for legacy in (False, True)]
        self.assertEqual([watch() is None for watch in watched], [False, False])
        self.free(tensors[0])
        self.assertEqual([watch() is None for watch in watched], [True, False])
        self.close()
        self.assertIsNone(watched[1]())

    def test_an_array_that_is_not_dense_is_refused_and_stays_numpys(self):
        array = sample("float32", (4, 6))
        watched = weakref.ref(array)
        views = [array.T, array[:, :3], array[::2], array[::-1], np.broadcast_to(array[0], (2, 6))]
        while views:
            with self.assertRaisesRegex(Refusal, f"{UNSUPPORTED}, .*contiguous"):
                self.from_numpy(views.pop(), READ_ONLY)
        self.assertEqual(self.download(self.from_numpy(sample("int8", (4, 6))[2:3, :2])).size, 2)
        del array
        self.assertIsNone(watched())

    def test_a_read_only_array_needs_a_promise_and_comes_back_read_only(self):
        array = sample("uint8", (3,))
        array.flags.writeable = False
        with self.assertRaisesRegex(Refusal, f"{INVALID_ARGUMENT}, .*read-only"):
            self.from_numpy(array)
        back = self.to_numpy(self.from_numpy(array, READ_ONLY))
        self.assertTrue(np.shares_memory(back, array))
        self.assertFalse(back.flags.writeable)
