"""A program runs out of memory on another backend, and emulation meets the same refusal."""

import os
import re

from command import MIB, CommandTest


class Reproduction(CommandTest):
    def fail_there(self, options, **machine):
        """Gives the status and the message, and leaves the user's trace and profile."""
        there = {"TONNAGE_OPTIONS": f"{options};record=user.trace", **machine}
        done = self.execute(os.environ["TEST_PROGRAM"], **there)
        status, count, message = done.stdout.splitlines()
        self.request_count = int(count)
        self.assertGreater(self.request_count, 20)
        self.tonnage("info", "--save", "user.ini", TONNAGE_OPTIONS=options, **machine)
        return status, message

    def fail_here(self):
        """Gives the message, which must be about the same request."""
        report = self.report("replay", "user.trace", "-o", "emu.profile=user.ini", code=1)
        self.assertEqual((report["device"], report["refusal"]["recorded"]), ("emu:1", True))
        self.assertEqual(report["allocations"], self.request_count - 1)
        return report["refusal"]["message"]

    def check_budget(self, options):
        status, message = self.fail_there(f"{options};budget=150MiB")
        self.assertEqual(status, "TONN_OVER_BUDGET")
        self.assertEqual(self.fail_here(), message)
        found = self.report("report", "user.trace", "-o", "emu.profile=user.ini", code=1)
        self.assertEqual(found["refusal"]["message"], message)
        self.assertEqual(
            [holder["label"] for holder in found["holders"][:2]], ["kv cache", "weights"]
        )
        needed = self.report("replay", "user.trace", "--fit")["smallest_budget_bytes"]
        self.assertTrue(140 * MIB < needed < 200 * MIB, needed)


class OpenCL(Reproduction):
    def test_a_budget(self):
        self.check_budget("backend=opencl")


class Cuda(Reproduction):
    def test_a_budget_in_either_pool_mode(self):
        for mode in ("on", "off"):
            with self.subTest(mode):
                self.check_budget(f"backend=cuda;pool.remap={mode}")

    def test_memory_that_other_programs_hold(self):
        machine = {
            "LD_PRELOAD": os.environ["TEST_BUSY_CARD"],
            # With no context, only NVML can tell `info` what is free.
            "LD_LIBRARY_PATH": f"{os.environ['LD_LIBRARY_PATH']}:{os.environ['TEST_NVML']}",
            "ASAN_OPTIONS": "verify_asan_link_order=0",
            "STANDIN_DEVICES": "1GiB,256MiB",
            "STANDIN_CONTEXT": "0",  # which a profile leaves out
        }
        driver_message = re.compile(r"(?<=no more to give )\(.*\)")
        for mode in ("on", "off"):
            with self.subTest(mode):
                status, message = self.fail_there(f"backend=cuda;pool.remap={mode}", **machine)
                self.assertEqual(status, "TONN_OUT_OF_MEMORY")
                self.assertRegex(message, driver_message)
                again = self.fail_here()
                self.assertEqual(driver_message.sub("", again), driver_message.sub("", message))
                # Only the profile knows of those programs.
                self.assertIs(self.report("replay", "user.trace")["fits"], True)
