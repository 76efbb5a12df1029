"""Tensors, and sharing them through DLPack."""

import gc
import weakref

import numpy
from numpy.testing import assert_array_equal

import tonnage
from support import OnDevice

TYPES = "?", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8", "c8", "c16"


class Tensors(OnDevice):
    def test_every_type_and_layout_comes_back_the_same(self):
        for code in TYPES:
            whole = numpy.arange(24).astype(code).reshape(2, 3, 4)
            swapped = whole.astype(whole.dtype.newbyteorder())
            for array in (whole, whole.T, whole[::-1, :, ::2], whole[1, 2, 3], whole[:0], swapped):
                with self.subTest(code=code, shape=array.shape):
                    back = self.stream.tensor(array).numpy()
                    self.assertEqual((back.dtype, back.shape), (whole.dtype, array.shape))
                    assert_array_equal(back, array)
        self.assertEqual(self.live(), 0)

    def test_anything_that_numpy_views_will_do(self):
        self.assertEqual(self.stream.tensor([[1, 2]], "float16").numpy().tolist(), [[1.0, 2.0]])
        self.assertEqual(self.stream.tensor(b"ab").numpy().tolist(), [97, 98])
        self.assertEqual(self.stream.tensor(2.5).shape, ())
        self.assertEqual(self.stream.tensor(OldProducer(numpy.ones(2))).numpy().tolist(), [1, 1])
        for data in (["text"], [object()]):
            self.assertRaisesRegex(TypeError, "cannot hold", self.stream.tensor, data)

    def test_bad_shapes_are_refused(self):
        for shape in (-1, (1,) * 9, (1 << 62, 1 << 62), (0, 1 << 62, 1 << 62)):
            self.assertRaises(ValueError, self.stream.empty, shape)
        self.assertRaises(ValueError, tonnage.Tensor, self.stream.alloc(7), 2, "int32")
        self.assertEqual(self.live(), 0)

    def test_rows_and_reshapes_share_its_memory(self):
        tensor = self.stream.zeros((4, 2), "int16")
        self.stream.fill(tensor[1:3], 7)
        self.stream.write(tensor[-1], [8, 9])
        self.stream.copy(tensor[0][1:], tensor[3][:1])
        self.assertEqual(numpy.asarray(tensor.reshape(-1)).tolist(), [0, 8, 7, 7, 7, 7, 8, 9])
        self.assertEqual([row.shape for row in tensor], [(2,)] * 4)
        self.assertRaises(ValueError, tensor.reshape, 3, -1)
        self.assertRaises(ValueError, tensor.__getitem__, slice(None, None, 2))

    def test_a_write_or_a_copy_stays_inside_the_tensor(self):
        tensor = self.stream.zeros((2, 2))
        self.assertRaises(ValueError, self.stream.write, tensor[0], [1, 2, 3])
        self.assertRaises(ValueError, self.stream.copy, tensor[0], self.stream.zeros(3))
        self.assertRaises(ValueError, self.stream.copy, tensor, self.stream.zeros(4, "int32"))

    def test_a_type_that_numpy_lacks_can_be_held(self):
        tensor = self.stream.zeros(3, "bfloat16")
        self.assertEqual((str(tensor.dtype), self.stream.read(tensor)), ("bfloat16", bytes(6)))

    def test_dlpack_copies_to_the_host_if_asked(self):
        array = numpy.from_dlpack(self.stream.tensor([1, 2]), device="cpu")
        self.assertEqual(array.tolist(), [1, 2])

    def test_another_tensor_shares_it_through_dlpack(self):
        tensor = self.stream.zeros((2, 2))
        shared = self.stream.from_dlpack(tensor[1])
        self.stream.fill(shared, 4)
        self.assertEqual(tensor.numpy().tolist(), [[0, 0], [4, 4]])

    def test_only_cuda_and_hip_have_the_cuda_array_interface(self):
        self.assertFalse(hasattr(self.stream.zeros(1), "__cuda_array_interface__"))


