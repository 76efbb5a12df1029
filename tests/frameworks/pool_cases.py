"""tonnage.torch.MemPool. PyTorch rounds a large tensor's segment up to 2 MiB."""

import standin
import torch
from common import BUDGET, MIB, Case, copy, first_byte, main, tensor

import tonnage.torch
from tonnage.torch import MemPool

CAPTURE_UNSUPPORTED = 900
NON_BLOCKING = 1

# With no option, the pool takes the context of the block that it is made in.
Case.context = tonnage.open(budget=BUDGET)
with Case.context.device().budget("first"):
    assert MemPool().context is Case.context


class Pools(Case):
    def test_only_the_blocks_tensors_lie_in_it_and_they_outlive_it(self):
        with MemPool():
            inside = tensor(12 * MIB, 1)
        outside = tensor(12 * MIB, 2)
        self.assertEqual((self.live(), first_byte(inside), first_byte(outside)), (12 * MIB, 1, 2))
        del inside
        torch.cuda.empty_cache()
        self.assertEqual(self.live(), 0)

    def test_running_out_raises_pytorchs_error_with_the_cause(self):
        pool = MemPool()
        with self.assertRaisesRegex(torch.OutOfMemoryError, "\ntonnage: .*80 MiB.*budget"), pool:
            tensor(80 * MIB)
        with pool:
            self.assertEqual(first_byte(tensor(12 * MIB, 3)), 3)

    def test_each_pool_keeps_the_blocks_that_it_was_made_in(self):
        with self.device.arena() as arena:
            in_arena = MemPool()
        with self.device.budget("pool") as budget:
            in_budget = MemPool()
        with torch.cuda.use_mem_pool(in_arena):
            one = tensor(12 * MIB)
        with arena, in_budget:
            other = tensor(14 * MIB)
        self.assertNotEqual(one.data_ptr(), other.data_ptr())
        self.assertEqual(
            (arena.stats().live_bytes, budget.stats().live_bytes), (12 * MIB, 14 * MIB)
        )

    def test_an_arena_sleeps_and_wakes(self):
        with self.device.arena("model") as arena, MemPool() as pool:
            weights = tensor(12 * MIB, 1)
        self.check_sleeps_and_wakes(arena, weights.data_ptr())
        arena.pause()
        self.assertRaises(tonnage.PausedError, pool.__enter__)

    def test_a_graph_in_an_arena_replays_after_a_sleep(self):
        graph = torch.cuda.CUDAGraph()
        with self.device.arena() as arena:
            pool = MemPool()
        with torch.cuda.graph(graph, pool=pool.id):
            output = tensor(12 * MIB)
            copy(output, tensor(12 * MIB, 6))
        self.assertGreaterEqual(arena.stats().live_bytes, 24 * MIB)
        arena.pause(discard=True)
        arena.resume()
        graph.replay()
        self.assertEqual(first_byte(output), 6)

    def test_a_segment_is_reused_only_after_the_work_of_every_stream(self):
        """The budget holds one large segment. A graph may be replayed on any stream."""
        result, unknown = tensor(1), torch.cuda.Stream().cuda_stream
        with MemPool():
            first = tensor(40 * MIB, 1)
        torch.cuda.synchronize()
        for _ in range(10):
            standin.stall(unknown)
        standin.copy(result.data_ptr(), first.data_ptr(), 1, unknown)
        del first
        torch.cuda.empty_cache()
        second = self.device.stream.alloc(40 * MIB)
        self.device.stream.sync()
        standin.fill(second.pointer, 2, 40 * MIB)
        self.assertEqual(first_byte(result), 1)

    def test_a_segment_whose_wait_failed_goes_with_the_next(self):
        external = standin.get("StreamCreateWithFlags", NON_BLOCKING)
        with torch.cuda.stream(torch.cuda.ExternalStream(external)), MemPool():
            first = tensor(12 * MIB)
        with MemPool():
            second = tensor(14 * MIB)
        standin.fail_next_synchronize(CAPTURE_UNSUPPORTED)
        del first
        torch.cuda.empty_cache()
        self.assertEqual(self.live(), 26 * MIB)
        standin.call("StreamDestroy", external)
        del second
        torch.cuda.empty_cache()
        self.assertEqual(self.live(), 0)

    def test_a_segment_whose_wait_failed_goes_when_its_room_is_needed(self):
        with MemPool():
            first = tensor(40 * MIB)
        standin.fail_next_synchronize(CAPTURE_UNSUPPORTED)
        del first
        torch.cuda.empty_cache()
        self.assertEqual(self.live(), 40 * MIB)
        with MemPool():
            self.assertEqual(first_byte(tensor(40 * MIB, 4)), 4)

    def test_the_slots_of_dead_pools_are_reused(self):
        pools = []
        with self.device.budget("many"):
            with self.assertRaisesRegex(tonnage.UnsupportedError, "255 MemPools"):
                pools.extend(MemPool() for _ in range(256))
            pools.pop()
            MemPool()

    def test_it_is_too_late_to_replace_the_whole_allocator(self):
        tensor(1)
        self.assertRaisesRegex(ValueError, "before anything", tonnage.torch.install)


def make_survivors():
    with Case.context.device().arena() as arena, MemPool() as pool:
        return [arena, pool, tensor(MIB)]


main(make_survivors)
