"""Trains with PyTorch and computes with CuPy, under one budget. It fails if that does not hold."""

import sys

import cupy
import torch

import tonnage.cupy
import tonnage.torch

MIB = 2**20
BUDGET = 512 * MIB
LARGE = 300 * MIB  # the budget holds one of these, but not two

device = tonnage.torch.install(budget=BUDGET).device()
tonnage.cupy.install()


def require(is_true: bool, claim: str) -> None:
    if not is_true:
        sys.exit(f"it is not true that {claim}")
    print(claim)


def train_and_compute() -> None:
    inputs = torch.randn(1024, 16, device="cuda")
    targets = inputs.sum(1, keepdim=True)
    model = torch.nn.Linear(16, 1, bias=False, device="cuda")
    optimizer = torch.optim.SGD(model.parameters(), lr=0.2)
    losses, sums = [], set()
    for _ in range(20):
        optimizer.zero_grad()
        loss = torch.nn.functional.mse_loss(model(inputs), targets)
        loss.backward()
        optimizer.step()
        sums.add(cupy.arange(10_000, dtype="int64").sum().item())
        losses.append(loss.item())
    require(losses[-1] < losses[0] / 100, f"the loss fell from {losses[0]:.3g} to {losses[-1]:.3g}")
    require(sums == {49_995_000}, "CuPy's sums were right")


def take_turns() -> None:
    held = torch.empty(LARGE, dtype=torch.uint8, device="cuda")
    try:
        cupy.empty(LARGE, "uint8")
        sys.exit("CuPy went over the budget")
    except cupy.cuda.memory.OutOfMemoryError:
        print("CuPy was refused while PyTorch held the room")

    del held
    held = cupy.empty(LARGE, "uint8")
    try:
        torch.empty(held.nbytes, dtype=torch.uint8, device="cuda")
        sys.exit("PyTorch went over the budget")
    except torch.OutOfMemoryError:
        print("PyTorch was refused while CuPy held the room")


train_and_compute()
take_turns()
peak = device.stats().peak_reserved_bytes
require(LARGE <= peak <= BUDGET, f"both held at most {peak // MIB} of {BUDGET // MIB} MiB")
