"""Reports that a terminal prints and a notebook shows."""

from __future__ import annotations

import os
from collections import Counter
from html import escape
from typing import TYPE_CHECKING

from ._command import PROGRAM
from ._errors import InvalidArgumentError
from ._sizes import format_size
from ._tables import Table

if TYPE_CHECKING:
    from ._context import Context

MOST_LABELS = 20


def _devices(context: Context) -> Table:
    table = Table(("device",), ("live", "peak", "reserved", "budget", "fill"))
    for device in context.devices:
        stats = device.stats()
        sizes = stats.live_bytes, stats.peak_live_bytes, stats.reserved_bytes, stats.budget_bytes
        fill = 1 - stats.remaining_bytes / max(stats.budget_bytes, 1)
        table.add(f"{device.index}: {device.name}", *map(format_size, sizes), fill)
    return table


def _budgets(context: Context) -> Table:
    table = Table(("budget", "device"), ("live", "peak", "limit", "refusals", "fill"))
    for device in context.devices:
        for budget in device.budgets:
            stats = budget.stats()
            limit = stats.limit_bytes
            table.add(
                budget.name,
                str(device.index),
                *map(format_size, (stats.live_bytes, stats.peak_live_bytes)),
                "none" if limit is None else format_size(limit),
                str(stats.refusal_count),
                stats.live_bytes / limit if limit else "",
            )
    return table


def _arenas(context: Context) -> Table:
    table = Table(("arena", "device", "state"), ("live", "reserved", "on the host"))
    for device in context.devices:
        for arena in device.arenas:
            stats = arena.stats()
            sizes = map(format_size, (stats.live_bytes, stats.reserved_bytes, stats.host_bytes))
            table.add(arena.label or "(no label)", str(device.index), stats.state, *sizes)
    return table


def _labels(context: Context) -> Table:
    indexes = {device.handle: device.index for device in context.devices}
    sizes: Counter[tuple[str, int]] = Counter()
    counts = sizes.copy()
    for device, label, nbytes in context._native.buffers():
        if nbytes:
            sizes[label, indexes[device]] += nbytes
            counts[label, indexes[device]] += 1
    table = Table(("label", "device"), ("buffers", "size"))
    ranked = sizes.most_common()
    for key, nbytes in ranked[:MOST_LABELS]:
        table.add(key[0] or "(no label)", str(key[1]), str(counts[key]), format_size(nbytes))
    if rest := ranked[MOST_LABELS:]:
        count, total = sum(counts[key] for key, _ in rest), sum(nbytes for _, nbytes in rest)
        table.add(f"({len(rest)} more)", "", str(count), format_size(total))
    return table


class Report:
    """A context's devices, budgets and arenas at one moment, and its buffers by label."""

    def __init__(self, context: Context) -> None:
        others = (make(context) for make in (_budgets, _arenas, _labels))
        self._tables = [_devices(context), *(table for table in others if table.rows)]

    def __repr__(self) -> str:
        return "\n\n".join(table.text() for table in self._tables)

    def _repr_html_(self) -> str:
        return "\n".join(table.html() for table in self._tables)


class TraceReport:
    """The page that `tonnage report` draws of a trace."""

    html: str
    """The whole page, with its timeline and memory map."""

    def __init__(self, html: str) -> None:
        self.html = html

    def _repr_html_(self) -> str:
        # In a frame, so that the page's style and the notebook's stay apart.
        style = "width:100%;height:48em;border:0"
        return f'<iframe sandbox style="{style}" srcdoc="{escape(self.html)}"></iframe>'


def report(trace: str | os.PathLike[str], *, device: int | str | None = None) -> TraceReport:
    """Replays a file that the option `record` wrote, or a log of RMM's, and reports on it."""
    import subprocess  # here, since the command imports this package and should start quickly

    command = [PROGRAM, "report", os.path.abspath(trace), "--output", "-"]
    command += [] if device is None else ["--device", str(device)]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", errors="replace")
    if not done.stdout:
        raise InvalidArgumentError(done.stderr.strip())
    return TraceReport(done.stdout)
