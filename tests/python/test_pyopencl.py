"""pyopencl's arrays in tonnage's pool, on a real driver."""

import unittest

import numpy
import pyopencl as cl
import pyopencl.array as cla
from numpy.testing import assert_array_equal

import tonnage
import tonnage.pyopencl
from support import MIB, Gate

HOST = numpy.arange(1000, dtype="float32")


class Arrays(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.cl_context = cl.create_some_context(interactive=False)

    def setUp(self):
        self.queue = cl.CommandQueue(self.cl_context)
        self.allocator = tonnage.pyopencl.Allocator(self.queue, budget="8MiB")
        self.addCleanup(self.allocator.context.close)
        self.device = self.allocator.device

    def array(self, host=HOST):
        return cla.to_device(self.queue, host, allocator=self.allocator)

    def test_arrays_and_their_results_come_from_the_pool(self):
        x = self.array()
        y = x + x
        self.assertEqual(self.device.stats().live_bytes, 8000)
        assert_array_equal((y[500:] + x[:500]).get(), 2 * HOST[500:] + HOST[:500])
        del x, y
        self.assertEqual(self.device.stats().live_bytes, 0)
        self.assertIsNone(self.allocator(0))

    def test_memory_is_reused_in_the_order_of_the_queue(self):
        x = self.array()
        x + x  # compiles
        with Gate(self.allocator.stream):
            for _ in range(20):
                x = x + x
            self.assertLessEqual(self.device.stats().peak_live_bytes, 8000)
        assert_array_equal(x.get(), HOST * 2**20)

    def test_a_full_budget_raises_pyopencls_own_error(self):
        with self.device.budget("small", "1MiB"), self.assertRaises(cl.MemoryError) as caught:
            self.allocator(2 * MIB)
        self.assertEqual(caught.exception.code, cl.status_code.MEM_OBJECT_ALLOCATION_FAILURE)
        self.assertIn('"small"', str(caught.exception))
        self.assertRaises(cl.MemoryError, self.allocator, 9 * MIB)

    def test_garbage_is_collected_before_a_refusal(self):
        cycle = [self.allocator(6 * MIB)]
        cycle.append(cycle)
        del cycle
        self.assertEqual(self.allocator(6 * MIB).size, 6 * MIB)

    def test_a_released_buffer_goes_back_at_once(self):
        x = self.array()
        x.data.release()
        self.assertEqual(self.device.stats().live_bytes, 0)

    def test_queues_can_share_a_budget(self):
        queue = cl.CommandQueue(self.cl_context)
        second = tonnage.pyopencl.Allocator(queue, context=self.allocator.context)
        _kept = self.allocator(6 * MIB)
        self.assertRaises(cl.MemoryError, second, 6 * MIB)

    def test_a_movable_array_sleeps_and_wakes(self):
        with self.device.arena() as arena:
            x = tonnage.pyopencl.movable(self.array())
            y = (x + x)[10:]
        arena.pause()
        self.assertEqual(self.device.stats().reserved_bytes, 0)
        self.assertRaises(tonnage.PausedError, x.get)
        arena.resume()
        assert_array_equal((y + x[10:]).get(), 3 * HOST[10:])

    def test_an_arena_refuses_to_move_a_plain_array(self):
        with self.device.arena() as arena:
            x = self.array()
        self.assertRaises(tonnage.UnsupportedError, arena.pause)
        self.assertRaises(tonnage.UnsupportedError, arena.offer)
        assert_array_equal(x.get(), HOST)
        del x
        arena.pause()

    def test_an_array_outlives_the_context(self):
        x = self.array()
        self.allocator.context.close()
        assert_array_equal(x.get(), HOST)

    def test_what_it_cannot_serve_is_refused_at_once(self):
        unordered = cl.command_queue_properties.OUT_OF_ORDER_EXEC_MODE_ENABLE
        with self.assertRaisesRegex(tonnage.Error, "order"):
            tonnage.pyopencl.Allocator(cl.CommandQueue(self.cl_context, properties=unordered))
        with self.assertRaisesRegex(tonnage.UnavailableError, "leaves it out"):
            tonnage.pyopencl.Allocator(self.queue, backend="emu")
