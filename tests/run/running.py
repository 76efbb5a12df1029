"""Runs steps.c under tonnage run."""

import os

from command import MIB, CommandTest

STEPS = os.environ["TEST_STEPS"]
LIBRARY_STEPS = os.environ["TEST_LIBRARY_STEPS"]
REFUSED = -4  # CL_MEM_OBJECT_ALLOCATION_FAILURE
# The device's queries.
LARGEST, TOTAL, AMD_FREE_KIB = 0x1010, 0x101F, 0x4039
# Steps that show that all of a budget of 1 MiB is free, or none.
ALL_FREE = [f"buffer 15 {MIB}", "release 15"]
NONE_FREE = [("buffer 15 1", REFUSED)]


def words_of(script):
    return [step if isinstance(step, str) else step[0] for step in script]


class RunTest(CommandTest):
    def play(self, *script, options="budget=1MiB", program=STEPS, **how):
        """Each step must print 0, unless it is paired with another result."""
        done = self.tonnage("run", "-o", options, "--", program, *words_of(script), **how)
        expected = [(step, 0) if isinstance(step, str) else step for step in script]
        self.assertEqual(list(zip(words_of(script), map(int, done.stdout.split()))), expected)
        return done.stderr
