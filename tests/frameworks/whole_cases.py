"""tonnage.torch.install."""

import asyncio
import sys
import threading
from importlib import import_module

import standin
import torch
from common import BUDGET, MIB, Case, copy, first_byte, main, tensor

import tonnage.torch

# An ordinal is the runtime's, whatever order the options give the devices.
Case.context = tonnage.torch.install(
    budget=BUDGET, devices=[f"{standin.PREFIX}:1", f"{standin.PREFIX}:0"]
)
tensor(1)
assert [standin.contexts_made(each) for each in (0, 1)] == [1, 0], "an unused card was opened"


class Tensors(Case):
    def test_a_tensor_is_live_until_it_is_dropped(self):
        made, nothing = tensor(MIB, 7), tensor(0)
        self.assertEqual((self.live(), first_byte(made), nothing.data_ptr()), (MIB, 7, 0))
        pointer = made.data_ptr()
        del made
        self.assertEqual((self.live(), tensor(MIB).data_ptr()), (0, pointer))

    def test_running_out_raises_pytorchs_error_and_changes_nothing(self):
        held = tensor(40 * MIB, 1)
        with self.assertRaisesRegex(torch.OutOfMemoryError, r"out of memory\. .*40 MiB.*budget"):
            tensor(40 * MIB)
        self.assertEqual((self.live(), first_byte(held)), (40 * MIB, 1))
        del held
        self.assertEqual(first_byte(tensor(40 * MIB, 2)), 2)

    def test_empty_cache_gives_memory_back(self):
        tensor(32 * MIB)
        self.assertGreaterEqual(self.device.stats().reserved_bytes, 32 * MIB)
        torch.cuda.empty_cache()
        self.assertLess(self.device.stats().reserved_bytes, 16 * MIB)

    def test_a_block_charges_only_its_own_thread(self):
        made = []
        with self.device.budget("small", "2MiB") as budget:
            made.append(tensor(MIB))
            other = threading.Thread(target=lambda: made.append(tensor(4 * MIB)))
            other.start()
            other.join()
            self.assertRaisesRegex(torch.OutOfMemoryError, "small", tensor, 2 * MIB)
        made.append(tensor(4 * MIB))
        self.assertEqual((budget.stats().live_bytes, self.live()), (MIB, 9 * MIB))

    def test_an_arena_sleeps_and_wakes(self):
        with self.device.arena("model") as arena:
            weights = tensor(8 * MIB, 1)
        self.check_sleeps_and_wakes(arena, weights.data_ptr())
        arena.pause()
        with arena, self.assertRaisesRegex(RuntimeError, "paused") as caught:
            tensor(MIB)
        self.assertNotIsInstance(caught.exception, torch.OutOfMemoryError)
        self.assertEqual(first_byte(tensor(MIB, 3)), 3)

    def test_threads_that_share_a_stream_keep_to_their_arenas(self):
        arenas, made = [self.device.arena(), self.device.arena(), self.device.budget("plain")], []

        def allocate(scope):
            with scope:
                made.extend([tensor(512) for _ in range(300)])

        threads = [threading.Thread(target=allocate, args=(each,)) for each in arenas]
        for action in (threading.Thread.start, threading.Thread.join):
            list(map(action, threads))
        self.assertEqual([each.stats().live_bytes for each in arenas], [300 * 512] * 3)

    def test_tasks_that_share_a_thread_keep_to_their_blocks(self):
        async def allocate(size):
            made = []
            for _ in range(3):
                await asyncio.sleep(0)
                made.append(tensor(size))
            return made

        async def allocate_in(scope, size):
            with scope:
                made = await allocate(size)
                inherited = asyncio.create_task(allocate(size)), asyncio.to_thread(tensor, size)
                made += await asyncio.gather(*inherited)
            return made, await allocate(8192)

        async def serve():
            return await asyncio.gather(
                allocate_in(arena, 512), allocate_in(budget, 1024), allocate(4096)
            )

        arena, budget = self.device.arena(), self.device.budget("task")
        made = asyncio.run(serve())
        self.assertEqual((arena.stats().live_bytes, budget.stats().live_bytes), (7 * 512, 7 * 1024))
        del made

    def test_a_block_works_after_there_has_been_a_subinterpreter(self):
        try:
            module = import_module(
                "_interpreters" if sys.version_info >= (3, 13) else "_xxsubinterpreters"
            )
        except ImportError:
            self.skipTest("this Python cannot make a subinterpreter")
        module.destroy(module.create())
        with self.device.budget("later") as budget:
            made = tensor(MIB)
        self.assertEqual(budget.stats().live_bytes, MIB)
        del made

    def test_a_closed_arena_is_refused(self):
        arena = self.device.arena()
        for closes_inside in (True, False):
            with arena:
                if closes_inside:
                    tensor(1)
                    arena.close()
                self.assertRaisesRegex(RuntimeError, "arena", tensor, 1)
        tensor(1)

    def test_a_forked_loader_can_drop_tensors(self):
        self.check_child_can_drop([tensor(MIB), *capture(MIB)])


