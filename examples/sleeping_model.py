"""Keeps a PyTorch model in an arena, so that it can give the GPU's memory back and wake again."""

import sys

import torch

import tonnage
import tonnage.torch

device = tonnage.default_context().device()


def show(when: str) -> None:
    print(f"{when}: {device.stats().reserved_bytes / 2**20:.0f} MiB reserved")


# Only the model is made in the block. What a first run allocates, such as cuBLAS's workspace, is
# shared with other models, and so must stay awake.
with device.arena("model") as arena, tonnage.torch.MemPool():
    model = torch.nn.Linear(2048, 2048, bias=False, device="cuda")

inputs = torch.randn(8, 2048, device="cuda")
before = model(inputs)
show("loaded")

arena.pause()
show("asleep")

arena.resume()
show("awake")
if not torch.equal(model(inputs), before):
    sys.exit("the model has changed")
print("the model gives the same output")
