"""The memory that each trace needs, and the driver calls that it costs."""

from dataclasses import dataclass
from pathlib import Path

from programs import MeasurementError, Setup, progress
from tables import Section, Target, mebibytes, number, table

MODES = {"remapping": True, "slabs": False}
TARGET_PERCENT = {"remapping": 102, "slabs": 110}
TIGHT_PERCENTS = (105, 125)


def budget(live_bytes: int, percent: int) -> tuple[str, str]:
    return "-o", f"budget={live_bytes * percent // 100}"


def peak_live(setup: Setup, trace: Path) -> int:
    return int(setup.replay(trace, True)["peak_live_bytes"])


@dataclass(frozen=True)
class Footprint:
    smallest: float
    completes: bool
    unlimited: float

    def cells(self) -> list[str]:
        completes = "yes" if self.completes else "**no**"
        return [f"{self.smallest:.3f}", completes, f"{self.unlimited:.3f}"]


def measure_footprint(setup: Setup, trace: Path, mode: str) -> Footprint:
    free = setup.replay(trace, MODES[mode])
    if not free["fits"]:
        raise MeasurementError(f"{trace} does not fit with no budget: {free['refusal']}")
    live = free["peak_live_bytes"]
    # Completing is not monotonic in the budget, so the target's own budget is tried too.
    at_target = setup.replay(trace, MODES[mode], *budget(live, TARGET_PERCENT[mode]))
    smallest = setup.replay(trace, MODES[mode], "--fit")["smallest_budget_bytes"]
    return Footprint(smallest / live, at_target["fits"], free["peak_reserved_bytes"] / live)


def footprint_target(mode: str, found: dict[str, Footprint]) -> Target:
    failed = [name for name, each in found.items() if not each.completes]
    worst = max(found, key=lambda name: found[name].smallest)
    figure = f"{len(found) - len(failed)} of {len(found)}"
    figure += f" (not {', '.join(failed)})" if failed else ""
    figure += f"; the most needed is {found[worst].smallest:.3f} x ({worst})"
    claim = f"every trace completes in {TARGET_PERCENT[mode] / 100:.2f} x peak live, with {mode}"
    return Target(claim, figure, not failed)


def footprint(setup: Setup) -> Section:
    found: dict[str, dict[str, Footprint]] = {mode: {} for mode in MODES}
    rows = []
    for trace in setup.traces:
        progress(f"memory on {trace.stem}")
        rows.append([trace.stem, mebibytes(peak_live(setup, trace))])
        for mode in MODES:
            found[mode][trace.stem] = measure_footprint(setup, trace, mode)
            rows[-1] += found[mode][trace.stem].cells()
    header = ["trace", "peak live"]
    for mode, percent in TARGET_PERCENT.items():
        header += [f"{mode}: smallest budget", f"fits {percent / 100:.2f} x", "no budget"]
    note = 'Budgets are over peak live bytes, as is the peak reserved under "no budget".'
    targets = [footprint_target(mode, found[mode]) for mode in MODES]
    return Section("Memory", [note, table(header, rows)], targets)


@dataclass(frozen=True)
class Traffic:
    """Per 1,000 allocations of a second pass."""

    calls: float
    pages: float


def second_pass(setup: Setup, trace: Path, remap: bool, *flags: str) -> Traffic | None:
    one = setup.replay(trace, remap, *flags)
    two = setup.replay(trace, remap, "--passes", "2", *flags)
    if not (one["fits"] and two["fits"]):
        return None
    scale = 1000 / one["allocations"]
    # A difference, so that it also holds the frees of what the first pass left live.
    calls, pages = (two[key] - one[key] for key in ("driver_calls", "pages_mapped"))
    return Traffic(calls * scale, pages * scale)


def traffic_cell(traffic: Traffic | None, remap: bool) -> str:
    if traffic is None:
        return "does not fit"
    return f"{number(traffic.calls)} ({number(traffic.pages)})" if remap else number(traffic.calls)


def traffic_target(mode: str, found: dict[str, Traffic | None]) -> Target:
    calls = {name: each.calls if each else float("inf") for name, each in found.items()}
    worst = max(calls, key=calls.__getitem__)
    claim = f"under 1 driver call per 1,000 allocations on a second pass, with {mode}"
    figure = f"at most {number(calls[worst])} ({worst})" if calls[worst] else "0 on every trace"
    return Target(claim, figure, calls[worst] < 1)


def driver_calls(setup: Setup) -> Section:
    unlimited: dict[str, dict[str, Traffic | None]] = {mode: {} for mode in MODES}
    rows = []
    for trace in setup.traces:
        progress(f"driver calls on {trace.stem}")
        live = peak_live(setup, trace)
        rows.append([trace.stem])
        for mode, remap in MODES.items():
            free = unlimited[mode][trace.stem] = second_pass(setup, trace, remap)
            tight = [second_pass(setup, trace, remap, *budget(live, p)) for p in TIGHT_PERCENTS]
            rows[-1] += [traffic_cell(each, remap) for each in (free, *tight)]
    header = ["trace"]
    for mode in MODES:
        header += [f"{mode}: no budget", *(f"{p / 100:.2f} x" for p in TIGHT_PERCENTS)]
    note = "Calls per 1,000 allocations on a second pass, and in brackets the pages mapped."
    targets = [traffic_target(mode, unlimited[mode]) for mode in MODES]
    return Section("Driver calls", [note, table(header, rows)], targets)
