"""With several times the buffers, streams or devices, these take no more instructions each."""

import os
import re
import shutil
import subprocess
import tempfile
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

MOST_GROWTH = 1.5


def instructions(things, count, options):
    """For each phase of the harness, the calling thread's instructions for one operation."""
    with tempfile.TemporaryDirectory() as folder:
        callgrind = [
            "valgrind",
            "--tool=callgrind",
            "--collect-atstart=no",
            "--read-inline-info=no",
        ]
        command = [*callgrind, f"--callgrind-out-file={folder}/out", os.environ["TEST_HARNESS"]]
        done = subprocess.run(
            [*command, "scale", things, str(count), f"emu.check=off; {options}"],
            capture_output=True,
            text=True,
            check=False,
        )
        if "debuginfo reader" in done.stderr:
            raise unittest.SkipTest("this Valgrind cannot read the compiler's debug information")
        assert done.returncode == 0, done.stderr
        rows = (line.split("\t") for line in done.stdout.splitlines())
        operations = {row[0]: int(row[2]) for row in rows if len(row) == 3}
        costs = {}
        for dump in Path(folder).glob("out.*"):
            text = dump.read_text()
            name = re.search(r"^desc: Trigger: Client Request: (.*)", text, re.MULTILINE)[1]
            costs[name] = (
                int(re.search(r"^totals: (\d+)", text, re.MULTILINE)[1]) / operations[name]
            )
        return costs


@unittest.skipUnless(shutil.which("valgrind"), "Valgrind is not installed")
class Counts(unittest.TestCase):
    def check_flat(self, things, few, many, options, phases):
        with ThreadPoolExecutor() as pool:
            before, after = pool.map(lambda n: instructions(things, n, options), (few, many))
        for phase in phases:
            with self.subTest(phase):
                self.assertLess(after[phase], MOST_GROWTH * before[phase])

    def test_buffers_add_nothing_to_refusals_trims_or_syncs(self):
        phases = [
            "free one, allocate another",
            "be refused: over the budget",
            "trim beside dedicated ones",
            "sync beside those frees",
        ]
        self.check_flat("buffers", 2000, 6000, "pool.remap=on", phases)

    def test_streams_that_take_turns_do_not_search_each_other(self):
        phases = ["allocate and free", "list named budgets"]
        self.check_flat("streams", 20, 60, "pool.remap=off", phases)

    def test_an_address_is_found_without_visiting_each_device(self):
        self.check_flat("devices", 2, 20, "pool.remap=off", ["find by address"])
