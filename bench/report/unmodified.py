"""Programs from Debian, alone and under tonnage run."""

import resource
import time
from collections.abc import Sequence
from statistics import median

from programs import Setup, progress, run
from tables import Section, Target, number, table

MOST_COST = 1.03
# Each operation creates a buffer for its result.
ARRAYS = """
import numpy, pyopencl as cl, pyopencl.array as array
queue = cl.CommandQueue(cl.create_some_context(interactive=False))
x = array.to_device(queue, numpy.ones(4096, "float32"))
for _ in range(2000):
    (x + x * x).get()
"""
PROGRAMS = {
    "clpeak": ["clpeak", "--transfer-bandwidth", "--kernel-latency"],
    "CLBlast's test of AXPY": ["clblast_test_xaxpy"],
    "pyopencl": ["/usr/bin/python3", "-c", ARRAYS],
}


def processor_seconds() -> float:
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime


def timed(command: Sequence[str]) -> tuple[float, float]:
    """The wall time and the processor time. clpeak sizes its work by the device's memory."""
    wall, processor = time.perf_counter(), processor_seconds()
    run(["env", "POCL_MEMORY_LIMIT=1", *command])
    return time.perf_counter() - wall, processor_seconds() - processor


def under_the_layer(setup: Setup) -> Section:
    prefix = [str(setup.build / "bin" / "tonnage"), "run", "-o", "budget=90%", "--"]
    rows, targets = [], []
    for name, command in PROGRAMS.items():
        progress(f"{name} under tonnage run")
        timed(command)  # fills the driver's cache of kernels
        pairs = []
        for turn in range(setup.repeats):
            order = (True, False) if turn % 2 else (False, True)
            times = {ours: timed([*prefix, *command] if ours else command) for ours in order}
            pairs.append((times[False], times[True]))
        wall, processor = (median(ours[i] / alone[i] for alone, ours in pairs) for i in (0, 1))
        seconds = median(alone[0] for alone, _ in pairs)
        rows.append([name, number(seconds), f"{wall:.3f} x", f"{processor:.3f} x"])
        claim = f"tonnage run slows {name} by at most {MOST_COST - 1:.0%}"
        targets.append(Target(claim, f"{wall - 1:+.1%}", wall <= MOST_COST))
    note = "Whole processes, with a budget. Each ratio is the median over pairs of runs."
    header = ["program", "alone, s", "wall time", "processor time"]
    return Section("Unmodified programs", [note, table(header, rows)], targets)
