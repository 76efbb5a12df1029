"""What the other ways to allocate cost, beside the C calls by handle."""

import shutil

from programs import Setup, progress
from speed import Results, count_instructions, workloads
from tables import Section, Target, number, table

ROWS = {"tonnage": "by handle", "tonnage-pointers": "by pointer", "tonnage-cpp": "in C++"}
MOST_RATIOS = {"tonnage-pointers": 1.5, "tonnage-cpp": 1.0}


def ratio_target(row: str, unit: str, results: Results) -> Target:
    most = MOST_RATIOS[row]
    ratio, workload = max((each[row] / each["tonnage"], name) for name, each in results.items())
    claim = f"{ROWS[row]}, at most {most} x the {unit} of a pair by handle"
    return Target(claim, f"{ratio:.2f} x on {workload}", ratio <= most)


def beside_handles(setup: Setup) -> Section:
    if not shutil.which("valgrind"):
        return Section("Interfaces", ["Not measured: Valgrind is not installed."], [])
    progress("interfaces")
    counts: Results = {}
    times: Results = {}
    for name, argument in workloads(setup).items():
        harness = count_instructions(setup, argument, "harness")
        counts[name] = {r: round(count_instructions(setup, argument, r) - harness) for r in ROWS}
        times[name] = {r: best for r, (best, _) in setup.measure("time", argument, *ROWS).items()}
    targets = [
        ratio_target(row, unit, results)
        for row in MOST_RATIOS
        for unit, results in (("instructions", counts), ("time", times))
    ]
    rows = (
        [name, *(f"{counts[name][row]} ({number(times[name][row])} ns)" for row in ROWS)]
        for name in counts
    )
    note = "Instructions for an allocation and its free, less the harness's, and their time."
    return Section("Interfaces", [note, table(["", *ROWS.values()], rows)], targets)
