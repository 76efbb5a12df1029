"""Each target is met at its bound, and missed just past it."""

import unittest
from collections.abc import Iterable
from dataclasses import replace
from typing import Optional

import arenas
import fill
import growing
import memory
import scale
import serving
import traces
from footprint import Footprint
from tables import Target

GIB = 1 << 30


def run(reserved: float, memory_calls: int = 0, event_calls: int = 0) -> Footprint:
    """Of 1,000 allocations, with 1 GiB live."""
    return Footprint(GIB, GIB, reserved, 1000, memory_calls, event_calls, 0, 1)


def met(targets: Iterable[Target]) -> list[Optional[bool]]:
    return [target.met for target in targets]


class Targets(unittest.TestCase):
    def test_one_trace_over_its_bound_is_a_miss(self) -> None:
        bounds = {"tonnage": 1.35 * GIB + (128 << 20), "tonnage-slabs": 1.6 * GIB}
        for allocator, most in bounds.items():
            for last, expected in (
                (run(most), [True, True]),
                (run(most + 1), [False, True]),
                (run(most, event_calls=1), [True, False]),
            ):
                found = {"first": run(GIB), "minimalloc-k": run(9 * GIB, 9), "last": last}
                self.assertEqual(met(traces.targets(allocator, found)), expected)

    def test_one_seed_of_one_server_over_its_bound_is_a_miss(self) -> None:
        for pages, slabs, expected in (
            (run(1.5 * GIB, 1), run(2.2 * GIB, 0, 1), [True, True]),
            (run(1.51 * GIB), run(GIB), [False, True]),
            (run(GIB), run(2.21 * GIB), [False, True]),
            (run(GIB), run(GIB, 1, 1), [True, False]),
        ):
            runs = {"server": {"tonnage": [run(GIB), pages], "tonnage-slabs": [run(GIB), slabs]}}
            self.assertEqual(met(serving.targets(serving.WORKS[0], runs)), expected)

    def test_growing_buffers_get_a_page_each_but_nothing_for_pending_frees(self) -> None:
        most = replace(run(1.15 * GIB + (6 << 20)), growing_buffers=3)
        for last, expected in (
            (most, [True, True]),
            (replace(most, copied_bytes=1), [False, True]),
            (replace(most, growing_buffers=2, in_use_bytes=2 * GIB), [True, False]),
        ):
            self.assertEqual(met(growing.targets(growing.AHEAD, [run(GIB), last])), expected)

    def test_a_slow_pause_resume_or_arena_is_a_miss(self) -> None:
        most = arenas.Sleep(GIB, 15, 30, 10, 20, 1, 1)
        layouts = {"few": most, "many": replace(most, pause=16)}
        layouts["scattered"] = replace(most, resume=31)
        self.assertEqual(met(arenas.sleep_targets("emulator", layouts)), [True, False, False])
        found = (arenas.allocation_target("time", [(9, 10), (cost, 100)]) for cost in (110, 111))
        self.assertEqual(met(found), [True, False])

    def test_speed_is_not_measured_without_the_peer(self) -> None:
        cases = ({"tonnage": 10.0, "rmm": 41.0}, {"tonnage": 10.0, "rmm": 39.0}, {"tonnage": 10.0})
        found = (traces.speed_target({"trace": times}) for times in cases)
        self.assertEqual(met(found), [True, False, None])

    def test_a_card_that_is_left_half_empty_is_a_miss(self) -> None:
        cases = (fill.Fill(10_000, 1), fill.Fill(10_001, 1), fill.Fill(100, 0.5))
        found = (fill.target("slabs", {"1 MiB": each}) for each in cases)
        self.assertEqual(met(found), [True, False, False])

    def test_a_larger_budget_that_fails_is_a_miss(self) -> None:
        needs = {"steady": memory.Need(1, True, []), "erratic": memory.Need(1, True, [117])}
        self.assertEqual(met(memory.need_targets("slabs", needs)), [True, False])

    def test_the_bound_on_streams_is_tighter_with_the_checker_off(self) -> None:
        growths = {arrangement: {"sync": 3.5} for arrangement in scale.ARRANGEMENTS}
        self.assertEqual(met(scale.targets("streams", growths)), [False, True])
        self.assertEqual(met(scale.targets("buffers", growths)), [True])
