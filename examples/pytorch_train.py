"""Trains a small transformer on made-up sequences of varying length, and prints figures as JSON."""

from __future__ import annotations

import argparse
import json
import os
import random
import time
from typing import Any

import torch

import tonnage.torch

VOCABULARY = 4096
WIDTH = 384
HEADS = 6
LAYERS = 4
BATCH = 8
SHORTEST, LONGEST = 32, 512


def make_layer() -> Any:
    nn = torch.nn
    attend = nn.Sequential(nn.LayerNorm(WIDTH), nn.Linear(WIDTH, 3 * WIDTH))
    feed = nn.Sequential(
        nn.LayerNorm(WIDTH), nn.Linear(WIDTH, 4 * WIDTH), nn.GELU(), nn.Linear(4 * WIDTH, WIDTH)
    )
    return nn.ModuleDict({"attend": attend, "mix": nn.Linear(WIDTH, WIDTH), "feed": feed})


def make_model() -> Any:
    nn = torch.nn
    layers = nn.ModuleList(make_layer() for _ in range(LAYERS))
    head = nn.Sequential(nn.LayerNorm(WIDTH), nn.Linear(WIDTH, VOCABULARY))
    return nn.ModuleDict({"embed": nn.Embedding(VOCABULARY, WIDTH), "layers": layers, "head": head})


def attention(layer: Any, state: Any) -> Any:
    """This avoids the fused kernels, which are not all deterministic."""
    batch, length, _ = state.shape
    heads = layer["attend"](state).view(batch, length, 3, HEADS, -1)
    query, key, value = heads.permute(2, 0, 3, 1, 4)
    future = torch.ones(length, length, dtype=torch.bool, device=state.device).triu(1)
    scores = query @ key.transpose(-1, -2) * (WIDTH // HEADS) ** -0.5
    weights = scores.masked_fill(future, float("-inf")).softmax(-1)
    return layer["mix"]((weights @ value).transpose(1, 2).reshape(state.shape))


def next_token_loss(model: Any, tokens: Any) -> Any:
    state = model["embed"](tokens[:, :-1])
    for layer in model["layers"]:
        state = state + attention(layer, state)
        state = state + layer["feed"](state)
    logits = model["head"](state).flatten(0, 1)
    return torch.nn.functional.cross_entropy(logits, tokens[:, 1:].flatten())


def make_batch(length: int) -> Any:
    """Each row counts up from a random start, which the model learns quickly."""
    return (torch.randint(VOCABULARY, (BATCH, 1)) + torch.arange(length + 1)) % VOCABULARY


def upload(batch: Any, side_stream: Any) -> Any:
    """Uses a separate stream, as a prefetching loader does, and so needs record_stream."""
    with torch.cuda.stream(side_stream):
        tokens = batch.pin_memory().to("cuda", non_blocking=True)
    torch.cuda.current_stream().wait_stream(side_stream)
    tokens.record_stream(torch.cuda.current_stream())
    return tokens


def train(device: str, steps: int) -> dict[str, Any]:
    torch.manual_seed(1)
    lengths = random.Random(1)
    model = make_model().to(device)
    optimizer = torch.optim.AdamW(model.parameters(), lr=5e-4)
    side_stream = torch.cuda.Stream() if device == "cuda" else None
    losses, step_seconds = [], []
    for _ in range(steps):
        batch = make_batch(lengths.randint(SHORTEST, LONGEST))
        start = time.perf_counter()
        loss = next_token_loss(model, batch if side_stream is None else upload(batch, side_stream))
        loss.backward()
        optimizer.step()
        optimizer.zero_grad(set_to_none=True)
        losses.append(loss.item())  # waits for the whole step
        step_seconds.append(time.perf_counter() - start)
    return {"losses": losses, "step_seconds": step_seconds}


def peaks(context: tonnage.Context | None) -> dict[str, int]:
    if context is None:
        live, reserved = torch.cuda.max_memory_allocated(), torch.cuda.max_memory_reserved()
    else:
        stats = context.device("cuda:0").stats()
        live, reserved = stats.peak_live_bytes, stats.peak_reserved_bytes
    return {"peak_live_bytes": live, "peak_reserved_bytes": reserved}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tonnage", action="store_true", help="in place of PyTorch's allocator")
    parser.add_argument("--device", choices=("cuda", "cpu"), default="cuda")
    parser.add_argument("--steps", type=int, default=60)
    arguments = parser.parse_args()

    # Two runs must give the same losses, so that any difference comes from the allocator.
    os.environ["CUBLAS_WORKSPACE_CONFIG"] = ":4096:8"
    torch.use_deterministic_algorithms(True, warn_only=True)
    context = tonnage.torch.install() if arguments.tonnage else None
    figures = train(arguments.device, arguments.steps)
    if arguments.device == "cuda":
        figures.update(peaks(context), card=torch.cuda.get_device_name())
    print(json.dumps({**figures, "torch": torch.__version__}))


if __name__ == "__main__":
    main()
