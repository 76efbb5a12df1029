"""What the other ways to allocate cost, beside the C calls by handle."""

import shutil

from programs import Setup, progress
from speed import count_instructions, workloads
from tables import Section, Target, number, table

ROWS = {"tonnage": "by handle", "tonnage-pointers": "by pointer", "tonnage-cpp": "in C++"}
MOST_RATIOS = {"tonnage-pointers": 1.5, "tonnage-cpp": 1.0}


def beside_handles(setup: Setup) -> Section:
    if not shutil.which("valgrind"):
        return Section("Interfaces", ["Not measured: Valgrind is not installed."], [])
    progress("interfaces")
    counts: dict[str, dict[str, int]] = {}
    times: dict[str, dict[str, float]] = {}
    for name, argument in workloads(setup).items():
        harness = count_instructions(setup, argument, "harness")
        counts[name] = {r: round(count_instructions(setup, argument, r) - harness) for r in ROWS}
        times[name] = {r: best for r, (best, _) in setup.measure("time", argument, *ROWS).items()}
    targets = []
    for row, most in MOST_RATIOS.items():
        worst = max(each[row] / each["tonnage"] for each in counts.values())
        claim = f"{ROWS[row]}, at most {most} x the instructions of a pair by handle"
        targets.append(Target(claim, f"{worst:.2f} x", worst <= most))
    rows = (
        [name, *(f"{counts[name][row]} ({number(times[name][row])} ns)" for row in ROWS)]
        for name in counts
    )
    note = "Instructions for an allocation and its free, less the harness's, and their time."
    return Section("Interfaces", [note, table(["", *ROWS.values()], rows)], targets)
