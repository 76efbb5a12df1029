"""Runs the harness and the tonnage command."""

import json
import os
import subprocess
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

PEERS = {"rmm": "RMM", "umf": "UMF", "vma": "VMA"}


class MeasurementError(Exception):
    pass


def progress(text: str) -> None:
    print(f"Measuring {text}", file=sys.stderr, flush=True)


def run(command: Sequence[str | Path], allowed_codes: Sequence[int] = (0,)) -> str:
    """The program's output. The caller's own settings of tonnage do not reach it."""
    words = [str(word) for word in command]
    environment = {k: v for k, v in os.environ.items() if not k.startswith("TONNAGE_")}
    done = subprocess.run(words, capture_output=True, text=True, env=environment, check=False)
    if done.returncode not in allowed_codes:
        raise MeasurementError(f"{' '.join(words)} gave {done.returncode}:\n{done.stderr}")
    return done.stdout


def side_by_side() -> ThreadPoolExecutor:
    """Runs counts in parallel. Unlike times, they are not affected by that."""
    return ThreadPoolExecutor(min(4, len(os.sched_getaffinity(0))))


def figures(output: str) -> dict[str, list[float]]:
    """Reads the harness's lines: a name and its figures, separated by tabs."""
    lines = (line.split("\t") for line in output.splitlines())
    return {name: [float(cell) for cell in cells] for name, *cells in lines}


@dataclass(frozen=True)
class Setup:
    build: Path
    traces: list[Path]
    repeats: int
    with_peers: bool

    @property
    def harness(self) -> Path:
        return self.build / "bin" / "tonnage-bench"

    @property
    def cuda_harness(self) -> Path:
        return self.build / "bin" / "tonnage-bench-cuda"

    def on_standin(self, card: str = "256GiB") -> list[str]:
        """Returns a command prefix that selects the stand-in. The default size holds any trace."""
        folder = self.build / "tests" / "standins" / "cuda"
        return ["env", f"LD_LIBRARY_PATH={folder}", f"STANDIN_CUDA_DEVICES={card}"]

    def measure(self, *words: str) -> dict[str, list[float]]:
        return figures(run([self.harness, "--repeats", str(self.repeats), *words]))

    def allocators(self) -> list[str]:
        return [name for name in self.measure("list") if self.with_peers or name not in PEERS]

    def replay(self, trace: Path, remap: bool, *flags: str) -> dict[str, Any]:
        """The command's report, whether the trace fits or not."""
        mode = f"pool.remap={'on' if remap else 'off'}"
        command: list[str | Path] = [self.build / "bin" / "tonnage", "replay", trace, "--json"]
        report: dict[str, Any] = json.loads(
            run([*command, "-o", "emu.check=off", "-o", mode, *flags], allowed_codes=(0, 1))
        )
        return report
