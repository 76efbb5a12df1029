"""The package's `tonnage run`, on PyPI's pyopencl, which brings an ICD loader of its own."""

import subprocess
import sys
import unittest

# With the package's plugin, the process has the system's loader too.
PROGRAM = """
import pyopencl as cl, tonnage
context = cl.create_some_context(interactive=False)
with tonnage.open("backend=opencl") as own:
    tensor = own.devices[0].stream.tensor(bytearray(32 << 20))
    kept = []
    try:
        while len(kept) < 100:
            kept.append(cl.Buffer(context, cl.mem_flags.READ_WRITE, 8 << 20))
    except cl.MemoryError:
        print(context.devices[0].global_mem_size >> 20, len(kept))
"""


class Run(unittest.TestCase):
    def test_pyopencl_and_tonnage_have_one_budget(self):
        words = [sys.executable, "-m", "tonnage", "run", "-o", "budget=64MiB", "--"]
        done = subprocess.run(
            [*words, sys.executable, "-c", PROGRAM], capture_output=True, text=True, timeout=120
        )
        self.assertEqual((done.returncode, done.stdout, done.stderr), (0, "64 4\n", ""))