class Streams(Case):
    def check_reuse_waits(self, home, reader, reader_device=0):
        """The budget holds one large tensor. PyTorch may record a stream before it queues work."""
        with torch.cuda.device(reader_device):
            result = tensor(1)
        with torch.cuda.stream(home):
            first = tensor(40 * MIB, 1)
        torch.cuda.synchronize()
        first.record_stream(reader)
        with torch.cuda.device(reader_device), torch.cuda.stream(reader):
            standin.stall(reader.cuda_stream)
            copy(result, first)
        del first
        with torch.cuda.stream(home):
            tensor(40 * MIB, 2)
        with torch.cuda.device(reader_device):
            self.assertEqual(first_byte(result), 1)

    def test_a_device_that_has_had_no_tensor_can_be_recorded(self):
        """Its name puts it before the cases that use the second device."""
        self.assertEqual(self.context.device(f"{standin.PREFIX}:1").stats().peak_live_bytes, 0)
        with torch.cuda.device(1):
            remote = torch.cuda.Stream()
        tensor(MIB).record_stream(remote)

    def test_a_recorded_stream_is_awaited(self):
        self.check_reuse_waits(torch.cuda.default_stream(), torch.cuda.Stream())

    def test_the_default_stream_can_be_recorded(self):
        self.check_reuse_waits(torch.cuda.Stream(), torch.cuda.default_stream())

    def test_streams_of_another_device_can_be_recorded(self):
        with torch.cuda.device(1):
            remote = [torch.cuda.Stream(), torch.cuda.default_stream()]
        for each in remote:
            self.check_reuse_waits(torch.cuda.default_stream(), each, 1)

    def test_kernels_reach_the_tensors_of_another_device(self):
        here = tensor(MIB, 5)
        torch.cuda.synchronize()
        with torch.cuda.device(1):
            there = tensor(MIB)
            standin.launch_copy(there.data_ptr(), here.data_ptr(), 1)
            self.assertEqual(first_byte(there), 5)


def capture(scratch_size, value=1, pool=None):
    """A graph that passes `value` through scratch memory, and its output."""
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph, pool=pool):
        output = tensor(1)
        copy(output, tensor(scratch_size, value))
    return graph, output


class Graphs(Case):
    def test_a_graph_keeps_its_scratch_until_it_is_gone(self):
        graph, output = capture(8 * MIB)
        later = tensor(8 * MIB, 2)
        graph.replay()
        self.assertEqual((first_byte(output), first_byte(later)), (1, 2))
        del graph, later
        self.assertEqual(first_byte(output), 1)
        del output
        self.check_nothing_stays_live()
        self.assertEqual(first_byte(tensor(56 * MIB, 3)), 3)

    def test_graphs_of_one_pool_share_their_scratch(self):
        first = capture(40 * MIB, 1)
        graphs = [first, capture(38 * MIB, 2, first[0].pool())]
        del first, graphs[0]
        graphs.append(capture(36 * MIB, 3, graphs[0][0].pool()))
        for value, (graph, output) in enumerate(graphs, 2):
            graph.replay()
            self.assertEqual(first_byte(output), value)

    def test_other_graphs_share_nothing_even_in_an_arenas_block(self):
        with self.device.arena():
            graphs = [capture(8 * MIB), capture(8 * MIB)]
        self.assertGreaterEqual(self.live(), len(graphs) * 8 * MIB)


class Choices(Case):
    def test_the_context_is_chosen_once_and_never_closed(self):
        self.assertIs(tonnage.torch.install(), self.context)
        self.assertRaisesRegex(ValueError, "first call", tonnage.torch.install, budget="1GiB")
        self.assertRaisesRegex(tonnage.UnsupportedError, "MemPool", tonnage.torch.MemPool)
        with self.context:
            self.assertRaisesRegex(ValueError, "PyTorch", self.context.close)
        self.assertEqual(first_byte(tensor(MIB, 4)), 4)


main(lambda: [tensor(MIB), *capture(MIB)])
