"""Describes what the figures were taken on."""

import os
import platform
import re
from pathlib import Path

from programs import PEERS, MeasurementError, Setup, run
from tables import table

PACKAGES = {
    "rmm": "librmm_cu13-*.dist-info",
    "umf": "conda-meta/umf-*.json",
    "vma": "conda-meta/vulkan-memory-allocator-*.json",
}


def find(pattern: str, text: str) -> str:
    match = re.search(pattern, text, re.MULTILINE)
    return match[1] if match else "unknown"


def first_line(*command: str | Path) -> str:
    try:
        return run(command).partition("\n")[0]
    except (OSError, MeasurementError):
        return "unknown"


def peer_version(setup: Setup, peer: str) -> str:
    if peer not in setup.allocators():
        return "not installed" if setup.with_peers else "left out"
    names = " ".join(path.name for path in (setup.build / "peers" / peer).glob(PACKAGES[peer]))
    return find(r"-(\d+(?:\.\d+)+)", names)


def describe(setup: Setup, root: Path) -> str:
    processor = find(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    cache = (setup.build / "CMakeCache.txt").read_text()
    compiler = first_line(find(r"^CMAKE_C_COMPILER:\w+=(.*)", cache), "--version")
    flags = find(r"^CMAKE_C_FLAGS_RELEASE:\w+=(.*)", cache)
    system = platform.freedesktop_os_release().get("PRETTY_NAME", "Linux")
    rows = [
        ["processor", f"{processor}, {len(os.sched_getaffinity(0))} CPUs"],
        ["load at the start", f"{os.getloadavg()[0]:.1f}"],
        ["system", f"{system}, {platform.machine()}, {' '.join(platform.libc_ver())}"],
        ["compiler", f"{compiler}, {flags}"],
        ["tonnage", first_line("git", "-C", root, "describe", "--always", "--dirty")],
        ["device", "emulated, or the CUDA stand-in; no GPU"],
        *([title, peer_version(setup, peer)] for peer, title in PEERS.items()),
    ]
    return table(["", ""], rows, numeric=False)
