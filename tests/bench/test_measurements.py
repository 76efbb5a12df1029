"""Compares the harness's figures with the command's, and with what each script must give."""

import os
import unittest
from dataclasses import astuple, replace
from pathlib import Path

import arenas
import fill
import growing
from footprint import Footprint, measure
from programs import MeasurementError, Setup

GPT2 = Path(__file__).parents[2] / "examples" / "gpt2-train.trace"
SETUP = Setup(Path(os.environ["TEST_BUILD"]), [GPT2], repeats=1, with_peers=False)


def serve(work: str, seed: int = 1) -> Footprint:
    return measure(SETUP, f"serving:requests:small:{work}:{seed}", "tonnage", 1)


class Traces(unittest.TestCase):
    def test_the_peaks_are_those_of_a_replay(self) -> None:
        for allocator, remap in (("tonnage", True), ("tonnage-slabs", False)):
            with self.subTest(allocator):
                found = measure(SETUP, str(GPT2), allocator, 3)
                report = SETUP.replay(GPT2, remap, "--passes", "3")
                self.assertEqual(found.live_bytes, report["peak_live_bytes"])
                self.assertEqual(found.reserved_bytes, report["peak_reserved_bytes"])
                self.assertEqual(3 * found.allocations, report["allocations"])

    def test_the_meter_sees_every_call_that_the_pool_counts(self) -> None:
        for allocator, remap in (("tonnage", True), ("tonnage-slabs", False)):
            with self.subTest(allocator):
                found = measure(SETUP, str(GPT2), allocator, 1)
                two = SETUP.replay(GPT2, remap, "--passes", "2")
                self.assertEqual(found.calls, two["driver_calls"] - two["last_pass_driver_calls"])


class Serving(unittest.TestCase):
    def test_the_seed_decides_the_workload(self) -> None:
        first, again, other = (replace(serve("idle", n), nanoseconds=0) for n in (1, 1, 2))
        self.assertEqual(first, again)
        self.assertNotEqual(first.live_bytes, other.live_bytes)

    def test_only_frees_behind_queued_work_count_as_live(self) -> None:
        idle, synced, native = map(serve, ("idle", "synced", "native"))
        for each in (synced, native):
            self.assertEqual(each.live_bytes, idle.live_bytes)
            self.assertEqual(each.allocations, idle.allocations)
        self.assertEqual(idle.in_use_bytes, idle.live_bytes)
        self.assertEqual(native.in_use_bytes, idle.live_bytes)
        # At worst, every cache and the one that replaces it.
        self.assertGreater(synced.in_use_bytes, 1.2 * idle.live_bytes)
        self.assertLess(synced.in_use_bytes, 2.2 * idle.live_bytes)
        # The work is really pending, or the pool would reuse those frees as on idle streams.
        self.assertGreater(synced.reserved_bytes, idle.reserved_bytes)

    def test_a_bad_name_is_refused(self) -> None:
        for name in ("", "workers:tiny:idle:1", "workers:small:idle", "workers:small:idle:1x"):
            with self.subTest(name), self.assertRaisesRegex(MeasurementError, "gave 1"):
                measure(SETUP, f"serving:{name}", "tonnage", 1)


class Growing(unittest.TestCase):
    def test_it_copies_only_where_buffers_must_move_and_holds_little(self) -> None:
        pages, slabs = (
            measure(SETUP, "growing:workers:small:native:1", allocator, 1)
            for allocator in ("tonnage", "tonnage-slabs")
        )
        plain = measure(SETUP, "serving:workers:small:native:1", "tonnage", 1)
        self.assertEqual((pages.allocations, pages.growing_buffers), (plain.allocations, 8))
        self.assertLessEqual(pages.live_bytes, plain.live_bytes)
        self.assertEqual(pages.copied_bytes, 0)
        self.assertGreater(slabs.copied_bytes, slabs.live_bytes)
        self.assertLessEqual(growing.held(pages, pages.live_bytes), growing.MOST_RATIO)

    def test_a_host_that_runs_ahead_has_more_frees_pending(self) -> None:
        synced, ahead = map(serve, ("synced", "ahead"))
        self.assertEqual(ahead.live_bytes, synced.live_bytes)
        self.assertGreater(ahead.in_use_bytes, 2 * synced.in_use_bytes)


class Sleep(unittest.TestCase):
    def test_every_layout_is_timed_with_the_same_bytes(self) -> None:
        found = arenas.measure_sleep(SETUP, "pool.remap=on", mebibytes=16)
        self.assertEqual(list(found), list(arenas.LAYOUTS))
        for each in found.values():
            self.assertEqual(each.live_bytes, 16 << 20)
            self.assertGreater(min(astuple(each)), 0)


@unittest.skipUnless(SETUP.cuda_harness.exists(), "the cuda plugin was not built")
class Fill(unittest.TestCase):
    def test_it_goes_on_until_the_card_is_full(self) -> None:
        found = fill.measure(SETUP, "tonnage-slabs", fill.GIB, fill.GIB)
        self.assertEqual(found.share, 79 / 80)  # the context takes some of the last GiB
        self.assertGreater(found.calls, 0)
