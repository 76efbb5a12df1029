"""Which budget and which arena the open `with` blocks have chosen on each device. Like all
context variables, the choice is private to a thread or an asyncio task."""

from __future__ import annotations

from contextvars import ContextVar
from typing import NamedTuple

from . import _native


class Scope(NamedTuple):
    budget: str | None = None
    arena: _native.Arena | None = None


# The blocks that are open, outermost first.
_blocks: ContextVar[tuple[tuple[object, _native.Device, Scope], ...]] = ContextVar(
    "tonnage.blocks", default=()
)


def _publish(blocks: tuple[tuple[object, _native.Device, Scope], ...]) -> None:
    merged: dict[_native.Device, Scope] = {}
    for _, device, inner in blocks:
        outer = merged.get(device, Scope())
        merged[device] = Scope(inner.budget or outer.budget, inner.arena or outer.arena)
    _blocks.set(blocks)
    _native.set_scopes(merged)


def current(device: _native.Device) -> Scope:
    return _native.current_scope(device) or Scope()


def owners() -> list[object]:
    """The budgets and arenas whose blocks are open, outermost first."""
    return [owner for owner, _, _ in _blocks.get()]


def enter(owner: object, device: _native.Device, scope: Scope) -> None:
    _publish((*_blocks.get(), (owner, device, scope)))


def leave(owner: object) -> None:
    """Ends the owner's innermost block. With generators, that need not be the innermost of all."""
    blocks = _blocks.get()
    for index in reversed(range(len(blocks))):
        if blocks[index][0] is owner:
            return _publish(blocks[:index] + blocks[index + 1 :])
