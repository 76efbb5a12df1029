"""Times an allocation and its free from Python, on OpenCL: python_pairs.py REPEATS.

It takes the rows in turn, and prints each one's best nanoseconds of CPU time.
"""

import sys
import time
from collections.abc import Callable
from functools import partial

import numpy
import pyopencl as cl
import pyopencl.array
import pyopencl.tools

import tonnage.pyopencl

SIZES = [256, 4000, 65536, 1 << 20] * 5000


def allocators() -> dict[str, Callable[[int], object]]:
    queue = cl.CommandQueue(cl.create_some_context(interactive=False))
    pool = pyopencl.tools.MemoryPool(pyopencl.tools.ImmediateAllocator(queue))
    adapter = tonnage.pyopencl.Allocator(queue)
    array = partial(pyopencl.array.empty, queue, dtype=numpy.dtype("uint8"))
    return {
        "pool": pool.allocate,
        "alloc": tonnage.open(backend="opencl").device().stream.alloc,
        "adapter": adapter,
        "pool array": partial(array, allocator=pool),
        "adapter array": partial(array, allocator=adapter),
    }


def time_pair(allocate: Callable[[int], object]) -> float:
    start = time.thread_time_ns()
    for size in SIZES:
        allocate(size)
    return (time.thread_time_ns() - start) / len(SIZES)


def main(repeats: int) -> None:
    rows = allocators()
    samples = [{name: time_pair(each) for name, each in rows.items()} for _ in range(repeats)]
    for name in rows:
        print(name, min(sample[name] for sample in samples), sep="\t")


if __name__ == "__main__":
    main(int(sys.argv[1]))
