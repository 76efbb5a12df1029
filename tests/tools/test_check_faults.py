"""tonnage check on faulty_plugin.c: whatever a driver does ends as a named failure."""

import json
import os
import signal
import subprocess
import time

from command import COMMAND, CommandTest, environment

PLUGIN = {
    "TONNAGE_BACKEND_PATH": os.environ["TEST_PLUGINS"],
    "TONNAGE_OPTIONS": "emu.devices=1GiB;pool.remap=on",
}
COPY = "transfers/copy_moves_only_its_range"
# A copy, and cases with none before and after it.
AROUND_COPY = ("--cases", "transfers/*_only_its_range")


class Faults(CommandTest):
    def check(self, fault, *words, code=1):
        return self.report("check", *words, code=code, TEST_FAULT=fault, **PLUGIN)

    def assert_only_the_copy_failed(self, report, phrase):
        (failure,) = report["failures"]
        where = [failure[key] for key in ("case", "device", "peer", "pool")]
        self.assertEqual(where, [COPY, "faulty:0", None, "remap"])
        self.assertIn(phrase, failure["message"])
        self.assertEqual((report["passed"], report["failed"]), (3, 1))

    def test_a_correct_plugin_passes_and_what_it_lacks_is_skipped(self):
        report = self.check("none", "--cases", "lending/*,transfers/*", code=0)
        self.assertGreater(report["passed"], 10)
        reasons = [skip["reason"] for skip in report["skips"]]
        self.assertIn("the backend faulty takes no lent stream", reasons)

    def test_wrong_bytes_fail_the_case_that_saw_them(self):
        report = self.check("corrupt", *AROUND_COPY)
        self.assert_only_the_copy_failed(report, "tools/check/cases/transfers.c:")

    def test_wrong_bytes_fail_the_stress_run_too(self):
        (failure,) = self.check("corrupt", "--cases", "stress/one_*")["failures"]
        self.assertEqual(failure["case"], "stress/one_thread_keeps_its_data")
        self.assertIn("saw a wrong byte", failure["output"])

    def test_a_crash_fails_one_case_and_keeps_the_drivers_output(self):
        report = self.check("crash", *AROUND_COPY)
        self.assert_only_the_copy_failed(report, f"signal {signal.SIGUSR1.value}")
        self.assertEqual(report["failures"][0]["output"], "last words\n\x1b[2J\ufffd")
        self.assertEqual(report["devices"][0]["name"], 'Odd "GPU"\x1b[2J\ufffd')

    def test_the_text_report_names_the_failure_and_shows_odd_bytes_safely(self):
        done = self.tonnage("check", *AROUND_COPY, code=1, TEST_FAULT="crash", **PLUGIN)
        self.assertIn(f"  {COPY} on faulty:0 (remap)\n    crashed", done.stdout)
        self.assertIn("    | last words\n    | \\x1B[2J\\xFF\n", done.stdout)
        self.assertIn('Odd "GPU"\\x1B[2J\\xFF', done.stdout)
        self.assertEqual(done.stderr, "")

    def test_hangs_fail_their_cases_until_the_device_is_given_up(self):
        # Each of these writes, and so hangs: no passing case races the timeout.
        report = self.check("hang-on-write", *AROUND_COPY, "--timeout", 2)
        self.assertIn(COPY, [failure["case"] for failure in report["failures"]])
        messages = [failure["message"] for failure in report["failures"]]
        self.assertEqual(messages, ["hung: no answer in 2 s (see --timeout)"] * 3)
        skip = {"count": 1, "reason": "too many earlier cases hung on the device"}
        self.assertEqual(report["skips"], [skip])

    def test_a_crash_while_listing_or_at_exit_is_named(self):
        for fault, name in (
            ("crash-on-listing", "process/lists_the_devices"),
            ("crash-at-exit", "process/exits_cleanly"),
        ):
            with self.subTest(fault):
                (failure,) = self.check(fault, "--cases", COPY)["failures"]
                self.assertEqual(failure["case"], name)
                self.assertIn("last words", failure["output"])

    def test_refused_pages_leave_the_slabs_to_check_unless_they_were_asked_for(self):
        for fault, reason in (("refuses-pages", "after all"), ("lacks-pages", "none for pages")):
            report = self.check(fault, "-o", "pool.remap=auto", *AROUND_COPY, code=0)
            self.assertEqual((report["passed"], report["skipped"]), (4, 4))
            self.assertIn(reason, report["skips"][0]["reason"])
        (failure,) = self.check("refuses-pages", *AROUND_COPY)["failures"]
        self.assertIn("pool.remap=auto would use slabs", failure["message"])

    def test_a_device_that_will_not_open_fails_once_and_the_other_is_checked(self):
        words = ("-o", "emu.devices=2x1GiB", "--cases", "buffers/find_t*")
        report = self.check("second-is-busy", *words)
        (failure,) = report["failures"]
        self.assertEqual(failure["case"], "process/opens_the_devices")
        self.assertEqual(failure["device"], "faulty:1")
        self.assertIn("has it to itself", failure["message"])
        skip = {"count": 3, "reason": "a device could not be opened"}
        self.assertEqual((report["passed"], report["skips"]), (1, [skip]))

    def test_an_interrupted_check_still_reports(self):
        with subprocess.Popen(
            [COMMAND, "check", "--json", *AROUND_COPY],
            stdout=subprocess.PIPE,
            env=environment(TEST_FAULT="hang", **PLUGIN),
            cwd=self.folder,
        ) as process:
            while not (self.folder / "hanging").exists() and process.poll() is None:
                time.sleep(0.01)
            process.terminate()
            report = json.load(process.stdout)
        (failure,) = report["failures"]
        self.assertEqual((process.returncode, failure["case"]), (1, COPY))
        skip = {"count": 1, "reason": "the check was interrupted"}
        self.assertEqual((report["passed"], report["skips"]), (2, [skip]))
