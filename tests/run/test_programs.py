"""Programs from Debian, which nobody here wrote: one quick run of each."""

import re

from command import MIB, CommandTest

PYOPENCL = """
import pyopencl as cl
context = cl.create_some_context(interactive=False)
kept = []
try:
    while len(kept) < 100:
        kept.append(cl.Buffer(context, cl.mem_flags.READ_WRITE, 1 << 20))
except cl.MemoryError:
    print(context.devices[0].global_mem_size, len(kept))
"""


class Programs(CommandTest):
    def run_recorded(self, *command):
        """Its output, and the replay's figures. It must leak nothing."""
        options = ("-o", "budget=8MiB", "-o", "record=run.trace", "-o", "log=stderr")
        done = self.tonnage("run", *options, "--", *command, POCL_DEVICES="pthread")
        self.assertNotIn("tonnage: leak", done.stderr)
        return done.stdout, self.report("replay", "run.trace", "--fit")

    def test_clpeak_sizes_its_buffers_to_the_budget(self):
        output, replayed = self.run_recorded("clpeak", "--transfer-bandwidth")
        self.assertRegex(output, r"enqueueWriteBuffer +: \d")
        self.assertEqual(replayed["peak_live_bytes"], 4 * MIB)

    def test_clblasts_test_passes(self):
        output, replayed = self.run_recorded("clblast_test_xaxpy", "-q")
        self.assertEqual(set(re.findall(r"(\d+) test\(s\) failed", output)), {"0"})
        self.assertGreater(replayed["allocations"], 1000)

    def test_pyopencl_raises_its_own_error_at_the_budget(self):
        output, _ = self.run_recorded("/usr/bin/python3", "-c", PYOPENCL)
        self.assertEqual(output.split(), [str(8 * MIB), "8"])
