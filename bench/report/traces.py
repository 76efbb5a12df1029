"""Each trace on its own streams, with no option set, beside RMM."""

from collections.abc import Iterator
from statistics import geometric_mean

from footprint import MODES, Footprint, columns, measure
from programs import Setup, progress
from speed import RMM_FACTOR_ON_TRACES
from tables import Section, Target, mebibytes, number, table, tally

# A ratio to the peak live bytes, and bytes on top of that.
MOST_RESERVED = {"tonnage": (1.35, 128 << 20), "tonnage-slabs": (1.6, 0)}
# This trace is a packing puzzle, not a real workload.
EXEMPT = "minimalloc"


def targets(allocator: str, third: dict[str, Footprint]) -> Iterator[Target]:
    held = {name: each for name, each in third.items() if not name.startswith(EXEMPT)}
    if not held:
        return
    scope = f"on every trace{f' but {EXEMPT}' if len(held) < len(third) else ''}"
    scope += f", with {MODES[allocator]}"
    ratio, slack = MOST_RESERVED[allocator]
    bound = f"{ratio} x peak live" + (f" + {mebibytes(slack)}" if slack else "")
    over = [n for n, each in held.items() if each.reserved_bytes > ratio * each.live_bytes + slack]
    worst = max(held, key=lambda name: held[name].ratio)
    figure = f"{tally(len(held), over)}; the most is {held[worst].ratio:.3f} x ({worst})"
    yield Target(f"no budget: peak reserved is at most {bound} {scope}", figure, not over)
    calling = [f"{name}, {each.calls:,.0f} calls" for name, each in held.items() if each.calls]
    claim = f"no budget: no driver call on a third pass {scope}"
    yield Target(claim, tally(len(held), calling), not calling)


def speed_target(times: dict[str, dict[str, float]]) -> Target:
    claim = f"no budget: {RMM_FACTOR_ON_TRACES} x as fast as RMM on traces, each on its own streams"
    if not all("rmm" in each for each in times.values()):
        return Target(claim, "RMM is absent", None)
    leads = {name: each["rmm"] / each["tonnage"] for name, each in times.items()}
    mean, least = geometric_mean(leads.values()), min(leads, key=leads.__getitem__)
    figure = f"{number(mean)} x, the geometric mean of {len(leads)}; "
    figure += f"the least is {number(leads[least])} x ({least})"
    return Target(claim, figure, mean >= RMM_FACTOR_ON_TRACES)


def with_defaults(setup: Setup) -> Section:
    titles = columns(setup)
    third: dict[str, dict[str, Footprint]] = {allocator: {} for allocator in titles}
    times = {}
    rows = []
    for trace in setup.traces:
        name = trace.stem
        progress(f"{name} with no option set")
        samples = setup.measure("time-on-streams", str(trace), *titles)
        times[name] = {allocator: best for allocator, (best, _) in samples.items()}
        for allocator in titles:
            third[allocator][name] = measure(setup, str(trace), allocator, 3)
        second = {allocator: measure(setup, str(trace), allocator, 2) for allocator in MODES}
        rows.append(
            [
                name,
                mebibytes(third["tonnage"][name].live_bytes),
                *(f"{third[allocator][name].ratio:.3f}" for allocator in titles),
                *(f"{second[a].calls:,.0f}, {third[a][name].calls:,.0f}" for a in MODES),
                *map(number, times[name].values()),
            ]
        )
    header = [
        "trace",
        "peak live",
        *(f"held: {title}" for title in titles.values()),
        *(f"calls: {title}" for title in MODES.values()),
        *(f"ns: {title}" for title in titles.values()),
    ]
    note = (
        "Each trace runs on its own streams. A pass ends by freeing what is left and syncing. "
        '"Held" is the peak reserved over three passes, divided by the peak live bytes; "calls" '
        'are all driver calls in the second pass and in the third; "ns" is for an allocation and '
        f"its free once warm, the best of {setup.repeats} samples. RMM's pool starts empty and "
        "has no maximum, on a device with no limit."
    )
    found = [target for allocator in MODES for target in targets(allocator, third[allocator])]
    blocks = [note, table(header, rows)]
    return Section("Traces, with no option set", blocks, [*found, speed_target(times)])
