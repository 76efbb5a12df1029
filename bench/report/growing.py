"""The serving workloads, with a growing buffer for each cache."""

from collections.abc import Iterator

from footprint import Footprint, measure
from programs import Setup, progress
from serving import SEEDS, SERVERS, WORKS, Work, busiest, call_cell
from tables import Section, Target, mebibytes, table

MOST_RATIO = 1.15
PAGE_BYTES = 2 << 20
AHEAD = Work(
    "ahead",
    "streams synced every 64 steps",
    "Each step queues work on every stream, and none of it runs until they are all synced.",
)
METHOD = (
    "The servers of the section on serving, with no option set. Each cache is one growing buffer, "
    f"and scratch memory and results are ordinary ones. Each figure is the worst of {len(SEEDS)} "
    'seeds. "Held" is the peak reserved bytes, less a page for each growing buffer at their most, '
    'over the peak live bytes. "With pending" counts the frees behind queued work as live. "Calls" '
    "are driver calls for memory + those for events, per 1,000 allocations and resizes."
)


def held(run: Footprint, live_bytes: float) -> float:
    return (run.reserved_bytes - run.growing_buffers * PAGE_BYTES) / live_bytes


def most_held(runs: list[Footprint]) -> tuple[float, float]:
    """Over the live bytes, and over those with the pending frees."""
    return (
        max(held(run, run.live_bytes) for run in runs),
        max(held(run, run.in_use_bytes) for run in runs),
    )


def targets(work: Work, runs: list[Footprint]) -> Iterator[Target]:
    scope = f"growing buffers on {work.title}"
    copied = sum(run.copied_bytes for run in runs)
    yield Target(f"{scope} copy nothing", f"{copied:,.0f} bytes", copied == 0)
    ratio, with_pending = most_held(runs)
    yield Target(
        f"{scope} hold at most {MOST_RATIO} x the live bytes, plus a page each",
        f"{ratio:.2f} x; {with_pending:.2f} x with pending frees as live",
        ratio <= MOST_RATIO,
    )


def in_place(setup: Setup) -> Section:
    rows: list[list[str]] = []
    found: list[Target] = []
    for work in (*WORKS, AHEAD):
        progress(f"growing buffers on {work.title}")
        # One at a time: a pool does not wait long for its thread to give memory back, so it holds
        # more if that thread gets no processor.
        runs = {
            title: [measure(setup, f"growing:{name}:{work.name}:{n}", "tonnage", 1) for n in SEEDS]
            for name, title in SERVERS.items()
        }
        rows += (
            [
                f"{work.title}: {title}",
                mebibytes(each[0].live_bytes),
                *(f"{ratio:.2f}" for ratio in most_held(each)),
                call_cell(busiest(each)),
            ]
            for title, each in runs.items()
        )
        found += targets(work, [run for each in runs.values() for run in each])
    header = ["", "peak live", "held", "with pending", "calls"]
    return Section("Serving with growing buffers", [METHOD, table(header, rows)], found)
