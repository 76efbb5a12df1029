#!/usr/bin/env python3
"""Writes a GGUF file with the header of Llama 3.1 8B in Q4_K_M, to try `tonnage plan` on.

    write_header.py llama-3.1-8b.gguf

The file has the real model's shapes and size, but no weights: it is sparse, and takes 20 KiB.
"""

from __future__ import annotations

import math
import struct
import sys
from pathlib import Path
from typing import Union

Value = Union[bool, int, float, str, list["Value"]]
Tensors = dict[str, tuple[str, list[int]]]  # each name's type, and its shape with the row first

ALIGNMENT = 32
# Each type's number in ggml, and the values and bytes of one of its blocks.
TYPES = {"F32": (0, 1, 4), "Q8_0": (8, 32, 34), "Q4_K": (12, 256, 144), "Q6_K": (14, 256, 210)}


def text(string: str) -> bytes:
    return struct.pack("<Q", len(string.encode())) + string.encode()


def typed(value: Value) -> bytes:
    """The value after the number of its type."""
    if isinstance(value, str):
        return struct.pack("<I", 8) + text(value)
    if isinstance(value, list):
        items = [typed(item) for item in value]
        start = struct.pack("<I4sQ", 9, items[0][:4], len(items))
        return start + b"".join(item[4:] for item in items)
    number, form = {bool: (7, "?"), int: (4, "I"), float: (6, "f")}[type(value)]
    return struct.pack("<I" + form, number, value)


def write_gguf(path: Path, architecture: str, keys: dict[str, Value], tensors: Tensors) -> None:
    """`keys` are the architecture's own, without its name."""
    named = {f"{architecture}.{key}": value for key, value in keys.items()}
    named = {"general.architecture": architecture, "tokenizer.ggml.model": "none", **named}
    header = b"GGUF" + struct.pack("<IQQ", 3, len(tensors), len(named))
    header += b"".join(text(key) + typed(value) for key, value in named.items())
    offset = 0
    for name, (kind, shape) in tensors.items():
        number, block_values, block_bytes = TYPES[kind]
        header += text(name) + struct.pack(f"<I{len(shape)}QIQ", len(shape), *shape, number, offset)
        offset += math.prod(shape) // block_values * block_bytes
        offset += -offset % ALIGNMENT
    with path.open("wb") as file:
        file.write(header)
        file.truncate(len(header) + -len(header) % ALIGNMENT + offset)


def write_llama(path: Path) -> None:
    blocks, hidden, feed_forward, vocabulary, key_values = 32, 4096, 14336, 128256, 8 * 128
    keys: dict[str, Value] = {
        "block_count": blocks,
        "context_length": 131072,
        "embedding_length": hidden,
        "feed_forward_length": feed_forward,
        "vocab_size": vocabulary,
        "attention.head_count": 32,
        "attention.head_count_kv": 8,
        "attention.layer_norm_rms_epsilon": 1e-5,
    }
    tensors: Tensors = {
        "token_embd.weight": ("Q4_K", [hidden, vocabulary]),
        "output_norm.weight": ("F32", [hidden]),
        "output.weight": ("Q6_K", [hidden, vocabulary]),
    }
    for i in range(blocks):
        # Q4_K_M gives two matrices more bits in the first and last four blocks, and every third.
        mixed = "Q6_K" if i < 4 or i >= blocks - 4 or i % 3 == 0 else "Q4_K"
        block: Tensors = {
            "attn_norm": ("F32", [hidden]),
            "attn_q": ("Q4_K", [hidden, hidden]),
            "attn_k": ("Q4_K", [hidden, key_values]),
            "attn_v": (mixed, [hidden, key_values]),
            "attn_output": ("Q4_K", [hidden, hidden]),
            "ffn_norm": ("F32", [hidden]),
            "ffn_gate": ("Q4_K", [hidden, feed_forward]),
            "ffn_up": ("Q4_K", [hidden, feed_forward]),
            "ffn_down": (mixed, [feed_forward, hidden]),
        }
        tensors.update({f"blk.{i}.{name}.weight": tensor for name, tensor in block.items()})
    write_gguf(path, "llama", keys, tensors)


if __name__ == "__main__":
    if len(sys.argv) != 2 or sys.argv[1].startswith("-"):
        sys.exit(__doc__)
    if Path(sys.argv[1]).exists():
        sys.exit(f"{sys.argv[1]} exists already; give the name of a new file")
    write_llama(Path(sys.argv[1]))
