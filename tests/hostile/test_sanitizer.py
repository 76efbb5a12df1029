"""What a program built with AddressSanitizer sees of a pool's buffers."""

import os

from command import CommandTest

STRAYS = ("freed", "slack", "unused", "neighbour")


class Sanitizer(CommandTest):
    def stray(self, action, options, code):
        how = {"TONNAGE_OPTIONS": options, "ASAN_OPTIONS": "symbolize=0", "code": code}
        return self.execute(os.environ["TEST_STRAY"], action, **how).stderr

    def test_stray_accesses_inside_a_pool_are_reported(self):
        for remap in ("on", "off"):
            for action in STRAYS:
                with self.subTest(remap=remap, action=action):
                    report = self.stray(action, f"emu.hostile=on;pool.remap={remap}", 1)
                    self.assertIn("use-after-poison", report)
                    self.assertIn("READ of size 1", report)

    def test_the_same_accesses_go_unnoticed_without_the_hostile_modes(self):
        for action in STRAYS:
            self.stray(action, "emu.hostile=off", 0)

    def test_a_correct_program_gets_no_report_and_leaves_nothing_poisoned(self):
        for options in ("pool.remap=on", "pool.remap=off", "emu.corrupt_link=0>1,1>0"):
            with self.subTest(options):
                self.assertEqual(self.stray("own", f"emu.hostile=on;{options}", 0), "")

    def test_a_buffer_of_80_gib_costs_little_shadow(self):
        for remap in ("on", "off"):
            # The freed buffer must stay in the pool to be poisoned.
            self.stray("huge", f"emu.hostile=on;pool.decay=off;pool.remap={remap}", 0)
