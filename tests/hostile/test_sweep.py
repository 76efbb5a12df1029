"""tonnage sweep, over a program that mishandles refusals as its arguments say."""

import json
import os
import pty
import shlex
import signal
import subprocess
import time
from pathlib import Path

from command import COMMAND, CommandTest, environment

CARELESS = os.environ["TEST_CARELESS"]
# Starts a grandchild, prints its process id, and waits.
PARENT = "sleep 600 & echo $! > started; wait"


def is_running(number):
    try:
        return Path(f"/proc/{number}/stat").read_text().rsplit(")")[-1].split()[0] not in "ZX"
    except OSError:
        return False


class Sweep(CommandTest):
    def setUp(self):
        super().setUp()
        self.scratch = self.folder / "a scratch"
        self.scratch.mkdir()
        self.addCleanup(lambda: self.assertEqual(list(self.scratch.iterdir()), []))

    def execute(self, *words, **how):
        return super().execute(*words, **{"TMPDIR": str(self.scratch), **how})

    def sweep(self, *command, flags="", **how):
        done = self.tonnage("sweep", "--json", *flags.split(), "--", *command, **how)
        return json.loads(done.stdout)

    def reasons(self, *command, **how):
        report = self.sweep(*command, code=1, **how)
        return {run["allocation"]: run["reasons"] for run in report["failures"]}

    def assert_ends(self, number):
        for _ in range(2000):
            if not is_running(number):
                return
            time.sleep(0.01)
        self.fail(f"process {number} outlived the sweep")

    def test_a_program_that_recovers_or_reports_passes(self):
        done = self.tonnage("sweep", CARELESS, "recover", "report", "--json")
        self.assertEqual(done.stdout, "Swept 3 of 3 allocations: 3 passed, 0 failed.\n")
        self.assertEqual(done.stderr, "")
        strict = self.reasons(CARELESS, "recover", "report", flags="--require-success")
        self.assertEqual(strict, {2: ["status"]})

    def test_each_kind_of_failure_is_found_at_its_allocation(self):
        actions = ("keep", "recover", "crash", "leak", "race", "overflow")
        report = self.sweep(CARELESS, *actions, code=1)
        runs = {run["allocation"]: run for run in report["failures"]}
        self.assertEqual(
            {number: run["reasons"] for number, run in runs.items()},
            {3: ["signal"], 4: ["leak"], 5: ["race"], 6: ["sanitizer"]},
        )
        self.assertEqual((report["allocation_count"], report["passed"]), (6, 2))
        self.assertEqual((report["clean"]["leak_count"], runs[4]["leak_count"]), (1, 3))
        self.assertEqual(runs[3]["signal"], signal.SIGABRT)
        self.assertEqual(runs[3]["output"], ["about to crash"])
        self.assertRegex(runs[3]["fault"], "crash.*careless")
        self.assertIn("heap-buffer-overflow", runs[6]["sanitizer"][0])

    def test_the_printed_line_repeats_a_failure_whatever_the_arguments_hold(self):
        odd = 'it\'s $(odd); "very"'
        text = self.tonnage("sweep", "--", CARELESS, odd, "crash", code=1).stdout
        self.assertIn("With allocation 2 refused, the command died of signal 6", text)
        self.assertIn("about to crash", text)
        line = text.split("repeat:")[1].splitlines()[0]
        again = self.execute("sh", "-c", f"{line}; echo $?", TMPDIR=str(self.folder))
        self.assertEqual(again.stdout, "134\n")
        self.assertEqual(shlex.split(line)[1:], [CARELESS, odd, "crash"])

    def test_the_count_spans_processes_and_a_runner_hides_neither_crash_nor_report(self):
        script = '"$0" recover overflow >/dev/null 2>&1; "$0" recover crash'
        self.assertEqual(
            self.reasons("sh", "-c", script, CARELESS), {2: ["sanitizer"], 4: ["signal"]}
        )

    def test_only_a_sanitizers_own_lines_count_as_its_report(self):
        script = '"$0" recover; yes | head -c 1000000; printf "$1"'
        self.sweep("sh", "-c", script, CARELESS, "ERROR: no Sanitizer: panic: runtime error: \\377")
        report = self.sweep("sh", "-c", script, CARELESS, "a.c:4:9: runtime error: x", code=1)
        self.assertEqual(report["clean"]["reasons"], ["sanitizer"])
        self.assertEqual(report["clean"]["output"], ["y"] * 15 + ["a.c:4:9: runtime error: x"])

    def test_a_range_or_an_even_spread_limits_the_runs(self):
        chosen = {
            "--range 4": [4],
            "--range 8-": [8, 9],
            "--range 8-50 --most 7": [8, 9],
            "--most 3": [1, 5, 9],
            "--range 2-7 --most 2": [2, 7],
            "--most 1": [1],
        }
        for flags, numbers in chosen.items():
            self.assertEqual(list(self.reasons(CARELESS, *["crash"] * 9, flags=flags)), numbers)
        self.assert_refused(("sweep", "--range", "2", CARELESS, "crash"), "last allocation is 1")

    def test_a_clean_run_that_fails_or_allocates_nothing_ends_the_sweep(self):
        done = self.tonnage("sweep", "-o", "budgte=1G", CARELESS, "recover", code=1)
        self.assertIn("With nothing refused, the command exited with status 5", done.stdout)
        self.assertIn("did you mean budget?", done.stderr)
        deaf = "environment=off;backend=emu"
        done = self.tonnage("sweep", CARELESS, "crash", CARELESS_OPTIONS=deaf, code=1)
        self.assertIn("environment=off", done.stderr)

    def test_a_run_that_never_reaches_its_allocation_is_no_pass(self):
        script = 'test -e seen || "$0" recover; touch seen; "$0" recover'
        report = self.sweep("sh", "-c", script, CARELESS)
        self.assertEqual((report["passed"], report["unreached"]), (1, 1))

    def test_the_users_options_hold_and_emulation_is_only_the_default(self):
        def in_force(flags="", **variables):
            script = '"$0" info --json > seen'
            self.sweep("sh", "-c", script, COMMAND, flags=flags, code=1, **variables)
            options = json.loads((self.folder / "seen").read_text())["options"]
            return {option["key"]: option["value"] for option in options}

        seen = in_force("-o emu.seed=2", TONNAGE_OPTIONS="emu.seed=1\nbudget=1GiB")
        self.assertEqual((seen["backend"], seen["emu.seed"], seen["budget"]), ("emu", "2", "1GiB"))
        config = str(self.write("backend = auto\n", "named.ini"))
        self.assertEqual(in_force(TONNAGE_CONFIG=config)["backend"], "auto")
        self.assertEqual(in_force(TONNAGE_BACKEND="auto")["backend"], "auto")
        self.assertEqual(in_force("-o backend=emu", TONNAGE_BACKEND="auto")["backend"], "emu")

    def test_a_hang_is_killed_with_its_whole_group_while_a_terminal_shows_progress(self):
        screen, terminal = pty.openpty()
        self.addCleanup(os.close, screen)
        self.addCleanup(os.close, terminal)
        words = [COMMAND, "sweep", "--json", "--timeout", "2", "sh", "-c", PARENT]
        variables = environment(TMPDIR=str(self.scratch))
        done = subprocess.run(
            words,
            stdout=subprocess.PIPE,
            stderr=terminal,
            cwd=self.folder,
            env=variables,
            check=False,
        )
        self.assertEqual(json.loads(done.stdout)["clean"]["reasons"], ["timeout"])
        self.assertIn(b"\rthe clean run", os.read(screen, 4096))
        self.assert_ends(int((self.folder / "started").read_text()))

    def test_an_interruption_ends_the_command_and_leaves_no_file(self):
        started = self.folder / "started"
        os.mkfifo(started)
        for ending in (signal.SIGINT, signal.SIGTERM):
            with subprocess.Popen(
                ["env", "--default-signal", COMMAND, "sweep", "sh", "-c", PARENT],
                cwd=self.folder,
                env=environment(TMPDIR=str(self.scratch)),
            ) as sweep:
                grandchild = int(started.read_text())
                self.assertTrue(list(self.scratch.iterdir()))
                sweep.send_signal(ending)
            self.assertEqual(sweep.returncode, -ending)
            self.assert_ends(grandchild)
