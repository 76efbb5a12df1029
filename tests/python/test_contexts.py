"""Opening contexts, and describing devices."""

import pickle
import unittest

import tonnage
from support import MIB, OnDevice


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
