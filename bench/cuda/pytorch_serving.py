"""Plays the output of `tonnage-bench-cuda steps` on PyTorch, and prints what serving.c does.

The times include Python's own, so compare them only with each other.
"""

from __future__ import annotations

import argparse
import time
from pathlib import Path
from typing import Any

import torch

import tonnage.torch

MIB = 2**20


class Server:
    def __init__(self) -> None:
        self.scratch = torch.empty(1, dtype=torch.int32, device="cuda")
        self.scratch.zero_()  # loads the kernel before the clock starts
        torch.cuda.synchronize()
        self.streams: dict[int, Any] = {}
        self.pointers: dict[int, int] = {}
        self.call_ns: list[int] = []
        self.live_bytes = self.peak_live_bytes = 0

    def take_step(self, kind: str, stream: int, slot: int, size: int) -> None:
        """PyTorch never destroys a stream: it hands out a few in turn."""
        if kind == "allocate":
            native = self.streams[stream].cuda_stream
            start_ns = time.perf_counter_ns()
            self.pointers[slot] = torch.cuda.caching_allocator_alloc(size, 0, native)
            self.call_ns.append(time.perf_counter_ns() - start_ns)
            self.live_bytes += size
            self.peak_live_bytes = max(self.peak_live_bytes, self.live_bytes)
        elif kind == "free":
            start_ns = time.perf_counter_ns()
            torch.cuda.caching_allocator_delete(self.pointers[slot])
            self.call_ns.append(time.perf_counter_ns() - start_ns)
            self.live_bytes -= size
        elif kind == "create":
            self.streams[stream] = torch.cuda.Stream()
        elif kind == "work":
            torch.cuda.set_stream(self.streams[stream])
            self.scratch.zero_()
        elif kind == "sync":
            self.streams[stream].synchronize()


def read_steps(path: Path) -> list[tuple[str, int, int, int]]:
    rows = map(str.split, path.read_text().splitlines())
    return [(kind, int(stream), int(slot), int(size)) for kind, stream, slot, size in rows]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tonnage", action="store_true", help="in place of PyTorch's allocator")
    parser.add_argument("steps", type=Path)
    parser.add_argument("seconds", type=float, help="after which to stop")
    arguments = parser.parse_args()

    steps = read_steps(arguments.steps)
    device = tonnage.torch.install().device("cuda:0") if arguments.tonnage else None
    server = Server()
    start, done = time.monotonic(), 0
    for step in steps:
        server.take_step(*step)
        done += 1
        if server.call_ns and time.monotonic() > start + arguments.seconds:
            break
    torch.cuda.synchronize()
    seconds = time.monotonic() - start

    held = device.stats().peak_reserved_bytes if device else torch.cuda.max_memory_reserved()
    calls = sorted(server.call_ns)
    cells = {
        "played, %": f"{100 * done // len(steps)}",
        "whole run, s": f"{seconds:.2f}",
        "mean call, ns": f"{sum(calls) / len(calls):.0f}",
        "median call, ns": f"{calls[len(calls) // 2]}",
        "slowest call, ms": f"{calls[-1] / 1e6:.2f}",
        "peak held, MiB": f"{held / MIB:.0f}",
        "peak live, MiB": f"{server.peak_live_bytes / MIB:.0f}",
        "held / live": f"{held / server.peak_live_bytes:.3f}",
    }
    for heading, value in cells.items():
        print(f"{heading}\t{value}", flush=True)


if __name__ == "__main__":
    main()
