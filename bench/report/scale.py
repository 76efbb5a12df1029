"""What ten times the buffers, streams or devices cost."""

from collections.abc import Iterator

from programs import Setup, progress
from tables import Section, Target, number, table, tally

USUAL = {"buffers": 100_000, "streams": 100, "devices": 64}
UNCHECKED = {
    "remapping": "pool.remap=on; emu.check=off",
    "slabs": "pool.remap=off; emu.check=off",
}
CHECKED = {
    "remapping, checked": "pool.remap=on; emu.check=on",
    "slabs, checked": "pool.remap=off; emu.check=on",
}
ARRANGEMENTS = UNCHECKED | CHECKED
MOST_RUNS = 3
# Cache misses alone can cost this factor. A linear scan would show as about 10.
FLAT = 4
FLAT_UNCHECKED_STREAMS = 3

# By arrangement, then by operation.
Figures = dict[str, dict[str, float]]


def least_costs(setup: Setup, things: str, count: int, options: str) -> dict[str, float]:
    runs = [
        setup.measure("scale", things, str(count), options)
        for _ in range(min(setup.repeats, MOST_RUNS))
    ]
    return {name: min(run[name][0] for run in runs) for name in runs[0]}


def most_growth(things: str, arrangement: str) -> int:
    return FLAT_UNCHECKED_STREAMS if things == "streams" and arrangement in UNCHECKED else FLAT


def targets(things: str, growths: Figures) -> Iterator[Target]:
    count = USUAL[things]
    scopes = {"": ARRANGEMENTS}
    if things == "streams":
        scopes = {" and the checker off": UNCHECKED, " and the checker on": CHECKED}
    for scope, arrangements in scopes.items():
        first = next(iter(arrangements))
        most = most_growth(things, first)
        names = growths[first]
        growing = [name for name in names if any(growths[a][name] > most for a in arrangements)]
        claim = f"with {10 * count:,} {things}{scope}, nothing costs over {most} x what it does"
        yield Target(f"{claim} with {count:,}", tally(len(names), growing), not growing)


def compare(setup: Setup, things: str) -> tuple[str, Figures]:
    progress(f"many {things}")
    count = USUAL[things]
    costs: Figures = {}
    growths: Figures = {}
    for arrangement, options in ARRANGEMENTS.items():
        usual = least_costs(setup, things, count, options)
        costs[arrangement] = least_costs(setup, things, 10 * count, options)
        growths[arrangement] = {name: costs[arrangement][name] / usual[name] for name in usual}

    def cell(arrangement: str, name: str) -> str:
        growth = growths[arrangement][name]
        text = f"{number(costs[arrangement][name])} ({growth:.1f} x)"
        return f"**{text}**" if growth > most_growth(things, arrangement) else text

    rows = ([name, *(cell(each, name) for each in ARRANGEMENTS)] for name in usual)
    return table([f"{10 * count:,} {things}", *ARRANGEMENTS], rows), growths


def ten_times(setup: Setup) -> Section:
    blocks = [
        "Nanoseconds of the caller's CPU time for each operation, and in brackets the ratio to "
        'the same with a tenth as many. Bold is over its target. "Checked" has the race checker.'
    ]
    found: list[Target] = []
    for things in USUAL:
        costs, growths = compare(setup, things)
        blocks.append(costs)
        found += targets(things, growths)
    return Section("Scale", blocks, found)
