"""tonnage.cupy.install, beside PyTorch in the default context."""

import contextlib
import gc
import os
import threading
import time

import cupy
import standin
import torch
from common import BUDGET, MIB, Case, main, tensor

import tonnage.cupy
import tonnage.torch

os.environ["TONNAGE_OPTIONS"] = f"budget={BUDGET}"
Case.context = tonnage.cupy.install()
assert tonnage.torch.install() is Case.context is tonnage.default_context()


def array(size, value=None):
    made = cupy.empty(size, "uint8")
    if value is not None:
        standin.fill(made.data.ptr, value, size, cupy.cuda.get_current_stream().ptr)
    return made


class Arrays(Case):
    def test_an_array_is_live_on_its_device_until_it_is_dropped(self):
        made, nothing = array(MIB, 7), array(0)
        with cupy.cuda.Device(1):
            other = array(2 * MIB)
        self.assertEqual((self.live(), made.get()[0], nothing.data.ptr), (MIB, 7, 0))
        self.assertEqual(other.data.device_id, 1)
        self.assertEqual(self.context.device(1).stats().live_bytes, 2 * MIB)
        del made
        self.assertEqual(self.live(), 0)

    def test_one_budget_covers_all_and_each_raises_its_own_error(self):
        kinds = {
            cupy.cuda.memory.OutOfMemoryError: array,
            torch.OutOfMemoryError: tensor,
            tonnage.OutOfMemoryError: self.device.stream.alloc,
        }
        held = [make(18 * MIB) for make in kinds.values()]
        for error, make in kinds.items():
            self.assertRaises(error, make, 18 * MIB)
        for make in (tensor, self.device.stream.alloc, array):
            del held[0]
            held.append(make(18 * MIB))
        self.assertEqual(self.live(), 54 * MIB)

    def test_arrays_in_dead_cycles_make_room(self):
        cycle = [array(40 * MIB)]
        cycle.append(cycle)
        del cycle
        self.assertEqual(array(40 * MIB, 1).get()[0], 1)

    def check_reuse_waits(self, drop):
        """`drop` starts a slow copy to its argument, and drops the source."""
        result = array(1, 0)
        drop(result)
        with cupy.cuda.Stream(non_blocking=True):
            array(40 * MIB, 2)
        cupy.cuda.Device(0).synchronize()
        self.assertEqual(result.get()[0], 1)

    def start_slow_copy(self, result):
        cupy.cuda.Device(0).synchronize()
        source, stream = array(40 * MIB, 1), cupy.cuda.get_current_stream().ptr
        standin.stall(stream)
        standin.copy(result.data.ptr, source.data.ptr, 1, stream)
        return source

    def test_the_free_is_on_the_stream_of_the_allocation(self):
        def drop(result):
            with cupy.cuda.Stream(non_blocking=True):  # only the array keeps it alive
                source = self.start_slow_copy(result)
            del source

        self.check_reuse_waits(drop)

    def test_another_thread_can_drop_an_array_of_a_per_thread_stream(self):
        def drop(result):
            with cupy.cuda.Stream(ptds=True):
                held = [self.start_slow_copy(result)]
            other = threading.Thread(target=held.clear)
            other.start()
            other.join()

        self.check_reuse_waits(drop)

    def test_a_later_thread_is_not_taken_for_the_one_that_made_an_array(self):
        def drop(result):
            held = []

            def make():
                with cupy.cuda.Stream(ptds=True):
                    held.append(self.start_slow_copy(result))

            for step in (make, held.clear):
                thread = threading.Thread(target=step)
                thread.start()
                thread.join()
                time.sleep(0.01)  # for the system's thread to end, so that its id is reused

        self.check_reuse_waits(drop)

    def test_a_caught_refusal_keeps_no_array_alive(self):
        def make_two():
            first = array(40 * MIB)
            return first, array(40 * MIB)

        gc.disable()
        self.addCleanup(gc.enable)
        with contextlib.suppress(cupy.cuda.memory.OutOfMemoryError):
            make_two()
        self.assertEqual(self.live(), 0)

    def test_blocks_choose_the_budget_and_the_arena(self):
        with self.device.budget("cupy") as budget, self.device.arena() as arena:
            made = array(8 * MIB)
        self.assertEqual(budget.stats().live_bytes, 8 * MIB)
        self.check_sleeps_and_wakes(arena, made.data.ptr)

    def test_a_forked_child_can_drop_arrays(self):
        self.check_child_can_drop([array(MIB)])


main(lambda: [array(MIB)])
