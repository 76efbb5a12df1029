"""Runs pytorch_train.py on PyTorch's allocator and on tonnage, and compares them in Markdown.

Each has a process to itself, since an allocator cannot be changed once it is in use. The exit
status is 1 if a run fails or the losses differ.
"""

from __future__ import annotations

import argparse
import contextlib
import json
import math
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

# The runs should agree exactly; this leaves room for a kernel chosen by a pointer's alignment.
LOSS_TOLERANCE = 1e-3
TRAIN = Path(__file__).with_name("pytorch_train.py")


def train(name: str, flags: list[str], seconds: float) -> Any:
    """Returns the figures of one run. If the run fails, prints why and returns None."""
    command = [sys.executable, "-B", str(TRAIN), *flags]
    try:
        done = subprocess.run(command, stdout=subprocess.PIPE, timeout=seconds, check=True)
    except subprocess.TimeoutExpired:
        print(f"Training on {name} took over {seconds:.0f} s.\n")
    except subprocess.CalledProcessError as error:
        print(f"Training on {name} ended with status {error.returncode}.\n")
    else:
        return json.loads(done.stdout.splitlines()[-1])
    return None


def row(name: str, run: Any) -> str:
    seconds = run["step_seconds"]
    cells = [
        name,
        f"{run['losses'][0]:.5f}",
        f"{run['losses'][-1]:.5f}",
        f"{1000 * statistics.median(seconds):.2f}",
        f"{1000 * statistics.mean(seconds[1:]):.2f}",
        f"{run['peak_live_bytes'] / 2**20:,.0f}",
        f"{run['peak_reserved_bytes'] / 2**20:,.0f}",
    ]
    return f"| {' | '.join(cells)} |"


def judge(theirs: Any, ours: Any) -> tuple[bool, str]:
    if not ours["peak_live_bytes"]:
        return False, "PyTorch allocated nothing from tonnage."
    pairs = list(zip(theirs["losses"], ours["losses"]))
    for step, (expected, found) in enumerate(pairs, 1):
        if not math.isclose(expected, found, rel_tol=LOSS_TOLERANCE):
            return False, f"The losses differ from step {step}: {expected} against {found}."
    worst = max(abs(expected - found) for expected, found in pairs)
    return True, f"Over {len(pairs)} steps the losses differ by at most {worst:.2g}."


def compare(step_count: int, seconds: float) -> bool:
    end = time.monotonic() + seconds
    steps = ["--steps", str(step_count)]
    # The first run also pays for reading PyTorch's libraries from the disk.
    theirs = train("PyTorch's allocator", steps, 0.65 * seconds)
    ours = train("tonnage", [*steps, "--tonnage"], end - time.monotonic())
    runs = {name: run for name, run in (("PyTorch's own", theirs), ("tonnage", ours)) if run}
    if runs:
        first = next(iter(runs.values()))
        print(f"PyTorch {first['torch']} on {first['card']}. The mean leaves out the first step.\n")
        print(
            "| allocator | first loss | last loss | median step, ms | mean step, ms "
            "| peak live, MiB | peak reserved, MiB |\n|---|--:|--:|--:|--:|--:|--:|"
        )
        print("\n".join(row(name, run) for name, run in runs.items()), end="\n\n")
    agree, verdict = judge(theirs, ours) if theirs and ours else (False, "Nothing was compared.")
    print(verdict)
    return agree


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=60)
    parser.add_argument("--seconds", type=float, default=600, help="for both runs together")
    parser.add_argument("--output", type=argparse.FileType("w"), default=sys.stdout)
    arguments = parser.parse_args()
    if arguments.steps < 2:
        parser.error("--steps must be at least 2")

    with contextlib.redirect_stdout(arguments.output):
        agree = compare(arguments.steps, arguments.seconds)
    arguments.output.flush()
    return 0 if agree else 1


if __name__ == "__main__":
    sys.exit(main())
