"""Kernels from source, beside plain OpenCL."""

from programs import Setup, figures, progress, run
from tables import Section, Target, number, table

MOST_COST = 1.2
LEAST_SHARE = 0.97
TRIAD_BYTES = 3 * 4 * 2**24


def beside_opencl(setup: Setup) -> Section:
    progress("kernels from source")
    times = figures(run([setup.build / "bin" / "tonnage-bench-kernels", str(setup.repeats)]))
    rows, targets = [], []
    for name, what in (("queued", "a queued launch"), ("synced", "a launch and a sync")):
        plain, ours = times[name]
        rows.append([f"{what}, µs", number(plain / 1000), number(ours / 1000)])
        claim = f"{what} costs at most {MOST_COST} x plain OpenCL's"
        targets.append(Target(claim, f"{number(ours / plain)} x", ours <= MOST_COST * plain))
    plain, ours = (TRIAD_BYTES / time for time in times["triad"])
    rows.append(["triad, GB/s", number(plain), number(ours)])
    claim = f"triad reaches {LEAST_SHARE:.0%} of plain OpenCL's bandwidth"
    targets.append(Target(claim, f"{ours / plain:.0%}", ours >= LEAST_SHARE * plain))
    note = "Medians of pairs. Launches have 64 work-items; the triad has three arrays of 64 MiB."
    return Section("Kernels", [note, table(["", "plain OpenCL", "tonn_run"], rows)], targets)
