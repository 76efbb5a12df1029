#!/usr/bin/env python3
"""Checks that the source depends one way: folder on folder, and file on file."""

import re
import sys
from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

# A folder of core includes only those before it. docs/architecture.md has the job of each.
CORE_IN_ORDER = """
    base config loader sharing ranges order record placement timeline limits pool
    device observe pressure pause trim lifetime stream budget buffer work program arena sending plan
    tensor context
"""
CORE = CORE_IN_ORDER.split()
# From this folder on, others may include only the header that has the folder's name.
FIRST_ROOM = "timeline"
# The fast path is inline, so its caller sees a second header.
EXCEPTIONS = {("buffer", "pool/fast.h")}

# Each tree, and the folder that its includes are relative to. A tree's functions link together.
TREES = {
    "core": "core",
    "tools": "tools",
    "layer": "layer",
    **{f"backends/{name}": "backends" for name in ("emu", "gpu", "opencl", "vulkan")},
}

Graph = dict[str, set[str]]

NOT_CODE = re.compile(r'/\*.*?\*/|"(?:\\.|[^"\\\n])*"', re.S)
FUNCTION = re.compile(r"^(\w[^;{}()=#]*?)\b(\w+)\([^;{}]*\)\n\{\n(.*?)^\}", re.S | re.M)


def includes(path: Path) -> list[str]:
    return re.findall(r'^#include "(.+)"', path.read_text(), re.M)


def check_core(core: Path) -> Iterator[str]:
    for path in sorted(core.rglob("*.[ch]")):
        folder = path.relative_to(core).parts[0]
        if folder not in CORE:
            yield f"{path}: core/{folder} has no place in ci/layers.py"
            continue
        for header in includes(path):
            other = header.split("/")[0]
            if other == folder or other not in CORE:
                continue
            if CORE.index(other) > CORE.index(folder):
                yield f"{path}: includes {header}, but core/{other} is above core/{folder}"
            elif (
                CORE.index(other) >= CORE.index(FIRST_ROOM)
                and header != f"{other}/{other}.h"
                and (folder, header) not in EXCEPTIONS
            ):
                yield f"{path}: includes {header}, which is private to core/{other}"


def include_graph(tree: Path, base: Path) -> Graph:
    """From each folder to those that it includes, other than the folders around it."""
    graph: Graph = {}
    for path in tree.rglob("*.[ch]"):
        folders = {(base / name).parent for name in includes(path) if (base / name).exists()}
        graph.setdefault(str(path.parent), set()).update(map(str, folders - set(path.parents)))
    return graph


def call_graph(tree: Path) -> Graph:
    """From each source file to those whose functions it names, also through inline functions."""
    code = {path: NOT_CODE.sub("", path.read_text()) for path in tree.rglob("*.[ch]")}
    defined_in: dict[str, str] = {}
    inline: Graph = {}
    for path, text in code.items():
        for prefix, name, body in FUNCTION.findall(text):
            if path.suffix == ".h":
                inline[name] = set(re.findall(r"\w+", body))
            elif "static" not in prefix and name != "main":
                defined_in[name] = str(path)
    graph: Graph = {}
    for path, text in code.items():
        if path.suffix == ".h":
            continue
        names = set(re.findall(r"(?<![.>\w])\w+", text))
        while more := set().union(*(inline[name] for name in names & inline.keys())) - names:
            names |= more
        graph[str(path)] = {defined_in[name] for name in names & defined_in.keys()} - {str(path)}
    return graph


def find_cycle(graph: Graph, verb: str) -> Iterator[str]:
    try:
        TopologicalSorter({node: sorted(graph[node]) for node in sorted(graph)}).prepare()
    except CycleError as error:
        yield "a cycle: " + f" {verb} ".join(reversed(error.args[1]))


def check(root: Path) -> Iterator[str]:
    yield from check_core(root / "core")
    for tree, base in TREES.items():
        for path in sorted((root / tree).rglob("*.[ch]")):
            if any(name.startswith("..") for name in includes(path)):
                yield f"{path}: includes a header by a relative path"
        yield from find_cycle(include_graph(root / tree, root / base), "includes")
        yield from find_cycle(call_graph(root / tree), "calls")


if __name__ == "__main__":
    faults = list(check(Path(sys.argv[1] if len(sys.argv) > 1 else ".")))
    sys.exit("\n".join(faults) if faults else 0)
