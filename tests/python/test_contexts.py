"""Opening contexts, and describing devices."""

import pickle
import unittest

import tonnage
from support import MIB, OnDevice, run_python


class Opening(unittest.TestCase):
    def test_options_may_be_text_a_mapping_or_keywords(self):
        for context in (
            tonnage.open("backend=emu; emu.devices=1GiB,2GiB; emu.check=off"),
            tonnage.open({"emu.devices": ["1GiB", 2 << 30], "emu.check": False}, backend="emu"),
        ):
            with context:
                sizes = [each.info().total_bytes for each in context.devices]
                self.assertEqual(sizes, [1 << 30, 2 << 30])
                self.assertEqual(context.options["emu.check"], "off")
            self.assertTrue(context.closed)

    def test_a_value_cannot_bring_in_another_option(self):
        with self.assertRaisesRegex(ValueError, "semicolon"):
            tonnage.open(backend="emu; budget=1GiB")

    def test_a_bad_option_is_a_value_error_that_names_it(self):
        with self.assertRaisesRegex(ValueError, "budgte") as caught:
            tonnage.open("backend=emu; budgte=1GiB")
        self.assertEqual(caught.exception.status, "TONN_BAD_CONFIG")

    def test_a_zero_byte_does_not_hide_later_options(self):
        self.assertRaisesRegex(ValueError, "zero byte", tonnage.open, "backend=emu\0", budget=1)

    def test_a_size_may_be_a_whole_float(self):
        with tonnage.open(backend="emu", budget=2e9) as context:
            self.assertEqual(context.device().stats().budget_bytes, 2 * 10**9)

    def test_a_context_without_devices_says_why(self):
        printed = run_python(
            """
            context = tonnage.open()
            try:
                context.devices[0]
            except IndexError as error:
                print(context.devices, error)
            """,
            **dict.fromkeys(("OCL_ICD_VENDORS", "VK_ICD_FILENAMES"), "/nonexistent"),
            **dict.fromkeys(("CUDA_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES"), "-1"),
        )
        self.assertRegex(printed, r'(?s)^\(\) the context has no device.*"emu".*opencl: ')

    def test_a_missing_backend_is_unavailable(self):
        with self.assertRaisesRegex(tonnage.UnavailableError, "nosuch"):
            tonnage.open(backend="nosuch")


class Devices(OnDevice):
    def test_a_device_is_found_by_index_or_name(self):
        self.assertIs(self.context.device("emu:1"), self.context.devices[1])
        self.assertIs(self.context.device(1), self.context.devices[1])
        self.assertRaises(tonnage.UnavailableError, self.context.device, 2)

    def test_it_describes_itself(self):
        info = self.device.info()
        self.assertEqual((info.backend, info.type, info.total_bytes), ("emu", "emulated", 64 * MIB))
        self.assertIn(info.name, repr(self.context))
        self.assertEqual([each.name for each in self.context.backends if not each.reason], ["emu"])

    def test_a_size_is_not_taken_for_the_name_of_an_unlimited_budget(self):
        self.assertRaisesRegex(ValueError, "name comes first", self.device.budget, "1.5GiB")
        self.assertEqual(self.device.budgets, [])

    def test_the_race_checker_judges_a_lent_stream_if_asked(self):
        native = self.device.create_stream()
        tensor = self.stream.zeros(1)
        with self.device.lend_stream(native.native, checked=True) as lent:
            self.assertRaises(tonnage.RaceError, lent.fill, tensor, 1)

    def test_a_wrong_index_or_value_is_named(self):
        tensor = self.stream.tensor([[1], [2]])
        self.assertEqual(tensor[-2].numpy(), 1)
        self.assertRaisesRegex(IndexError, "no row -3", tensor.__getitem__, -3)
        self.assertRaisesRegex(TypeError, "one index", tensor.__getitem__, (0, 0))
        self.assertRaisesRegex(TypeError, "no element type", self.stream.fill, tensor.buffer, 1.5)

    def test_the_pool_is_reserved_and_trimmed(self):
        self.device.reserve("8MiB")
        self.assertEqual(self.device.stats().reserved_bytes, 8 * MIB)
        self.device.trim()
        self.assertEqual(self.device.stats().reserved_bytes, 0)
        self.device.reset_peaks()
        self.assertEqual(self.device.stats().peak_reserved_bytes, 0)

    def test_either_refusal_is_a_memory_error(self):
        statuses = []
        for options in ({}, {"budget": self.device.budget("small", "1MiB").name}):
            with self.assertRaises(MemoryError) as caught:
                self.stream.alloc("2MiB" if options else "1GiB", **options)
            error = pickle.loads(pickle.dumps(caught.exception))
            self.assertIsInstance(error, tonnage.OutOfMemoryError)
            statuses.append(error.status)
        self.assertEqual(statuses, ["TONN_OUT_OF_MEMORY", "TONN_OVER_BUDGET"])
