"""Chooses the sections and traces, has them measured, and prints the report."""

import argparse
import sys
from pathlib import Path

import arenas
import budgets
import concurrency
import copies
import fill
import growing
import interfaces
import kernels
import machine
import memory
import plans
import plugin
import python
import scale
import serving
import speed
import traces
import unmodified
import vulkan
import waiters
import watching
from programs import MeasurementError, Setup
from tables import Section, target_table

ROOT = Path(__file__).resolve().parents[2]
SECTIONS = {
    "traces": traces.with_defaults,
    "serving": serving.with_defaults,
    "growing": growing.in_place,
    "fill": fill.from_cold,
    "speed": speed.times,
    "instructions": speed.instructions,
    "memory": memory.in_a_budget,
    "calls": memory.driver_calls,
    "cuda": plugin.through_cuda,
    "budgets": budgets.cached_path,
    "arenas": arenas.cached_path,
    "interfaces": interfaces.beside_handles,
    "python": python.beside_pyopencl,
    "sleep": arenas.sleep_and_wake,
    "watching": watching.recording_and_checking,
    "copies": copies.across_backends,
    "kernels": kernels.beside_opencl,
    "run": unmodified.under_the_layer,
    "vulkan": vulkan.beside_vma,
    "threads": concurrency.threads_and_streams,
    "plans": plans.many_layers,
    "scale": scale.ten_times,
    "waiters": waiters.eight_times,
}


def default_traces() -> Path:
    shared = ROOT.parent / "shared" / "traces"
    return shared if shared.is_dir() else ROOT / "examples"


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="bench/run",
        description="Measures tonnage against its targets and prints Markdown. It builds in "
        "build-bench, or in the folder that TONNAGE_BENCH_BUILD names.",
    )
    parser.add_argument(
        "sections", nargs="*", metavar="SECTION", help=f"{', '.join(SECTIONS)} (default: all)"
    )
    parser.add_argument(
        "--traces",
        type=Path,
        metavar="FOLDER",
        default=default_traces(),
        help="a folder of .trace files (default: ../shared/traces if present, else examples)",
    )
    parser.add_argument(
        "--repeats", type=int, metavar="N", default=15, help="samples of each timing (default: 15)"
    )
    parser.add_argument("--no-peers", action="store_true", help="measure tonnage alone")
    parser.add_argument("--build", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--needs", action="store_true", help=argparse.SUPPRESS)
    arguments = parser.parse_intermixed_args()
    for name in arguments.sections:
        if name not in SECTIONS:
            parser.error(f"there is no section {name}: choose from {', '.join(SECTIONS)}")
    if arguments.repeats < 1:
        parser.error("--repeats must be at least 1")
    if not any(arguments.traces.glob("*.trace")):
        parser.error(f"{arguments.traces} holds no .trace file")
    arguments.sections = [name for name in SECTIONS if name in (arguments.sections or SECTIONS)]
    return arguments


def needs(arguments: argparse.Namespace) -> list[str]:
    """What bench/run must install for these sections."""
    counted = {"instructions", "cuda", "budgets", "arenas", "interfaces"}
    wanted = ["valgrind"] if counted & set(arguments.sections) else []
    if {"copies", "kernels", "sleep"} & set(arguments.sections):
        wanted.append("opencl")
    if {"cuda", "fill", "sleep"} & set(arguments.sections):
        wanted.append("standin")
    if "python" in arguments.sections:
        wanted += ["opencl", "python"]
    if "run" in arguments.sections:
        wanted += ["opencl", "programs"]
    if "vulkan" in arguments.sections:
        wanted.append("vulkan")
    compared = {"vulkan", "traces", "serving", "speed", "instructions"}
    if not arguments.no_peers and compared & set(arguments.sections):
        wanted.append("peers")
    return wanted


def main() -> int:
    arguments = parse_arguments()
    if arguments.needs:
        print(*needs(arguments))
        return 0
    files = sorted(arguments.traces.glob("*.trace"))
    setup = Setup(arguments.build, files, arguments.repeats, not arguments.no_peers)
    description = machine.describe(setup, ROOT)
    try:
        sections: list[Section] = [SECTIONS[name](setup) for name in arguments.sections]
    except MeasurementError as error:
        print(f"bench/run: {error}", file=sys.stderr)
        return 1
    print(f"## Machine\n\n{description}")
    if targets := [target for section in sections for target in section.targets]:
        print(f"\n## Targets\n\n{target_table(targets)}")
    for section in sections:
        print(f"\n## {section.title}\n\n" + "\n\n".join(section.blocks))
    return 0


if __name__ == "__main__":
    sys.exit(main())
