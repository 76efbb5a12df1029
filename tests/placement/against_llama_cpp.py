#!/usr/bin/env python3
"""Compares tonnage plan with llama.cpp's own figures. It takes a few minutes, and is run by hand.

    against_llama_cpp.py TONNAGE LLAMA_FIT_PARAMS FOLDER

It checks each GGUF file in FOLDER, after writing there those that it can make and that are absent.
With two Vulkan devices, such as lavapipe twice (GGML_VK_VISIBLE_DEVICES=0,0), it also checks each
device's part of a split, and compares the largest context with what llama.cpp's --fit reaches.
"""

import json
import os
import re
import subprocess
import sys
import time
from itertools import takewhile
from pathlib import Path

sys.dont_write_bytecode = True
sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "examples"))

from write_header import write_llama  # noqa: E402

from llama_cpp_models import ARCHITECTURES, SMALL_MODELS, write_model, write_small_model  # noqa: E402

MIB = 1 << 20
DRIVER_MIB = 550
RUNS = [
    (1000, 1, "f16"),
    (4096, 1, "q4_0"),
    (8192, 4, "f16"),
    (32768, 1, "q8_0"),
    (65536, 1, "f16"),
]
TONNAGE, FIT_PARAMS, FOLDER = sys.argv[1:] if len(sys.argv) == 4 else sys.exit(__doc__)
failures = []


def run(*words):
    environment = {**os.environ, "GGML_NO_BACKTRACE": "1"}
    words = [str(word) for word in words]
    return subprocess.run(words, capture_output=True, text=True, env=environment, check=False)


def first_complaint(model):
    """The log of llama-simple, which survives a failure. It is stopped before it reads weights."""
    words = [Path(FIT_PARAMS).with_name("llama-simple"), "-m", model, "-ngl", "0"]
    environment = {**os.environ, "GGML_DISABLE_VULKAN": "1"}
    with subprocess.Popen(words, stderr=subprocess.PIPE, text=True, env=environment) as process:
        log = "".join(takewhile(lambda line: "model buffer size" not in line, process.stderr))
        process.kill()
    return log


def plan(model, devices, *words):
    return run(TONNAGE, "plan", model, "-o", f"emu.devices={devices}", *words).stdout


def measure(model, *flags):
    """The MiB of weights, cache and working memory on each device, and then on the host."""
    rows = run(FIT_PARAMS, "-m", model, *flags, "--fit-print", "on").stdout
    return [list(map(int, row)) for row in re.findall(r"(?m)^\w+ (\d+) (\d+) (\d+)", rows)]


def check(holds, *what):
    if not holds:
        failures.append(" ".join(map(str, what)))


def compare_totals(model):
    """On the CPU, llama.cpp holds a tied embedding once."""
    ratios = []
    for context, sequences, kind in RUNS:
        words = ("--context", context, "--sequences", sequences, "--cache-type", kind)
        ours = json.loads(plan(model, "1TiB", *words, "--json"))
        flags = plan(model, "1TiB", *words, "--tensor-split").split()
        rows = measure(model, "--device", "none", *flags[flags.index("--ctx-size") :])
        if not rows:
            print(f"{model.stem}: llama.cpp gives no total with", *flags)
            continue
        total = ours["model_bytes"] + ours["cache_bytes"] + ours["devices"][0]["working_bytes"]
        ratios.append(total / MIB / sum(rows[0]))
        check(ours["cache_bytes"] // MIB == rows[0][1], model.stem, "cache", *words, rows)
        check(1 <= ratios[-1] <= 1.1, model.stem, "total", *words, f"{ratios[-1]:.3f}", rows)
    check(ratios, model.stem, "was never measured")
    print(f"{model.stem:16} our total / its total:", *(f"{ratio:.3f}" for ratio in ratios))


def compare_split(model, has_devices):
    """Two cards that hold about two thirds of the weights."""
    third = json.loads(plan(model, "1TiB", "--json"))["model_bytes"] // 3 + 1500 * MIB
    devices = f"{third * 9 // 8},{third * 7 // 8}"
    ours = json.loads(plan(model, devices, "--spill", "--json"))
    flags = plan(model, devices, "--spill", "--tensor-split").split()
    rows = measure(model, *flags)
    check(rows, model.stem, "refuses", *flags)
    for device, row in zip(ours["devices"] if has_devices else [], rows):
        check(device["cache_bytes"] // MIB == row[1], model.stem, "split cache", *flags, rows)
        check(device["bytes"] // MIB >= sum(row), model.stem, "split total", *flags, rows)


def free_mib():
    listed = run(FIT_PARAMS, "--list-devices").stdout
    return [int(free) for free in re.findall(r"Vulkan.* (\d+) MiB free", listed)]


def compare_fit(model, sizes):
    """llama.cpp's margins shrink its devices to the same room, less the same driver's share."""
    margins = ",".join(str(free - size + DRIVER_MIB) for free, size in zip(free_mib(), sizes))
    shorter = f"{model.stem}.context_length=int:65536"  # lavapipe's buffers hold no more
    start = time.monotonic()
    ours = json.loads(plan(model, ",".join(f"{size}MiB" for size in sizes), "--json"))
    middle = time.monotonic()
    theirs = run(
        FIT_PARAMS, "-m", model, "--fit-target", margins, "--override-kv", shorter
    ).stdout.strip()
    print(
        f"{model.stem:16} on {sizes} MiB: our context {ours['largest_context']} in "
        f"{middle - start:.2f} s; its flags {theirs[:50]!r} in {time.monotonic() - middle:.2f} s"
    )


def main():
    folder = Path(FOLDER)
    folder.mkdir(parents=True, exist_ok=True)
    write_llama(folder / "example.gguf")
    for name in SMALL_MODELS:
        write_small_model(folder / f"{name}.gguf", name)
    for name in ARCHITECTURES:
        if not (path := folder / f"{name}.gguf").exists():
            write_model(path, name, first_complaint)
    has_devices = len(free_mib()) == 2
    for model in sorted(folder.glob("*.gguf")):
        compare_totals(model)
        compare_split(model, has_devices)
    for sizes in ([4096, 3072], [6144, 2048], [3072, 6144]) if has_devices else []:
        compare_fit(folder / "qwen3.gguf", sizes)
    print(*failures or ["All agree."], sep="\n")
    return bool(failures)


sys.exit(main())
