"""Waits release the GIL, and Ctrl-C ends them."""

import signal

import numpy

import tonnage
from support import MIB, Background, Gate, OnDevice, press_ctrl_c_in, run_python, until


class Waiting(OnDevice):
    def assert_interrupted(self, function_name, function, *arguments, **keywords):
        presser = press_ctrl_c_in(function_name)
        with self.assertRaises(KeyboardInterrupt):
            function(*arguments, **keywords)
        presser.result()

    def test_ctrl_c_ends_each_wait_for_work(self):
        with self.device.arena() as arena:
            tensor = self.stream.tensor([1, 2])
        other = self.stream.tensor([3])
        with Gate(self.stream):
            event = self.stream.record()
            self.assert_interrupted("sync", self.stream.sync)
            self.assert_interrupted("sync", event.sync)
            self.assert_interrupted("elapsed_ms", event.elapsed_ms, event)
            self.assert_interrupted("numpy", other.numpy)
            self.assert_interrupted("export_dlpack", numpy.from_dlpack, other)
            self.assert_interrupted("write", self.stream.write, other, 4)
            self.assert_interrupted("pause", arena.pause)
        until(lambda: arena.stats().state == "paused")
        arena.resume()
        self.assertEqual(tensor.numpy().tolist(), [1, 2])
        del other
        until(lambda: self.live() == tensor.nbytes)  # the export that nobody got has ended

    def test_ctrl_c_ends_a_close(self):
        with Gate(self.stream):
            self.assert_interrupted("close", self.context.close)
            self.assertTrue(self.context.closed)

    def test_an_arenas_close_waits_for_a_pause_as_other_waits_do(self):
        with self.device.arena() as arena:
            tensor = self.stream.zeros(1)
        with Gate(self.stream):
            self.stream.fill(tensor, 1)
            self.assert_interrupted("pause", arena.pause)
            self.assert_interrupted("close", arena.close)
        self.assertTrue(arena.closed)

    def test_other_threads_run_while_one_waits(self):
        gate = Gate(self.stream)
        waiter = Background(self.stream.sync)
        waiter.join(0.05)
        self.assertTrue(waiter.is_alive())
        gate.open()
        waiter.result()


class WaitingOnOpenCL(Waiting):
    options = "backend=opencl"


class Dropping(OnDevice):
    def test_other_threads_run_while_the_last_export_of_an_import_ends(self):
        host = numpy.zeros(1)
        tensor = self.stream.from_dlpack(host)
        exports, gate = [numpy.from_dlpack(tensor)], Gate(self.stream)
        self.stream.fill(tensor, 1)
        del tensor
        dropper = Background(exports.clear)
        until(lambda: not exports)
        gate.open()
        dropper.result()
        self.assertEqual(host[0], 1)


class WaitingForRoom(OnDevice):
    def setUp(self):
        super().setUp()
        self.full = self.stream.alloc("60MiB")

    def waiting_count(self):
        return self.device.stats().waiting_count

    def wait_forever(self):
        return self.stream.alloc("8MiB", timeout=None)

    def test_a_timeout_expires(self):
        self.assertRaises(tonnage.TimeoutError, self.stream.alloc, "8MiB", timeout=0.01)

    def test_another_thread_can_make_room(self):
        Background(lambda: (until(self.waiting_count), self.full.free()))
        self.assertEqual(self.wait_forever().nbytes, 8 * MIB)

    def test_ctrl_c_takes_the_request_out_of_the_queue(self):
        press_ctrl_c_in("wait_forever")
        self.assertRaises(KeyboardInterrupt, self.wait_forever)
        until(lambda: not self.waiting_count())
        self.full.free()
        self.assertEqual(self.live(), 0)

    def test_room_that_comes_just_after_ctrl_c_is_not_lost(self):
        press_ctrl_c_in("wait_forever")
        self.assertRaises(KeyboardInterrupt, self.wait_forever)
        self.full.free()
        until(lambda: not self.waiting_count() and not self.live())

    def test_ctrl_c_leaves_a_resuming_arena_paused(self):
        self.full.free()
        with self.device.arena() as arena:
            _kept = self.stream.alloc("8MiB")
        arena.pause()
        with self.stream.alloc("60MiB"):
            press_ctrl_c_in("resume")
            self.assertRaises(KeyboardInterrupt, arena.resume, timeout=None)
            until(lambda: not self.waiting_count())
        self.assertEqual(arena.stats().state, "paused")

    def test_a_close_ends_the_waits_of_other_threads(self):
        waiters = [Background(self.wait_forever) for _ in range(3)]
        until(lambda: self.waiting_count() == 3)
        self.context.close()
        for waiter in waiters:
            self.assertRaises(tonnage.ClosedError, waiter.result)


class Exiting(OnDevice):
    def test_one_ctrl_c_ends_a_program_that_never_closes_its_context(self):
        printed = run_python(
            """
            sys.excepthook = lambda *details: print("interrupted")
            stream = tonnage.open(backend="emu").device().stream
            kept = stream.from_dlpack(numpy.ones(1)), Gate(stream)
            stream.fill(kept[0], 2)
            raise KeyboardInterrupt
        """,
            status=-signal.SIGINT,
        )
        self.assertEqual(printed, "interrupted\n")

    def test_one_ctrl_c_ends_a_program_whose_work_never_ends(self):
        for backend in ("emu", "opencl"):
            printed = run_python(f"""
                try:
                    with tonnage.open(backend="{backend}") as context:
                        stream = context.device().stream
                        kept = stream.zeros(4), Gate(stream), press_ctrl_c_in("sync")
                        stream.sync()
                except KeyboardInterrupt:
                    print("interrupted")
            """)
            self.assertEqual(printed, "interrupted\n")
