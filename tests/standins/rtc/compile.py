"""Compiles CUDA or HIP device code into a shared library for the CPU, for rtc.c.

usage: compile.py CLANG CACHE ARCHITECTURE < text > image

The exit status is 1 if the text does not compile. STANDIN_CACHE names another folder for the cache.
"""

import hashlib
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).parent
FLAGS = ["-std=c++17", "-fsigned-char", "-fno-strict-aliasing", "-O1", "-fPIC"]
KERNEL = re.compile(rb"STANDIN_GLOBAL\s+void\s+(?:STANDIN_BOUNDS(\(.*?\))\s*)?(\w+)\s*\([^{;]*\{", re.S)


def register(match):
    """Adds the kernel to the image's list, from the first line of its body."""
    bounds, name = match[1] or b"0", match[2]
    return b"void " + match.string[match.start(2) : match.end()] + (
        b'__attribute__((used, section("standin_kernels"), aligned(8))) static standin_kernel '
        b'standin_self = standin_entry<%s>::describe("%s", %s);' % (name, name, bounds)
    )


def run_clang(clang, arguments, text):
    result = subprocess.run([clang, *FLAGS, *arguments], input=text, stdout=subprocess.PIPE)
    if result.returncode:
        sys.exit(1)
    return result.stdout


def main():
    clang, cache, architecture = sys.argv[1:]
    text = b'#define STANDIN_ARCHITECTURE "%s"\n' % architecture.encode()
    text += b"".join((HERE / name).read_bytes() for name in ("kernel.h", "device.hpp", "threads.hpp"))
    text += b'#line 1 "/prelude"\n' + sys.stdin.buffer.read()
    key = hashlib.sha256(Path(__file__).read_bytes() + text).hexdigest()
    image = Path(os.environ.get("STANDIN_CACHE", cache), key)
    if not image.exists():
        image.parent.mkdir(parents=True, exist_ok=True)
        expanded = KERNEL.sub(register, run_clang(clang, ["-E", "-xc++", "-"], text))
        with tempfile.TemporaryDirectory(dir=image.parent) as folder:
            made = Path(folder, "image")
            link = ["-shared", "-Wl,-Bsymbolic,-z,defs", "-lm", "-ldl", "-o", made]
            plain = ["-fno-exceptions", "-fno-threadsafe-statics", "-xc++-cpp-output", "-"]
            run_clang(clang, plain + link, expanded)
            made.replace(image)
    sys.stdout.buffer.write(image.read_bytes())


main()
