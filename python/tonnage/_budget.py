"""Named budgets."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from . import _native, _scope
from ._sizes import NO_LIMIT, Size

if TYPE_CHECKING:
    from ._device import Device


@dataclass(frozen=True)
class BudgetStats:
    """A consistent snapshot of a budget."""

    limit_bytes: int | None
    live_bytes: int
    """Including its charges and its children."""
    peak_live_bytes: int
    remaining_bytes: int
    """What it can still get, given its own limit and its parents'."""
    charged_bytes: int
    reservation_bytes: int
    allocation_count: int
    refusal_count: int


@dataclass(frozen=True)
class Budget:
    """A limit on the live bytes of one part of a program, from `Device.budget`.

    In a `with` block, what this thread or task allocates on any stream of the device is charged to
    it. Those buffers stay charged until they are freed, and the budget outlasts the block.
    Where blocks nest, only the innermost budget applies.
    """

    device: Device
    name: str

    def set_limit(self, limit: Size | None) -> None:
        """None lifts the limit. One below the live bytes frees nothing, but refuses more."""
        nbytes = NO_LIMIT if limit is None else _native.to_bytes(limit)
        self.device._native.budget_set(self.name, nbytes)

    def stats(self) -> BudgetStats:
        """How much it holds."""
        return BudgetStats(**self.device._native.budget_stats(self.name))

    def reserve(self, size: Size) -> None:
        """Sets room aside that other allocations cannot use up. A size of 0 ends that."""
        self.device._native.budget_reserve(self.name, _native.to_bytes(size))

    def charge(self, size: Size) -> None:
        """Counts memory that was allocated elsewhere, or raises OutOfMemoryError."""
        self.device._native.budget_charge(self.name, _native.to_bytes(size))

    def refund(self, size: Size) -> None:
        """Undoes a charge."""
        self.device._native.budget_refund(self.name, _native.to_bytes(size))

    def remove(self) -> None:
        """Removes it, which needs it to be empty."""
        self.device._native.budget_remove(self.name)

    def __enter__(self) -> Budget:
        _scope.enter(self, self.device._native, _scope.Scope(budget=self.name))
        return self

    def __exit__(self, *details: object) -> None:
        _scope.leave(self)
