"""The cuda plugin on the stand-in, whose folder TEST_CUDA_STANDIN names."""

import os
import unittest

from support import run_python

PRELUDE = """
            import ctypes, weakref
            context = tonnage.open(backend="cuda")
            stream = context.device().stream
            cudart = ctypes.CDLL(next(
                line.split()[-1] for line in open("/proc/self/maps") if "libcudart" in line
            ))

            class Foreign:
                def __init__(self, tensor, **changes):
                    self.tensor = tensor
                    self.__cuda_array_interface__ = {**tensor.__cuda_array_interface__, **changes}
"""


@unittest.skipUnless(os.environ.get("TEST_CUDA_STANDIN"), "TEST_CUDA_STANDIN is not set")
class Cuda(unittest.TestCase):
    def printed(self, code):
        folder = os.path.abspath(os.environ["TEST_CUDA_STANDIN"])
        return run_python(PRELUDE + code, LD_LIBRARY_PATH=folder).splitlines()

    def test_any_thread_frees_what_a_per_thread_stream_allocated(self):
        printed = self.printed("""
            own = stream.device.lend_stream(2)
            buffers = [own.alloc(8), own.alloc(8, dedicated=True)]
            Background(buffers.clear).result()
            print(stream.device.stats().live_bytes)
        """)
        self.assertEqual(printed, ["0"])

    def test_the_array_interface_describes_finished_memory(self):
        printed = self.printed("""
            tensor = stream.zeros((3, 2), "int16")
            stream.fill(tensor[2], 7)
            interface = tensor[1:].__cuda_array_interface__
            pointer, is_read_only = interface.pop("data")
            out = numpy.ones(4, "int16")
            to_host = ctypes.c_void_p(out.ctypes.data), ctypes.c_void_p(pointer), 8, 2
            print(cudart.cudaMemcpy(*to_host), out, is_read_only, tensor.__dlpack_device__())
            print(interface)
            print(stream.zeros(0).__cuda_array_interface__["data"])
        """)
        self.assertEqual(printed[0], "0 [0 0 7 7] False (2, 0)")
        self.assertEqual(
            printed[1],
            "{'version': 3, 'shape': (2, 2), 'typestr': '<i2', 'strides': None, 'stream': None}",
        )
        self.assertEqual(printed[2], "(0, False)")

    def test_an_imported_array_is_awaited_shared_and_kept_alive(self):
        printed = self.printed("""
            producer = context.device().create_stream()
            source = producer.zeros((2, 2), "int32")
            foreign = Foreign(source, strides=(8, 4), stream=producer.native)
            with Gate(producer):
                producer.fill(source, 5)
                tensor, alive = stream.from_cuda_array(foreign), weakref.ref(foreign)
                print(stream.record().done)
            del foreign
            print(tensor.numpy().tolist(), alive() is not None)
            del tensor
            print(alive())
            for changes in ({"strides": (4, 8)}, {"typestr": ">i4"}, {"mask": source}):
                try:
                    stream.from_cuda_array(Foreign(source, **changes))
                except tonnage.UnsupportedError:
                    print("refused")
            for native in (1, 2):
                print(stream.from_cuda_array(Foreign(source, stream=native)).shape)
        """)
        wanted = ["False", "[[5, 5], [5, 5]] True", "None", *["refused"] * 3, *["(2, 2)"] * 2]
        self.assertEqual(printed, wanted)

    def test_a_dlpack_producer_is_told_the_stream(self):
        printed = self.printed("""
            class Producer:
                def __dlpack_device__(self):
                    return 2, 0

                def __dlpack__(self, **options):
                    print(options["stream"] == stream.native)
                    return stream.tensor([1, 2]).__dlpack__(**options)

            print(stream.from_dlpack(Producer()).numpy())
            try:
                stream.from_dlpack(numpy.zeros(1))
            except ValueError as error:
                print("its own device" in str(error))
        """)
        self.assertEqual(printed, ["True", "[1 2]", "True"])
