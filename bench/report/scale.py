"""What ten times the buffers, streams or devices cost."""

from collections.abc import Iterator

from programs import Setup, progress
from tables import Section, Target, number, table

USUAL = {"buffers": 100_000, "streams": 100, "devices": 64}
ARRANGEMENTS = {
    "remapping": "pool.remap=on; emu.check=off",
    "slabs": "pool.remap=off; emu.check=off",
    "remapping, checked": "pool.remap=on; emu.check=on",
    "slabs, checked": "pool.remap=off; emu.check=on",
}
MOST_RUNS = 3
# Cache misses alone can do this much. A walk over everything shows as about 10.
FLAT = 4


def least_costs(setup: Setup, things: str, count: int, options: str) -> dict[str, float]:
    runs = [
        setup.measure("scale", things, str(count), options)
        for _ in range(min(setup.repeats, MOST_RUNS))
    ]
    return {name: min(run[name][0] for run in runs) for name in runs[0]}


def compare(setup: Setup, things: str) -> tuple[str, Target]:
    progress(f"many {things}")
    count = USUAL[things]
    pairs = [
        (
            least_costs(setup, things, count, options),
            least_costs(setup, things, 10 * count, options),
        )
        for options in ARRANGEMENTS.values()
    ]
    names = list(pairs[0][0])

    def cells(name: str) -> Iterator[str]:
        for usual, tenfold in pairs:
            ratio = tenfold[name] / usual[name]
            cell = f"{number(tenfold[name])} ({ratio:.1f} x)"
            yield f"**{cell}**" if ratio > FLAT else cell

    growing = [name for name in names if any(b[name] > FLAT * a[name] for a, b in pairs)]
    claim = f"with {10 * count:,} {things}, nothing costs over {FLAT} x what it does with {count:,}"
    figure = f"{len(names) - len(growing)} of {len(names)} figures"
    rows = ([name, *cells(name)] for name in names)
    return table([f"{10 * count:,} {things}", *ARRANGEMENTS], rows), Target(
        claim, figure, not growing
    )


def ten_times(setup: Setup) -> Section:
    tables, targets = zip(*(compare(setup, things) for things in USUAL))
    method = (
        "Nanoseconds of the caller's CPU time for each operation, and in brackets the ratio to "
        "the same with a tenth as many."
    )
    return Section("Scale", [method, *tables], list(targets))
