"""Writes the table of docs/configuration.md from the library's: options_table.py TONNAGE."""

import re
import subprocess
import sys

from pages import ROOT

PAGE = ROOT / "docs" / "configuration.md"
TABLE = re.compile(r"^\| key \| default \|.*?\n\n", flags=re.M | re.S)
OPTION = re.compile(r"^  ([a-z._]+): (.*?)(?: \(default (.*)\))?\n {6}(.*)$", flags=re.M)

# Where a key links to.
MORE = {
    "backend": "backends.md#choosing",
    "backend.path": "backends.md#choosing",
    "devices": "#selectors",
    "budget": "#amounts",
    "budget.shared": "sharing.md#shared-budgets",
    "budget.shared_limit": "#amounts",
    "budget.shared_folder": "sharing.md#the-ledger",
    "budget.named": "budgets.md#named-budgets",
    "pool.remap": "budgets.md#pages-or-slabs",
    "pool.handle_size": "budgets.md#pages-or-slabs",
    "pool.reserve": "#amounts",
    "pool.decay": "budgets.md#giving-memory-back",
    "host.headroom": "budgets.md#the-hosts-memory",
    "emu.devices": "machines.md",
    "emu.topology": "machines.md#topologies",
    "emu.profile": "machines.md#profiles",
    "check": "testing-without-a-gpu.md#checks-on-a-real-device",
    "emu.check": "testing-without-a-gpu.md#races",
    "emu.skip_kernels": "testing-without-a-gpu.md#a-ci-job",
    "emu.hostile": "testing-without-a-gpu.md#hostile-modes",
    "emu.seed": "testing-without-a-gpu.md#delay",
    "emu.lose_device": "testing-without-a-gpu.md#faults",
    "emu.take_memory": "testing-without-a-gpu.md#faults",
    "emu.compiler": "testing-without-a-gpu.md#kernels-from-source",
    "emu.corrupt_link": "testing-without-a-gpu.md#faults",
    "fault.allocation": "testing-without-a-gpu.md#faults",
    "fault.counter": "testing-without-a-gpu.md#faults",
    "log": "testing-without-a-gpu.md#the-log-and-leaks",
    "record": "traces.md#recording",
    "environment": "#sources",
}


def cell(text):
    return re.sub(r"([*<`\\[])", r"\\\1", text.replace("|", ", "))


def table(command):
    text = subprocess.run(
        [command, "help", "options"], capture_output=True, text=True, check=True
    ).stdout
    rows = ["| key | default | values | meaning |", "|---|---|---|---|"]
    for key, values, default, meaning in OPTION.findall(text):
        name = f"[`{key}`]({MORE[key]})" if key in MORE else f"`{key}`"
        default = f"`{default}`" if default else "unset"
        rows.append(f"| {name} | {default} | {cell(values)} | {cell(meaning)} |")
    return "\n".join(rows) + "\n\n"


def current_page(command):
    text, count = TABLE.subn(lambda _: table(command), PAGE.read_text())
    if count != 1:
        raise ValueError(f"{PAGE} has {count} tables of options")
    return text


if __name__ == "__main__":
    PAGE.write_text(current_page(sys.argv[1]))
