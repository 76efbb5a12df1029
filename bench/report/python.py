"""What an allocation and its free cost from Python, beside pyopencl's pool."""

from pathlib import Path

from programs import Setup, figures, progress, run
from tables import Section, Target, number, table

SCRIPT = Path(__file__).resolve().parents[1] / "python_pairs.py"
# Each row of the script, its name here, and the row that it is compared with.
ROWS = {
    "pool": ("pyopencl's `MemoryPool.allocate`", "pool"),
    "alloc": ("`Stream.alloc`", "pool"),
    "adapter": ("`tonnage.pyopencl.Allocator`", "pool"),
    "pool array": ("`pyopencl.array.empty`, from its pool", "pool array"),
    "adapter array": ("`pyopencl.array.empty`, from tonnage", "pool array"),
}
MOST_RATIO = 1.5


def beside_pyopencl(setup: Setup) -> Section:
    progress("Python")
    python = ["env", f"PYTHONPATH={setup.build / 'python'}", f"{setup.build}/package/bin/python"]
    times = figures(run([*python, "-B", SCRIPT, str(setup.repeats)]))
    ratios = {row: times[row][0] / times[peer][0] for row, (_, peer) in ROWS.items()}
    claim = f"from Python, a pair costs at most {MOST_RATIO} x one from pyopencl's pool"
    rows = (
        [name, number(times[row][0]), f"{ratios[row]:.2f} x"] for row, (name, _) in ROWS.items()
    )
    blocks = [
        "Best nanoseconds of CPU time for an allocation and its free, on OpenCL.",
        table(["", "ns", "of pyopencl's"], rows),
    ]
    target = Target(claim, f"{ratios['alloc']:.2f} x", ratios["alloc"] <= MOST_RATIO)
    return Section("Python", blocks, [target])
