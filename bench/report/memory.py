"""The budget that each trace needs, and the driver calls that a tight one costs."""

from dataclasses import dataclass
from pathlib import Path

from programs import MeasurementError, Setup, progress, side_by_side
from tables import Section, Target, mebibytes, number, table, tally

MODES = {"remapping": True, "slabs": False}
TARGET_PERCENT = {"remapping": 102, "slabs": 110}
# The steps are finest where a failure is most likely.
SWEPT_PERCENTS = (*range(111, 130), *range(130, 200, 5), *range(200, 301, 25))
TIGHT_PERCENTS = (105, 125)
COUNTED = ("allocations", "driver_calls", "pages_mapped")


def budget(live_bytes: int, percent: int) -> tuple[str, str]:
    return "-o", f"budget={live_bytes * percent // 100}"


def peak_live(setup: Setup, trace: Path) -> int:
    return int(setup.replay(trace, True)["peak_live_bytes"])


def times(percent: int) -> str:
    return f"{percent / 100:.2f} x"


@dataclass(frozen=True)
class Need:
    smallest: float
    completes: bool  # in the target's budget
    larger_failures: list[int]

    def cells(self) -> list[str]:
        failures = ", ".join(map(times, self.larger_failures))
        completes = "yes" if self.completes else "**no**"
        return [f"{self.smallest:.3f}", completes, f"**{failures}**" if failures else "none"]


def measure_need(setup: Setup, trace: Path, mode: str) -> Need:
    live = peak_live(setup, trace)
    smallest = setup.replay(trace, MODES[mode], "--fit")
    if not smallest["fits"]:
        raise MeasurementError(f"{trace} does not fit with no budget: {smallest['refusal']}")

    # A trace may fail in a larger budget than one that it fits, so each budget is tried.
    def fits(percent: int) -> bool:
        return bool(setup.replay(trace, MODES[mode], *budget(live, percent))["fits"])

    failures = [percent for percent in SWEPT_PERCENTS if not fits(percent)]
    return Need(smallest["smallest_budget_bytes"] / live, fits(TARGET_PERCENT[mode]), failures)


def need_targets(mode: str, needs: dict[str, Need]) -> list[Target]:
    failed = [name for name, each in needs.items() if not each.completes]
    worst = max(needs, key=lambda name: needs[name].smallest)
    erratic = [name for name, each in needs.items() if each.larger_failures]
    return [
        Target(
            f"every trace completes in {times(TARGET_PERCENT[mode])} peak live, with {mode}",
            f"{tally(len(needs), failed)}; "
            f"the most needed is {needs[worst].smallest:.3f} x ({worst})",
            not failed,
        ),
        Target(
            f"every trace completes in any budget above 1.10 x, with {mode}",
            f"{tally(len(needs), erratic)}, in {len(SWEPT_PERCENTS)} budgets each",
            not erratic,
        ),
    ]


def in_a_budget(setup: Setup) -> Section:
    progress("memory in a budget")
    with side_by_side() as pool:
        jobs = {
            mode: {t.stem: pool.submit(measure_need, setup, t, mode) for t in setup.traces}
            for mode in MODES
        }
    needs = {mode: {n: job.result() for n, job in each.items()} for mode, each in jobs.items()}
    rows = (
        [
            trace.stem,
            mebibytes(peak_live(setup, trace)),
            *(cell for mode in MODES for cell in needs[mode][trace.stem].cells()),
        ]
        for trace in setup.traces
    )
    header = ["trace", "peak live"]
    for mode, percent in TARGET_PERCENT.items():
        header += [f"{mode}: smallest budget", f"fits {times(percent)}", "larger ones that fail"]
    note = (
        "Budgets over peak live bytes; the smallest is from `tonnage replay --fit`. "
        f"{len(SWEPT_PERCENTS)} larger ones are tried, from {times(SWEPT_PERCENTS[0])} to "
        f"{times(SWEPT_PERCENTS[-1])}."
    )
    targets = [target for mode in MODES for target in need_targets(mode, needs[mode])]
    return Section("Memory in a budget", [note, table(header, rows)], targets)


def third_pass(setup: Setup, trace: Path, remap: bool, flags: tuple[str, str]) -> str:
    two, three = (setup.replay(trace, remap, "--passes", count, *flags) for count in "23")
    if not (two["fits"] and three["fits"]):
        return "does not fit"
    # A difference, so that it also holds the frees of what the second pass left live.
    allocations, *counts = (three[key] - two[key] for key in COUNTED)
    calls, pages = (number(1000 * count / allocations) for count in counts)
    return f"{calls} ({pages})" if remap else calls


def driver_calls(setup: Setup) -> Section:
    progress("driver calls in a budget")
    rows = []
    for trace in setup.traces:
        live = peak_live(setup, trace)
        budgets = [budget(live, percent) for percent in TIGHT_PERCENTS]
        cells = [third_pass(setup, trace, remap, b) for remap in MODES.values() for b in budgets]
        rows.append([trace.stem, *cells])
    header = ["trace", *(f"{mode}: {times(p)}" for mode in MODES for p in TIGHT_PERCENTS)]
    note = "Calls per 1,000 allocations on a third pass, and in brackets the pages mapped."
    return Section("Driver calls in a budget", [note, table(header, rows)], [])
