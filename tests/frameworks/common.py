"""What the cases share. Each module of cases needs a process of its own, since an allocator lasts.

They use only what both the real frameworks and the fakes have. The stand-in runs none of PyTorch's
kernels, so the runtime's own fills and copies take their place.
"""

import gc
import os
import sys
import time
import unittest

import standin
import torch

MIB = 1 << 20
BUDGET = "64MiB"


def tensor(size, value=None):
    made = torch.empty(size, dtype=torch.uint8, device="cuda")
    if value is not None:
        standin.fill(made.data_ptr(), value, size, torch.cuda.current_stream().cuda_stream)
    return made


def first_byte(of):
    torch.cuda.synchronize()
    return int(standin.read(of.data_ptr()))


def copy(to, source, size=1):
    stream = torch.cuda.current_stream().cuda_stream
    standin.copy(to.data_ptr(), source.data_ptr(), size, stream)


class Case(unittest.TestCase):
    context = None

    def setUp(self):
        self.device = self.context.device(f"{standin.PREFIX}:0")
        self.check_nothing_stays_live()

    def live(self):
        return self.device.stats().live_bytes

    def check_nothing_stays_live(self):
        """The driver reports a graph's end from its own thread, so this may have to wait."""
        deadline = time.monotonic() + 30
        while self.live() and time.monotonic() < deadline:
            gc.collect()
            torch.cuda.empty_cache()
            self.device.trim()
        self.assertEqual(self.live(), 0)
        self.device.trim()

    def check_sleeps_and_wakes(self, arena, pointer):
        """The fill is on a stream that tonnage has never heard of, and still has to run."""
        unknown = torch.cuda.Stream().cuda_stream
        torch.cuda.synchronize()
        standin.stall(unknown)
        standin.fill(pointer, 9, MIB, unknown)
        arena.pause()
        self.assertEqual((arena.stats().reserved_bytes, self.live()), (0, 0))
        arena.resume()
        self.assertEqual(standin.read(pointer), 9)

    def check_child_can_drop(self, held):
        sys.stderr.flush()
        live = self.live()
        if not (child := os.fork()):
            held.clear()
            os._exit(0)
        self.assertEqual((os.waitpid(child, 0)[1], self.live()), (0, live))


def main(make_survivors):
    """Runs the cases, and then exits with memory in use: in a cycle, and in a late module."""
    outcome = unittest.main(exit=False).result
    cycle = make_survivors()
    cycle.append(cycle)
    sys.survivors = make_survivors()
    sys.exit(0 if outcome.wasSuccessful() and outcome.testsRun else 1)
