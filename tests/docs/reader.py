"""A reader of the pages, who has installed tonnage and tries each block in a folder of its own.

The machine has four cards of the CUDA stand-in, and PoCL. CONTRIBUTING.md lists the marks.
"""

import json
import os
import re
import signal
import struct
import subprocess
import tempfile
import textwrap
from contextlib import suppress
from pathlib import Path

from pages import ROOT

HERE = Path(__file__).resolve().parent
BUILD = Path(os.environ["TEST_BUILD"])
COMPILE = '"$TEST_CC" -std=c11 -g -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Werror'
LINK = '-I"$PREFIX/include" -L"$LIBRARIES" -Wl,-rpath,"$LIBRARIES" -ltonnage -ldl'
CUDA = f'-isystem "$TEST_CUDA_INCLUDE" -L"{BUILD}/tests/standins/cuda" -lcudart'
EMULATED = "TONNAGE_BACKEND=emu TONNAGE_OPTIONS='emu.hostile=on; emu.devices=2x24GiB'"


class Broken(AssertionError):
    pass


def safetensors():
    header = json.dumps({"h.0.weight": {"dtype": "U8", "shape": [8], "data_offsets": [0, 8]}})
    return struct.pack("<Q", len(header)) + header.encode() + bytes(8)


def job_script(text):
    """The steps of a GitHub Actions job, but for those that install packages."""
    steps = re.findall(r"^[- ] run: (?:\|\n((?:    .*\n)+)|(.*\n))", text, flags=re.M)
    scripts = [textwrap.dedent(long + short) for long, short in steps]
    if not scripts or len(scripts) != text.count("run:"):
        raise Broken("the job has no step, or one that this test cannot read")
    return "".join(script for script in scripts if not script.startswith("sudo apt-get "))


def assert_shown(shown, printed):
    """Line breaks and spacing may differ, and ... stands for anything."""
    pieces = (re.escape(" ".join(piece.split())) for piece in shown.split("..."))
    if not re.search(".*".join(pieces), " ".join(printed.split())):
        raise Broken(f"the page shows:\n{shown}but the output is:\n{printed}")


class Reader:
    def __init__(self, home):
        self.home = home
        self.printed = {}
        prefix = home / ".local"
        libraries = prefix / os.environ["TEST_LIBDIR"]
        self.environment = {
            **os.environ,
            "HOME": str(home),
            "PREFIX": str(prefix),
            "LIBRARIES": str(libraries),
            "PATH": f"{HERE / 'commands'}:{prefix / 'bin'}:{os.environ['PATH']}",
            "PKG_CONFIG_PATH": str(libraries / "pkgconfig"),
            "CMAKE_PREFIX_PATH": str(prefix),
            "STANDIN_DEVICES": "24GiB,24GiB,24GiB,24GiB",
            "TONNAGE_CONFIG": str(home / "tonnage.ini"),
        }
        (home / "tonnage.ini").write_text(f"budget.shared_folder = {home}\n")
        (home / "model.safetensors").write_bytes(safetensors())
        self.shell(
            f"""
            "$TEST_CMAKE" --install "$TEST_BUILD" --prefix "$PREFIX"
            [[ -e $PREFIX/lib ]] || ln -s "$LIBRARIES" "$PREFIX/lib"
            cp "{ROOT}/examples/saxpy.c" app.c
            {COMPILE} "{ROOT}/examples/first_buffer.c" -o app {LINK}
            TONNAGE_OPTIONS='backend=emu; record=app.trace' ./app
            """,
            home,
        )

    def folder(self):
        """With what the pages take for granted: the examples, and the reader's own files."""
        folder = Path(tempfile.mkdtemp(dir=self.home))
        (folder / "examples").symlink_to(ROOT / "examples")
        for name in ("app.c", "model.safetensors", "app.trace"):
            (folder / name).symlink_to(self.home / name)
        for name in ("program", "my_test", "train", "serve"):
            (folder / name).symlink_to(self.home / "app")
        return folder

    def shell(self, script, folder):
        # `set -e` passes over a failure that comes before &&.
        strict = script.replace(" && ", "; ")
        with subprocess.Popen(
            ["bash", "-euo", "pipefail", "-c", strict],
            cwd=folder,
            env=self.environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        ) as process:
            try:
                output = process.communicate(timeout=300)[0]
            except subprocess.TimeoutExpired:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
                raise
        if process.returncode:
            raise Broken(f"exit status {process.returncode} from:\n{script}\n{output}")
        return output

    def run_c(self, text, frame, folder):
        (folder / "block.c").write_text(text)
        source = f'-I. "{HERE}/frames/{frame}.c" "{HERE}/frame.c"' if frame else "block.c"
        uses_cuda = frame in ("cuda", "graph")
        build = f"{COMPILE} {source} -o block {LINK} {CUDA if uses_cuda else ''}"
        return self.shell(f"{build}\n{'' if uses_cuda else EMULATED} ./block", folder)

    def run_console(self, text, folder):
        before, *commands = re.split(r"^\$ ", text, flags=re.M)
        if before or not commands:
            raise Broken("a console block starts with $")
        for command, _, shown in (entry.partition("\n") for entry in commands):
            assert_shown(shown, self.shell(command, folder))
        return ""

    def run_unmarked(self, block, folder):
        if block.language == "c":
            return self.run_c(block.text, "" if "int main(" in block.text else "plain", folder)
        if block.language == "sh":
            return self.shell(block.text, folder)
        if block.language == "yaml":
            return self.shell(job_script(block.text), folder)
        if block.language == "console":
            return self.run_console(block.text, folder)
        raise Broken("nothing says how to check this block; CONTRIBUTING.md lists the marks")

    def check(self, block):
        """Raises Broken. Blocks must come in the order of their page."""
        kind, _, detail = block.mark.partition(": ")
        folder = self.folder()
        printed = ""
        if not kind:
            printed = self.run_unmarked(block, folder)
        elif kind == "frame":
            printed = self.run_c(block.text, detail, folder)
        elif kind == "input to" and "$BLOCK" in detail:
            (folder / "block").write_text(block.text)
            printed = self.shell(f'BLOCK="$PWD/block"\n{detail}', folder)
        elif kind == "excerpt of":
            assert_shown(block.text, (ROOT / detail).read_text())
        elif kind == "printed by" and detail == "the block above":
            assert_shown(block.text, self.printed.get(block.above.place, ""))
        elif kind == "printed by" and detail:
            assert_shown(block.text, self.shell(detail, folder))
        elif kind != "not run" or not detail:
            raise Broken(f"this test does not know the mark: {block.mark}")
        self.printed[block.place] = printed
