"""`tonnage plan` from Python, and for a model on the Hub."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from ._command import PROGRAM
from ._errors import Error, InvalidArgumentError
from ._native import to_bytes
from ._sizes import Size

# Slow imports are inside the functions, since every start of the command imports this file.
if TYPE_CHECKING:
    import subprocess


def _run(arguments: list[str]) -> subprocess.CompletedProcess[str]:
    import subprocess

    return subprocess.run(
        [PROGRAM, *arguments], capture_output=True, encoding="utf-8", errors="replace", check=False
    )


def _run_on_hub(arguments: list[str], at: int) -> subprocess.CompletedProcess[str]:
    """The argument at that index is a name on the Hub."""
    import tempfile
    from pathlib import Path

    from ._hub import fetch_headers

    with tempfile.TemporaryDirectory(prefix="tonnage-") as folder:
        name, path = fetch_headers(arguments[at], Path(folder))
        done = _run([*arguments[:at], str(path), *arguments[at + 1 :]])
    done.stdout, done.stderr = done.stdout.replace(folder, name), done.stderr.replace(folder, name)
    return done


def run_command_on_hub(arguments: list[str]) -> int | None:
    """Returns the exit status of `tonnage ARGUMENTS`, or None if they name no model on the Hub."""
    from ._hub import is_hub_name

    at = next((i for i, each in enumerate(arguments) if is_hub_name(each)), None)
    if at is None or "--help" in arguments or "-h" in arguments:
        return None
    try:
        done = _run_on_hub(arguments, at)
    except Error as error:
        printable = "".join(each if each.isprintable() else "?" for each in str(error))
        print(f"tonnage: {printable}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    sys.stdout.write(done.stdout)
    sys.stderr.write(done.stderr)
    return done.returncode


def plan(
    model: str | os.PathLike[str],
    devices: Iterable[Size] | None = None,
    *,
    context: int | None = None,
    sequences: int | None = None,
    cache_type: str | None = None,
    dtype: object = None,
    weights_only: bool = False,
    spill: bool = False,
) -> dict[str, Any]:
    """Says whether a model fits, with its cache and working memory. Returns the command's JSON.

    Args:
        model: a path, or a name on the Hub such as "Qwen/Qwen3-8B", of which only the config and
            the headers are fetched.
        devices: the size of each card, such as "24GiB". By default, this machine's are measured.
        context: tokens for each sequence.
        dtype: what the weights will be loaded as, by its name or as a torch dtype.

    Raises:
        InvalidArgumentError: the model was not found or cannot be read, or an argument is wrong.
        UnavailableError: the model is gated, or the Hub cannot be reached.
    """
    import json

    from ._hub import is_hub_name

    if isinstance(devices, str):
        raise TypeError('the devices are a list, as in ["24GiB", "12GiB"]')
    is_remote = isinstance(model, str) and is_hub_name(model)
    arguments = ["plan", str(model) if is_remote else os.path.abspath(model), "--json"]
    if devices is not None:
        sizes = ",".join(str(to_bytes(size)) for size in devices)
        arguments += ["-o", "backend=emu", "-o", f"emu.devices={sizes}"]
    values = {"context": context, "sequences": sequences, "cache-type": cache_type, "dtype": dtype}
    arguments += [f"--{name}={value}" for name, value in values.items() if value is not None]
    arguments += ["--weights-only"] * weights_only + ["--spill"] * spill
    done = _run_on_hub(arguments, 1) if is_remote else _run(arguments)
    if not done.stdout:
        raise InvalidArgumentError(done.stderr.strip().removeprefix("tonnage: "))
    result: dict[str, Any] = json.loads(done.stdout)
    return result
