"""Compares the stencil with the same sums in NumPy."""

import os
import subprocess
import tempfile
import unittest
from pathlib import Path

import numpy as np

BUILD = Path(os.environ["TEST_BUILD"])
PROGRAM = BUILD / "bin" / "stencil"


def total_heat():
    y, x = np.mgrid[:96, :128]
    plate = (1 + (x * x + 7 * y) % 100).astype("float32")
    for _ in range(50):
        sides, ends = plate[1:-1, :-2] + plate[1:-1, 2:], plate[:-2, 1:-1] + plate[2:, 1:-1]
        plate[1:-1, 1:-1] = 0.25 * (sides + ends)
    return plate.sum(dtype="float64")


def run(*command, **environment):
    return subprocess.run(
        command, capture_output=True, text=True, env={**os.environ, **environment}, check=False
    )


class Stencil(unittest.TestCase):
    def assert_solved(self, done, *devices):
        self.assertEqual((done.returncode, done.stderr), (0, ""))
        *names, verdict = done.stdout.splitlines()
        self.assertEqual([name.split()[0] for name in names], [*devices])
        self.assertIn(f"on {len(devices)} device", verdict)
        self.assertIn(f"total heat {total_heat():.6f}; 0 cells differ", verdict)

    def test_strips_on_two_backends_equal_one_device(self):
        options = "backend=emu,opencl; emu.devices=2x64MiB; devices=opencl:0,emu:0,emu:1,opencl:1"
        self.assert_solved(run(PROGRAM, options), "opencl:0", "emu:0", "emu:1", "opencl:1")

    def test_strips_on_two_opencl_devices_equal_one(self):
        self.assert_solved(run(PROGRAM, "backend=opencl"), "opencl:0", "opencl:1")

    def test_it_takes_from_one_device_to_the_first_sixteen(self):
        for count in (1, 17):
            done = run(PROGRAM, f"backend=emu; emu.devices={count}x64MiB")
            self.assert_solved(done, *[f"emu:{i}" for i in range(min(count, 16))])

    def test_it_emulates_where_there_is_no_device(self):
        with tempfile.TemporaryDirectory() as no_drivers:
            self.assert_solved(run(PROGRAM, OCL_ICD_VENDORS=no_drivers), "emu:0", "emu:1")

    def test_a_refusal_is_printed(self):
        done = run(PROGRAM, "backend=emu; budget=0")
        self.assertEqual(done.returncode, 1)
        self.assertIn("budget", done.stderr)

    def test_the_program_links_no_vendors_runtime(self):
        linked = run("ldd", PROGRAM).stdout
        self.assertIn("libtonnage", linked)
        self.assertNotRegex(linked, "libcuda|libamdhip|libOpenCL")
