"""Sizes, as arguments and as text."""

from __future__ import annotations

from typing import SupportsIndex

Size = SupportsIndex | str
"""Bytes, or text such as "1.5GiB" or "500 MB"."""

NO_LIMIT = 2**64 - 1


def format_size(nbytes: int) -> str:
    """Such as "1.5 GiB"."""
    power = min(max(nbytes.bit_length() - 1, 0) // 10, 6)
    unit = ("B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB")[power]
    return f"{nbytes / 1024**power:.4g} {unit}"
