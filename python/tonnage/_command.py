"""The `tonnage` command that pip installs. The real program lies inside the package."""

from __future__ import annotations

import contextlib
import os
import signal
import sys
from typing import NoReturn

from . import _native

# Beside the bindings, which in an editable install are not beside this file.
PROGRAM = os.path.join(os.path.dirname(_native.__file__), "bin", "tonnage")


def _undo_locale_coercion() -> None:
    """In the C locale Python sets LC_CTYPE, which a program under `tonnage run` should not see."""
    with contextlib.suppress(OSError), open("/proc/self/environ", "rb") as file:
        given = [each for each in file.read().split(b"\0") if each.startswith(b"LC_CTYPE=")]
        os.environb.pop(b"LC_CTYPE", None)
        if given:
            os.environb[b"LC_CTYPE"] = given[0].partition(b"=")[2]


def become_program(arguments: list[str]) -> NoReturn:
    """Replaces this process, so that signals and the exit status are the program's own."""
    # Python ignores these two, and the program would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    _undo_locale_coercion()
    try:
        os.execv(PROGRAM, [PROGRAM, *arguments])
    except OSError as error:
        print(f"tonnage: cannot run {PROGRAM}: {error.strerror}", file=sys.stderr)
        sys.exit(126)


def main() -> NoReturn:
    if sys.argv[1:2] == ["plan"]:
        from ._model_plan import run_command_on_hub

        if (status := run_command_on_hub(sys.argv[1:])) is not None:
            sys.exit(status)
    become_program(sys.argv[1:])
