"""Planning many layers on many devices."""

from programs import Setup, progress
from tables import Section, Target, number, table

MOST_MS = 100


def many_layers(setup: Setup) -> Section:
    progress("plans")
    times = {goal: figures[0] for goal, figures in setup.measure("plans").items()}
    slowest = max(times.values())
    claim = f"100,000 layers are planned on 64 devices in under {MOST_MS} ms, for any goal"
    note = "100,000 unequal layers on 64 unequal devices, from creating the plan to destroying it."
    rows = ([goal, number(time)] for goal, time in times.items())
    target = Target(claim, f"{number(slowest)} ms", slowest < MOST_MS)
    return Section("Plans", [note, table(["goal", "ms"], rows)], [target])
