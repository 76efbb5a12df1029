"""Compiles CUDA or HIP device code into a shared library for the CPU. rtc.c runs it.

usage: compile.py CLANG ARCHITECTURE < text > image

The exit status is 1 if the text does not compile.
"""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

HEADERS = ["kernel.h", "device.hpp", "threads.hpp"]
FLAGS = ["-std=c++17", "-fsigned-char", "-fno-strict-aliasing", "-fno-exceptions", "-fPIC"]
LINK = ["-fno-threadsafe-statics", "-shared", "-Wl,-Bsymbolic,-z,defs", "-lm", "-ldl"]
KERNEL = rb"(?s)STANDIN_GLOBAL\s+void\s+(?:STANDIN_BOUNDS(\(.*?\))\s*)?((\w+)\s*\([^{;]*\{)"


def register(match):
    """Adds the kernel to the image's list, from the first line of its body."""
    bounds, header, name = match.groups(b"0")
    return (
        b'void %s __attribute__((used, section("standin_kernels"), aligned(8))) static '
        b'standin_kernel standin_self = standin_entry<%s>::describe("%s", %s);'
    ) % (header, name, name, bounds)


def run_clang(clang, arguments, text):
    result = subprocess.run([clang, *FLAGS, *arguments], input=text, stdout=subprocess.PIPE)
    if result.returncode:
        sys.exit(1)
    return result.stdout


def main():
    clang, architecture = sys.argv[1:]
    text = b'#define STANDIN_ARCHITECTURE "%s"\n' % architecture.encode()
    text += b"".join(Path(__file__).with_name(name).read_bytes() for name in HEADERS)
    text += b'#line 1 "/prelude"\n' + sys.stdin.buffer.read()
    expanded = re.sub(KERNEL, register, run_clang(clang, ["-E", "-xc++", "-"], text))
    with tempfile.TemporaryDirectory() as folder:
        image = Path(folder, "image")
        run_clang(clang, ["-xc++-cpp-output", "-", *LINK, "-o", image], expanded)
        sys.stdout.buffer.write(image.read_bytes())


main()
