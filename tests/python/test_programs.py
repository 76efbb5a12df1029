"""Kernels from source."""

import numpy

import tonnage
from support import OnDevice
from tonnage._signature import parameters_of

SOURCE = """
kernel void axpy(float a, global const float *x, global float *y)
{
    size_t i = get_global_id(0);
    y[i] += SCALE * a * x[i];
}

kernel void groups(global int *out)
{
    out[get_global_id(1) * get_global_size(0) + get_global_id(0)] = (int)get_group_id(0);
}
"""


class Programs(OnDevice):
    options = "backend=opencl"

    def setUp(self):
        super().setUp()
        self.program = self.context.program(SOURCE, {"SCALE": 10})

    def test_a_kernel_takes_values_and_parts_of_tensors(self):
        x, y = self.stream.tensor([1, 2, 3], "float32"), self.stream.zeros(3)
        self.program.run(self.stream, "axpy", 2, numpy.float32(2), x, y[1:])
        self.assertEqual(y.numpy().tolist(), [0, 20, 40])

    def test_the_grid_and_its_groups_are_as_given(self):
        out = self.stream.zeros((2, 4), "int32")
        self.program.run(self.stream, "groups", (4, 0), out, local_size=2)
        self.assertFalse(out.numpy().any())
        self.program.run(self.stream, "groups", (4, 2), out.buffer, local_size=2)
        self.assertEqual(out.numpy().tolist(), [[0, 0, 1, 1]] * 2)

    def test_wrong_arguments_are_refused(self):
        x = self.stream.zeros(1)
        for value in (2, 2.0, numpy.zeros(1, "float32")):
            with self.assertRaisesRegex(TypeError, "argument 0"):
                self.program.run(self.stream, "axpy", 1, value, x, x)
        with self.assertRaises(tonnage.InvalidArgumentError):
            self.program.run(self.stream, "axpy", 1, numpy.float64(2), x, x)
        self.assertRaisesRegex(ValueError, "nosuch", self.program.run, self.stream, "nosuch", 1)
        self.assertRaisesRegex(ValueError, "space", self.context.program, SOURCE, {"A": "1 -DB"})

    def test_a_type_of_the_right_size_is_still_refused(self):
        two, x = numpy.float32(2), self.stream.zeros(1)
        for phrase, arguments in {
            "`float a`, takes float32, and not int32": (numpy.int32(2), x, x),
            "argument 1 .* and not float64": (two, self.stream.tensor([1.0]), x),
            "takes a numpy.float32": (x, x, x),
            "takes a tensor or a buffer": (two, two, x),
        }.items():
            with self.assertRaisesRegex(tonnage.InvalidArgumentError, phrase):
                self.program.run(self.stream, "axpy", 1, *arguments)

    def test_values_and_tensors_that_mean_the_same_are_taken(self):
        x, y = self.stream.tensor([1 + 2j], "complex64"), self.stream.zeros(2)
        self.program.run(self.stream, "axpy", 2, numpy.array(2, ">f4"), x, y)
        self.assertEqual(y.numpy().tolist(), [20, 40])
        self.program.run(self.stream, "groups", 1, self.stream.zeros(1, "uint32"))

    def test_only_plain_declarations_are_judged(self):
        plain = "kernel void k(__global unsigned int *const a, /* b, */ long c, real d) {}"
        for source, defines, expected in (
            (plain, "", ["uint32", "int64", None]),
            (plain, "-Dlong=int", ["uint32", None, None]),
            (f"#if A\n{plain}\n#else\nKERNEL(k)\n#endif", "", []),
        ):
            found = parameters_of("k", source, defines)
            self.assertEqual([each and each.dtype for each in found], expected)

    def test_read_only_memory_is_not_given_to_a_kernel_that_writes(self):
        with tonnage.open(backend="emu") as context:
            stream, program = context.device().stream, context.program(SOURCE, {"SCALE": 1})
            x = stream.from_dlpack(numpy.frombuffer(bytes(4), "float32"))
            program.run(stream, "axpy", 1, numpy.float32(1), x, stream.zeros(1))
            with self.assertRaisesRegex(tonnage.InvalidArgumentError, "read-only"):
                program.run(stream, "axpy", 1, numpy.float32(1), x, x)

    def test_an_error_has_the_compilers_message(self):
        with self.assertRaisesRegex(tonnage.InvalidArgumentError, "SCALE"):
            self.context.program(SOURCE).compile(self.device)
