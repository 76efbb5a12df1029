"""What recording and the race checker cost."""

from programs import Setup, progress
from speed import SYNTHETIC
from tables import Section, Target, number, table

ROWS = {
    "tonnage": "nothing",
    "tonnage-recording": "a recording",
    "tonnage-logging": "a log, which keeps call sites",
    "tonnage-checking": "the race checker",
}
FLAT = 1.25  # as much as times vary from run to run


def recording_and_checking(setup: Setup) -> Section:
    progress("watching")
    times = [setup.measure("time", workload, *ROWS) for workload in SYNTHETIC]
    # Use the median, since in the best sample the recorder's thread may not have caught up yet.
    ratio = max(each["tonnage-recording"][1] / each["tonnage"][1] for each in times)
    targets = [Target("recording at most doubles the cached path", f"{ratio:.2f} x", ratio <= 2)]
    costs = setup.measure("checker")
    for name, (fewest, _, most) in costs.items():
        if name != "unchecked":
            claim = f"the checker's cost is flat from 10,000 to 1,000,000 operations, with {name}"
            targets.append(Target(claim, f"{most / fewest:.2f} x", most <= FLAT * fewest))
    paths = ([ROWS[row], *(number(each[row][1]) for each in times)] for row in ROWS)
    runs = ([name, *map(number, row)] for name, row in costs.items())
    blocks = [
        "Median nanoseconds for an allocation and its free.",
        table(["watched by", *SYNTHETIC], paths),
        "Best nanoseconds an operation, in runs of so many.",
        table(["", "10,000", "100,000", "1,000,000"], runs),
    ]
    return Section("Recording and checking", blocks, targets)
