"""Runs load_model on GPT-2's weights: on unequal emulated devices, then across two backends.

    pip install -r examples/load_model.txt
    cmake --build build --target load_model && python3 examples/load_model.py build/bin/load_model

Without a network, it generates a small file with the same layout.
"""

from __future__ import annotations

import argparse
import json
import random
import subprocess
import sys
import tempfile
from pathlib import Path

REPOSITORY = "openai-community/gpt2"


def download() -> Path | None:
    import huggingface_hub as hub  # type: ignore[import-not-found, unused-ignore]

    try:
        return Path(hub.hf_hub_download(REPOSITORY, "model.safetensors"))
    except OSError as error:
        print(f"{REPOSITORY} cannot be downloaded, so using random weights: {error}", flush=True)
        return None


def generate(path: Path) -> Path:
    width = 96
    shapes = {"wte.weight": (4001, width), "wpe.weight": (128, width), "ln_f.weight": (1, width)}
    for layer in range(12):
        shapes[f"h.{layer}.ln_1.weight"] = (1, width)
        shapes[f"h.{layer}.attn.c_attn.weight"] = (width, 4 * width)
        shapes[f"h.{layer}.mlp.c_fc.weight"] = (width, 8 * width)
    header, end = {}, 0
    for name, (rows, columns) in shapes.items():
        start, end = end, end + 4 * rows * columns
        header[name] = {"dtype": "F32", "shape": [rows, columns], "data_offsets": [start, end]}
    text = json.dumps(header).encode()
    path.write_bytes(len(text).to_bytes(8, "little") + text + random.Random(1).randbytes(end))
    return path


def machines(model_bytes: int, backend: str | None) -> list[str]:
    """Returns the options for each machine to try. No single device can hold the whole model."""
    large, middle, small = (f"{model_bytes * share // 100 // 1024}KiB" for share in (70, 45, 35))
    options = [f"backend=emu; emu.devices={large},{small},{middle}"]
    if backend:
        devices = f"devices=emu:0,{backend}:0; budget={large},{large}"
        options.append(f"backend=emu,{backend}; {devices}")
    return options


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("program", help="the built load_model")
    parser.add_argument("--generate", action="store_true", help="download nothing")
    parser.add_argument("--with", dest="backend", help="a second backend, such as opencl or cuda")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        model = None if arguments.generate else download()
        model = model or generate(Path(folder) / "model.safetensors")
        for options in machines(model.stat().st_size, arguments.backend):
            print(f"== {options}", flush=True)
            if subprocess.run([arguments.program, model, options], check=False).returncode:
                return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
