"""The validation layer is on, with its synchronization checks, and a message fails a test."""

import os
import signal

from command import CommandTest


class Validation(CommandTest):
    def test_missing_barrier_stops_the_program(self):
        program = os.environ["TEST_RAW"]
        self.execute(program, "validation/one_fill")
        done = self.execute(program, "validation/two_fills*", code=-signal.SIGTRAP)
        self.assertRegex(done.stdout + done.stderr, "SYNC-HAZARD-WRITE.AFTER.WRITE")
