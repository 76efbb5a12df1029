"""Buffers, streams and events."""

import array

import numpy

import tonnage
from support import MIB, Gate, OnDevice


class Buffers(OnDevice):
    def test_a_buffer_is_freed_when_collected_or_asked(self):
        buffer = self.stream.alloc(1000, label="é")
        self.assertEqual((self.live(), buffer.nbytes, buffer.label), (1000, 1000, "é"))
        self.assertIs(buffer.stream, self.stream)
        del buffer
        self.assertEqual(self.live(), 0)
        with self.stream.alloc("1KiB") as buffer:
            self.assertEqual(self.live(), 1024)
        self.assertEqual(self.live(), 0)
        buffer.free()
        self.assertRaisesRegex(tonnage.ClosedError, "freed", self.stream.read, buffer)

    def test_sizes_are_integers_or_text(self):
        self.assertEqual(self.stream.alloc(numpy.int64(7)).nbytes, 7)
        self.assertEqual(self.stream.alloc(0).nbytes, 0)
        for size in (-1, 1 << 64, "a lot", "1\0"):
            self.assertRaises(tonnage.InvalidArgumentError, self.stream.alloc, size)
        for size in (1.5, None, b"1"):
            self.assertRaises(TypeError, self.stream.alloc, size)
        for timeout in (-1, float("nan")):
            self.assertRaises(ValueError, self.stream.alloc, 1, timeout=timeout)

    def test_bytes_are_written_filled_copied_and_read(self):
        one, other = self.stream.alloc(8), self.stream.alloc(8)
        self.stream.fill(one, b"ab")
        self.stream.write(one, array.array("B", b"XY"), offset=1)
        self.stream.fill(other, ord("."))
        self.stream.copy(other, one, target_offset=2, source_offset=1, size=4)
        self.assertEqual(self.stream.read(other), b"..XYba..")
        self.assertEqual(self.stream.read(other, 3, 2), b"Yb")

    def test_a_range_past_the_end_is_refused(self):
        buffer = self.stream.alloc(8)
        self.assertRaises(ValueError, self.stream.write, buffer, bytes(9))
        self.assertRaises(ValueError, self.stream.read, buffer, 9)
        self.assertRaises(ValueError, self.stream.read, buffer, 0, 1 << 50)
        self.assertRaises(ValueError, self.stream.copy, buffer, self.stream.alloc(9))

    def test_a_growing_buffer_keeps_its_contents(self):
        buffer = self.stream.alloc(4, max_size="8MiB", may_move=True)
        self.stream.write(buffer, b"kept")
        buffer.resize("3MiB")
        self.assertEqual((self.live(), self.stream.read(buffer, 0, 4)), (3 * MIB, b"kept"))

    def test_objects_of_two_contexts_do_not_mix(self):
        with tonnage.open("backend=emu") as other:
            foreign = other.device().stream
            self.assertRaisesRegex(ValueError, "contexts", foreign.read, self.stream.alloc(1))
            self.assertRaisesRegex(ValueError, "contexts", foreign.wait, self.stream)
            self.assertRaisesRegex(ValueError, "contexts", foreign.wait, self.stream.record())
            self.assertRaises(ValueError, self.stream.set_arena, other.device().arena())


class BuffersOnOpenCL(Buffers):
    options = "backend=opencl"


class Streams(OnDevice):
    def test_an_event_is_done_when_the_work_before_it_is(self):
        start = self.stream.record()
        with Gate(self.stream):
            end = self.stream.record()
            self.assertFalse(end.done)
        end.sync()
        self.assertTrue(end.done)
        self.assertGreaterEqual(start.elapsed_ms(end), 0)

    def test_another_stream_must_wait(self):
        tensor = self.stream.zeros(4)
        with self.device.create_stream() as other:
            self.assertRaises(tonnage.RaceError, other.fill, tensor, 1)
            other.wait(self.stream.record())
            other.fill(tensor, 2)
            self.stream.wait(other)
        self.assertEqual(tensor.numpy().tolist(), [2] * 4)
        self.assertRaisesRegex(tonnage.ClosedError, "stream", other.sync)

    def test_a_tensor_outlives_its_stream(self):
        with self.device.create_stream() as stream:
            tensor = stream.empty(4)
            stream.fill(tensor, 3)
            unread = stream.zeros(4)
        self.assertEqual(tensor.numpy().tolist(), [3] * 4)
        unread.buffer.free()
        self.assertEqual(self.live(), 16)

    def test_the_default_stream_stays_open(self):
        with self.stream:
            self.assertRaises(ValueError, self.stream.close)
        self.stream.sync()

    def test_a_lent_stream_shares_the_native_one(self):
        with self.device.lend_stream(self.stream.native, steady=True) as lent:
            self.assertEqual(lent.native, self.stream.native)
            self.assertEqual(lent.tensor([5]).numpy()[0], 5)
