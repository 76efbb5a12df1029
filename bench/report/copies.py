"""A staged copy between two backends."""

from programs import Setup, progress
from tables import Section, Target, number, table

LEAST_SHARE = 0.8


def across_backends(setup: Setup) -> Section:
    progress("copies between backends")
    rates = setup.measure("copies")
    targets = []
    for name, (copy, read, write, pageable) in rates.items():
        share = copy / min(read, write)
        claim = f"a copy from {name} reaches {LEAST_SHARE:.0%} of its slower leg"
        targets.append(Target(claim, f"{share:.0%}", share >= LEAST_SHARE))
        claim = "and beats a read and a write through pageable memory"
        targets.append(Target(claim, f"{number(copy / pageable)} x", copy > pageable))
    note = "GB/s for 256 MiB. Each leg is one transfer, alone, with pinned memory."
    header = ["", "tonn_copy", "read leg", "write leg", "read, then write"]
    rows = ([name, *(number(rate) for rate in each)] for name, each in rates.items())
    return Section("Copies between backends", [note, table(header, rows)], targets)
