"""Budgets and arenas, as context managers."""

import threading

import tonnage
from support import MIB, Background, OnDevice, until


class Budgets(OnDevice):
    def test_a_block_charges_every_stream_of_its_device(self):
        other = self.device.create_stream()
        with self.device.budget("cache", "1MiB") as cache:
            kept = [self.stream.alloc(100), other.alloc(20), self.device.create_stream().zeros(1)]
            kept.append(self.context.device(1).stream.alloc("2MiB"))
            self.assertRaisesRegex(tonnage.OutOfMemoryError, '"cache"', other.alloc, "1MiB")
        kept.append(self.stream.alloc("2MiB"))
        stats = cache.stats()
        self.assertEqual((stats.live_bytes, stats.limit_bytes, stats.refusal_count), (124, MIB, 1))

    def test_the_innermost_choice_wins(self):
        own, outer, inner, named = map(self.device.budget, ("own", "outer", "outer/inner", "named"))
        self.stream.set_budget(own)
        kept = [self.stream.alloc(1)]
        with outer:
            with inner:
                kept += [self.stream.alloc(20), self.stream.alloc(300, budget="named")]
            kept.append(self.stream.alloc(4000))
        lives = [each.stats().live_bytes for each in (own, inner, named, outer)]
        self.assertEqual(lives, [1, 20, 300, 4020])

    def test_a_block_does_not_reach_other_threads(self):
        with self.device.budget("mine") as mine:
            kept = Background(lambda: self.stream.alloc(8)).result()
        self.assertEqual((mine.stats().live_bytes, kept.nbytes), (0, 8))

    def test_naming_a_budget_again_keeps_its_limit(self):
        self.device.budget("cache", 10)
        self.assertEqual(self.device.budget("Cache").stats().limit_bytes, 10)
        self.device.budget("cache").set_limit(None)
        self.assertIsNone(self.device.budgets[0].stats().limit_bytes)
        self.device.budgets[0].remove()
        self.assertEqual(self.device.budgets, [])

    def test_charges_and_reservations_take_room(self):
        budget = self.device.budget("theirs")
        budget.charge("1MiB")
        budget.reserve("60MiB")
        self.assertRaises(MemoryError, self.stream.alloc, "8MiB")
        budget.refund("1MiB")
        budget.reserve(0)
        self.assertEqual(self.device.stats().remaining_bytes, 64 * MIB)


class Arenas(OnDevice):
    def test_an_arena_sleeps_and_wakes_with_its_contents(self):
        with self.device.arena("model") as arena, self.device.budget("model") as budget:
            inside = self.stream.tensor([1, 2, 3], "int32")
        outside = self.stream.tensor([4])
        self.assertEqual((arena.stats().live_bytes, budget.stats().live_bytes), (12, 12))
        arena.pause()
        self.assertEqual((arena.stats().state, arena.stats().reserved_bytes), ("paused", 0))
        self.assertRaises(tonnage.PausedError, inside.numpy)
        self.assertEqual(outside.numpy()[0], 4)
        arena.resume()
        self.assertEqual(inside.numpy().tolist(), [1, 2, 3])
        arena.pause(discard=True)
        arena.resume()
        self.assertEqual(inside.numpy().tolist(), [0, 0, 0])

    def test_a_block_gives_the_stream_its_own_arena_back(self):
        own, other = self.device.arena(), self.device.arena()
        self.stream.set_arena(own)
        with other:
            kept = [self.stream.alloc(1)]
        kept.append(self.stream.alloc(20))
        self.assertEqual((other.stats().live_bytes, own.stats().live_bytes), (1, 20))
        own.close()
        self.assertEqual(self.device.arenas, [other])
        with own:
            self.assertRaisesRegex(tonnage.ClosedError, "arena", self.stream.alloc, 1)

    def test_threads_that_share_a_stream_each_get_their_own_arena(self):
        arenas = [self.device.arena() for _ in range(2)]
        start = threading.Barrier(3)

        def allocate(size):
            start.wait()
            return [self.stream.alloc(size) for _ in range(500)]

        def allocate_in(arena, size):
            with arena:
                return allocate(size)

        threads = [Background(lambda i=i: allocate_in(arenas[i], 1 + i)) for i in range(2)]
        kept = [allocate(1000), *(each.result() for each in threads)]
        self.assertEqual([each.stats().live_bytes for each in arenas], [500, 1000])
        self.assertEqual(len(kept), 3)


class ArenasOnOpenCL(Arenas):
    options = "backend=opencl"


class UnderPressure(OnDevice):
    def test_an_offered_arena_yields_its_room(self):
        with self.device.arena() as arena:
            idle = self.stream.alloc("40MiB")
        arena.offer()
        with self.stream.alloc("40MiB"):
            self.assertEqual(arena.stats().state, "paused")
            self.assertRaises(tonnage.OutOfMemoryError, arena.resume)
            self.assertRaises(TimeoutError, arena.resume, timeout=0.01)
        arena.resume()
        self.assertEqual(self.live(), idle.nbytes)

    def test_a_wait_in_one_arena_does_not_hold_up_its_stream(self):
        full, arena = self.stream.alloc("40MiB"), self.device.arena()

        def wait_in_arena():
            with arena:
                return self.stream.alloc("40MiB", timeout=None)

        waiter = Background(wait_in_arena)
        until(lambda: self.device.stats().waiting_count)
        small = self.stream.alloc(1)
        full.free()
        self.assertEqual(waiter.result().nbytes, arena.stats().live_bytes)
        self.assertEqual(self.live(), 40 * MIB + small.nbytes)