class TensorsOnOpenCL(Tensors):
    options = "backend=opencl"


class TensorsOnVulkan(Tensors):
    options = "backend=vulkan"

    def test_another_tensor_shares_it_through_dlpack(self):
        self.assertRaises(BufferError, self.stream.from_dlpack, self.stream.zeros(1))


class OldProducer:
    def __init__(self, array):
        self.array = array

    def __dlpack__(self, stream=None):
        return self.array.__dlpack__()

    def __dlpack_device__(self):
        return self.array.__dlpack_device__()


class Sharing(OnDevice):
    def test_a_tensor_is_copied_to_another_device(self):
        copy = self.context.device(1).stream.tensor(self.stream.tensor([1, 2]))
        self.assertEqual((copy.device.index, copy.numpy().tolist()), (1, [1, 2]))

    def test_an_export_shares_memory_and_keeps_it_live(self):
        for wrap in (lambda tensor: tensor, OldProducer):
            tensor = self.stream.tensor(numpy.arange(4))
            array = numpy.from_dlpack(wrap(tensor[1:]))
            self.assertEqual(array.ctypes.data, tensor.buffer.pointer + 8)
            del tensor
            self.assertEqual((array.tolist(), self.live()), ([1, 2, 3], 32))
            del array
            self.assertEqual(self.live(), 0)

    def test_every_type_is_exported_and_imported_as_itself(self):
        for code in TYPES:
            self.assertEqual(numpy.from_dlpack(self.stream.zeros(1, code)).dtype, code)
            self.assertEqual(self.stream.from_dlpack(numpy.zeros(1, code)).dtype, code)

    def test_an_empty_tensor_is_exported_and_imported(self):
        self.assertEqual(numpy.from_dlpack(self.stream.zeros((0, 3))).shape, (0, 3))
        self.assertEqual(self.stream.from_dlpack(numpy.zeros((0, 3))).numpy().shape, (0, 3))

    def test_an_export_may_be_a_copy(self):
        tensor = self.stream.tensor([1])
        numpy.from_dlpack(tensor, copy=True)[0] = 2
        self.assertEqual(tensor.numpy()[0], 1)

    def test_a_capsule_that_nobody_takes_is_released(self):
        self.stream.zeros(4).__dlpack__()
        self.stream.zeros(4).__dlpack__(max_version=(1, 0))
        self.assertEqual(self.live(), 0)

    def test_an_export_outlives_the_context(self):
        array = numpy.from_dlpack(self.stream.tensor([1, 2]))
        self.context.close()
        self.assertEqual(array.tolist(), [1, 2])

    def test_an_import_shares_memory_and_releases_its_producer(self):
        for wrap in (lambda array: array, OldProducer):
            array = numpy.zeros(3)
            tensor, producer = self.stream.from_dlpack(wrap(array)), weakref.ref(array)
            self.stream.fill(tensor, 5)
            self.stream.sync()
            self.assertEqual(array.tolist(), [5] * 3)
            del array
            self.assertIsNotNone(producer())
            del tensor
            self.assertIsNone(producer())

    def test_a_read_only_import_is_never_written(self):
        tensor = self.stream.from_dlpack(numpy.frombuffer(b"abcd", "u1"))
        self.assertEqual(self.stream.read(tensor), b"abcd")
        self.assertRaisesRegex(ValueError, "read-only", self.stream.fill, tensor, 0)
        self.assertRaisesRegex(ValueError, "read-only", self.stream.write, tensor, 0)
        self.assertFalse(numpy.from_dlpack(tensor).flags.writeable)
        self.assertRaises(BufferError, tensor.__dlpack__)

    def test_a_refused_import_leaves_its_producer_alone(self):
        array = numpy.zeros(4)[::2]
        producer = weakref.ref(array)
        self.assertRaisesRegex(tonnage.UnsupportedError, "stride", self.stream.from_dlpack, array)
        del array
        gc.collect()
        self.assertIsNone(producer())
