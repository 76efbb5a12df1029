"""Objects die in any order: around a close, at exit and after a fork."""

import contextlib
import gc
import random
import tempfile
import unittest
from pathlib import Path

import numpy

import tonnage
from support import Background, Gate, run_python, until


def one_of_each(backend="emu", **options):
    context = tonnage.open(backend=backend, **options)
    device = context.device()
    stream, arena = device.create_stream(), device.arena()
    with arena, device.budget("part") as budget:
        tensor = stream.tensor([1, 2, 3])
    objects = [context, device, stream, arena, budget, tensor, tensor[1:], stream.record()]
    objects += [stream.alloc(8, dedicated=True), stream.from_dlpack(tensor), tensor.__dlpack__()]
    objects.append(tonnage.Plan([100], [device]))
    if backend == "emu":
        objects += [numpy.from_dlpack(tensor), stream.from_dlpack(numpy.ones(3))]
    return objects


USES = {
    tonnage.Context: lambda context: context.report(),
    tonnage.Device: lambda device: device.stats(),
    tonnage.Stream: lambda stream: stream.zeros(1).numpy(),
    tonnage.Arena: lambda arena: arena.resume(),
    tonnage.Budget: lambda budget: budget.stats(),
    tonnage.Tensor: lambda tensor: tensor.numpy(),
    tonnage.Event: lambda event: event.sync(),
    tonnage.Buffer: lambda buffer: buffer.nbytes,
    tonnage.Plan: lambda plan: plan.apply(),
}


def count_refusals(objects):
    """Uses each object that can be used, and says how many refused and how many there are."""
    usable = [each for each in objects if type(each) in USES]
    refused = 0
    for each in usable:
        repr(each)
        try:
            USES[type(each)](each)
        except tonnage.ClosedError:
            refused += 1
    return refused, len(usable)


class Lifetimes(unittest.TestCase):
    def test_objects_are_dropped_and_closed_in_any_order(self):
        gc.freeze()  # so that each collection is quick
        self.addCleanup(gc.unfreeze)
        for seed in range(40):
            chance = random.Random(seed)
            objects = one_of_each("opencl" if seed % 8 == 0 else "emu")
            chance.shuffle(objects)
            has_closed = False
            while objects:
                last = objects.pop()
                if chance.random() < 0.3 and hasattr(last, "close"):
                    has_closed = True
                    last.close()
                del last
                gc.collect()
                refused, _ = count_refusals(objects)
                self.assertTrue(has_closed or not refused, seed)
                if arrays := [each for each in objects if isinstance(each, numpy.ndarray)]:
                    self.assertEqual(arrays[0].tolist(), [1, 2, 3])

    def test_every_object_refuses_after_a_close(self):
        objects = one_of_each()
        objects[0].close()
        refused, usable = count_refusals(objects)
        self.assertEqual(refused, usable)

    def test_a_dropped_context_closes_and_leaks_nothing(self):
        with tempfile.TemporaryDirectory() as folder:
            log, trace = Path(folder, "log"), Path(folder, "trace")
            for closes in (True, False):
                objects = one_of_each(log=log, record=trace)
                if closes:
                    objects[0].close()
                del objects
                gc.collect()
                self.assertEqual(trace.read_text().split()[-1], "end")
                self.assertEqual(log.read_text() if log.exists() else "", "")

    def test_a_close_waits_for_the_calls_of_other_threads(self):
        context = tonnage.open("backend=emu")
        stream = context.device().stream
        tensor, gate = stream.tensor([7]), Gate(stream)
        reader = Background(tensor.numpy)
        reader.join(0.1)
        Background(lambda: (until(lambda: context.closed), gate.open()))
        context.close()
        with contextlib.suppress(tonnage.ClosedError):  # if it had not begun
            self.assertEqual(reader.result()[0], 7)

    def test_the_exit_is_clean_with_objects_and_threads_left(self):
        for backend in ("emu", "opencl"):
            printed = run_python(f"""
                import atexit
                from test_lifetimes import one_of_each
                objects = one_of_each("{backend}")
                objects.append(objects)
                sys.left = one_of_each("{backend}")
                stream = tonnage.open(backend="{backend}").device().stream

                def churn():
                    while True:
                        stream.alloc(8)
                        stream.sync()

                threads = [Background(churn) for _ in range(2)]
                atexit.register(lambda: print(objects[5].numpy()))
            """)
            self.assertEqual(printed, "[1 2 3]\n")

    def test_a_forked_child_gets_errors_and_leaves_the_parent_alone(self):
        for backend in ("emu", "opencl"):
            printed = run_python(f"""
                import warnings
                from test_lifetimes import count_refusals, one_of_each
                warnings.simplefilter("ignore", DeprecationWarning)  # of threads and fork
                objects = one_of_each("{backend}")
                held = objects[1].create_stream()
                gate, waiter = Gate(held), Background(held.sync)
                if os.fork() == 0:
                    refused, usable = count_refusals(objects)
                    objects[3].close(), objects[2].close(), objects[0].close()
                    with tonnage.open("backend=emu") as own:
                        print(usable - refused, own.device().stream.tensor([9]).numpy())
                    sys.exit()
                status = os.wait()[1]
                gate.open()
                print(status, objects[5].numpy())
            """)
            self.assertEqual(printed, "0 [9]\n0 [1 2 3]\n")

    def test_the_default_context_is_shared_and_stays_open(self):
        printed = run_python(
            """
            with tonnage.default_context() as context:
                tensor = context.device().stream.tensor([1])
            print(context is tonnage.default_context(), tensor.numpy())
            """,
            TONNAGE_BACKEND="emu",
        )
        self.assertEqual(printed, "True [1]\n")
