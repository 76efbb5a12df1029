"""The Vulkan backend, beside the Vulkan Memory Allocator and hand-recorded commands."""

import os
from statistics import geometric_mean

from programs import Setup, figures, progress, run
from tables import Section, Target, mebibytes, number, table, tally

SPEED_FACTOR = 2
LEAST_COPY_SHARE = 0.9
MOST_FILL_COST = 2
COPY_BYTES = 256 << 20

Figures = dict[str, list[float]]


def measure(setup: Setup, *words: str) -> Figures:
    """On the driver that the user chose, or else on a current lavapipe, which has a large heap."""
    prefix = []
    mesa = setup.build / "peers" / "lavapipe"
    drivers = sorted(mesa.glob("share/vulkan/icd.d/*.json"))
    if drivers and not {"VK_ICD_FILENAMES", "VK_DRIVER_FILES"} & set(os.environ):
        prefix = ["env", f"VK_ICD_FILENAMES={drivers[0]}", f"LD_LIBRARY_PATH={mesa / 'lib'}"]
    program = setup.build / "bin" / "tonnage-bench-vulkan"
    return figures(run([*prefix, program, str(setup.repeats), *words]))


def trace_targets(results: dict[str, Figures]) -> list[Target]:
    speed = f"Vulkan: {SPEED_FACTOR} x as fast as vmaCreateBuffer and its free on traces"
    memory = "Vulkan: no more memory held than VMA on any trace"
    if not results or not all("vma" in each for each in results.values()):
        reason = "VMA is absent" if results else "no trace fits the device"
        return [Target(claim, reason, None) for claim in (speed, memory)]
    leads = {name: each["vma"][0] / each["tonnage"][0] for name, each in results.items()}
    mean = geometric_mean(leads.values())
    slower = [f"{name}, {number(lead)} x" for name, lead in leads.items() if lead < SPEED_FACTOR]
    figure = f"{number(mean)} x, the geometric mean; alone, {tally(len(leads), slower)}"
    over = [name for name, each in results.items() if each["tonnage held"] > each["vma held"]]
    return [
        Target(speed, figure, mean >= SPEED_FACTOR),
        Target(memory, tally(len(results), over), not over),
    ]


def work_targets(times: Figures) -> list[Target]:
    share = times["copy"][0] / times["copy"][1]
    claim = f"Vulkan: a large copy reaches {LEAST_COPY_SHARE:.0%} of a plain vkCmdCopyBuffer"
    targets = [Target(claim, f"{share:.0%}", share >= LEAST_COPY_SHARE)]
    for name in ("fills in order", "fills scattered"):
        cost = times[name][1] / times[name][0]
        claim = f"Vulkan: 10,000 {name} take at most {MOST_FILL_COST} x one command buffer"
        targets.append(Target(claim, f"{number(cost)} x", cost <= MOST_FILL_COST))
    return targets


def trace_row(name: str, found: Figures) -> list[str]:
    live = found["live"][0]
    names = ("tonnage", "vma")
    held = [f"{found[f'{a} held'][0] / live:.3f}" if a in found else "-" for a in names]
    times = [number(found[a][0]) if a in found else "-" for a in names]
    return [name, mebibytes(live), *held, *times]


def beside_vma(setup: Setup) -> Section:
    results = {}
    for trace in setup.traces:
        progress(f"{trace.stem} on Vulkan")
        results[trace.stem] = measure(setup, "trace", str(trace))
    fitting = {name: each for name, each in results.items() if "tonnage" in each}
    note = (
        'Each trace runs on one stream, with default settings. "Held" is the peak of the device '
        'memory that was allocated, divided by the peak live bytes; "ns" is for an allocation and '
        f"its free, the driver's time included, the best of {setup.repeats} samples."
    )
    if too_large := [name for name in results if name not in fitting]:
        note += f" The device cannot hold {', '.join(too_large)}."
    header = ["trace", "peak live", "held: tonnage", "held: VMA", "ns: tonnage", "ns: VMA"]
    blocks = [note, table(header, (trace_row(name, each) for name, each in fitting.items()))]

    progress("copies and fills on Vulkan")
    times = measure(setup, "work")
    rows = [["a copy of 256 MiB, GB/s", *(number(COPY_BYTES / time) for time in times["copy"])]]
    for name in ("fills in order", "fills scattered"):
        rows.append([f"10,000 {name}, ms", *(number(time / 1e6) for time in times[name])])
    blocks.append(table(["", "one hand-recorded command buffer", "tonnage"], rows))
    return Section("Vulkan", blocks, [*trace_targets(fitting), *work_targets(times)])
