"""An arena's cached allocations beside the pool's, and its sleep beside plain copies."""

import shutil
from collections.abc import Iterator
from dataclasses import dataclass

from footprint import MODES
from programs import Setup, figures, progress, run
from speed import SYNTHETIC, count_instructions
from tables import Section, Target, number, table

MOST_ALLOCATION_RATIO = 1.1
MOST_COPY_RATIO = 1.5
SLEEP_MIB = 256
MOST_SLEEP_REPEATS = 7
BACKENDS = {
    "emulator": "pool.remap=on",
    "emulator, slabs": "pool.remap=off",
    "CUDA stand-in": "backend=cuda",
    "PoCL": "backend=opencl",
}
LAYOUTS = {"few": "4 buffers", "many": "8,192 buffers", "scattered": "8,192 with gaps"}


@dataclass(frozen=True)
class Sleep:
    """The best nanoseconds of each, as in bench/harness/sleep.h."""

    live_bytes: float
    pause: float
    resume: float
    read: float
    write: float
    reread: float
    rewrite: float


def allocation_target(unit: str, pairs: list[tuple[float, float]]) -> Target:
    """Each pair is the arena's cost and the pool's."""
    worst = max(arena / pool for arena, pool in pairs)
    claim = f"a cached allocation in an arena takes at most {MOST_ALLOCATION_RATIO} x the {unit}"
    return Target(claim, f"{worst:.2f} x", worst <= MOST_ALLOCATION_RATIO)


def cached_path(setup: Setup) -> Section:
    progress("allocations in an arena")
    names = [name for mode in MODES for name in (mode, f"{mode}-arena")]
    samples = [setup.measure("time", workload, *names) for workload in SYNTHETIC]
    costs = {"time": {name: [each[name][0] for each in samples] for name in names}}
    if shutil.which("valgrind"):
        costs["instructions"] = {
            name: [count_instructions(setup, workload, name) for workload in SYNTHETIC]
            for name in names
        }
    blocks = ["An allocation and its free, with the harness's cost."]
    targets = []
    for unit, cost in costs.items():
        rows = (
            [f"{title}, {place}", *map(number, cost[mode + suffix])]
            for mode, title in MODES.items()
            for place, suffix in (("pool", ""), ("arena", "-arena"))
        )
        blocks.append(table(["ns" if unit == "time" else unit, *SYNTHETIC], rows))
        pairs = [p for mode in MODES for p in zip(cost[f"{mode}-arena"], cost[mode], strict=True)]
        targets.append(allocation_target(unit, pairs))
    return Section("Allocations in an arena", blocks, targets)


def measure_sleep(setup: Setup, options: str, mebibytes: int = SLEEP_MIB) -> dict[str, Sleep]:
    repeats = str(min(setup.repeats, MOST_SLEEP_REPEATS))
    words = ["--repeats", repeats, "sleep", options, str(mebibytes)]
    found = figures(run([*setup.on_standin(), setup.harness, *words]))
    return {layout: Sleep(*each) for layout, each in found.items()}


def sleep_targets(backend: str, layouts: dict[str, Sleep]) -> Iterator[Target]:
    for layout, each in layouts.items():
        pause, resume = each.pause / each.read, each.resume / each.write
        yield Target(
            f"{backend}, {LAYOUTS[layout]}: a pause and a resume each take at most "
            f"{MOST_COPY_RATIO} x a plain copy",
            f"{pause:.2f} x and {resume:.2f} x",
            max(pause, resume) <= MOST_COPY_RATIO,
        )


def sleep_row(each: Sleep) -> list[str]:
    halves = ((each.pause, each.read, each.reread), (each.resume, each.write, each.rewrite))
    return [
        cell
        for own, copy, again in halves
        for cell in (
            f"{number(own / 1e6)} ({own / copy:.2f} x)",
            number(copy / 1e6),
            number(again / 1e6),
        )
    ]


def sleep_and_wake(setup: Setup) -> Section:
    rows: list[list[str]] = []
    targets: list[Target] = []
    for backend, options in BACKENDS.items():
        progress(f"sleep on {backend}")
        layouts = measure_sleep(setup, options)
        rows += ([f"{backend}, {LAYOUTS[name]}", *sleep_row(s)] for name, s in layouts.items())
        targets += sleep_targets(backend, layouts)
    note = (
        f"The best milliseconds of all threads' CPU time, for {SLEEP_MIB} MiB of live buffers "
        "whose contents are kept. A "
        '"read" or a "write" is one transfer of as many bytes, with pageable host memory. Like a '
        'pause and a resume, it goes into memory that was just allocated. "Again" is the same '
        "transfer into memory that has been touched."
    )
    header = ["", "pause", "read", "read again", "resume", "write", "write again"]
    return Section("Pausing and resuming", [note, table(header, rows)], targets)
