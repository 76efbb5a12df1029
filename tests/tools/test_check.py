"""tonnage check: what it runs, and its report. --cases keeps these runs short."""

import os
import platform
import pty
import re
import subprocess

from command import COMMAND, GIB, CommandTest, environment

ONE_CASE = ("--cases", "transfers/write_changes_only_its_range")


def emulate(devices):
    return ("check", "-o", "backend=emu", "-o", f"emu.devices={devices}")


def runs_of(report):
    return [(run["device"], run["peer"], run["pool"]) for run in report["runs"]]


class Check(CommandTest):
    def test_every_device_and_ordered_pair_is_run_in_each_mode(self):
        report = self.report(*emulate("3x1GiB"), "--cases", "buffers/find_t*")
        names = ["emu:0", "emu:1", "emu:2"]
        expected = [
            (device, None if peer == device else peer, pool)
            for device in names
            for peer in names
            for pool in ("remap", "slabs")
        ]
        self.assertCountEqual(runs_of(report), expected)
        self.assertEqual({run["passed"] for run in report["runs"]}, {1})
        totals = [report[key] for key in ("passed", "failed", "skipped")]
        self.assertEqual(totals, [18, 0, 0])

    def test_the_report_says_where_it_ran(self):
        words = (*emulate("1GiB,2GiB"), *ONE_CASE)
        report, text = self.report(*words), self.tonnage(*words).stdout
        self.assertEqual(report["version"], self.report("info")["version"])
        self.assertIn(platform.release(), report["system"])
        sizes = [device["total_bytes"] for device in report["devices"]]
        self.assertEqual(sizes, [GIB, 2 * GIB])
        option = {"key": "backend", "value": "emu", "origin": "override"}
        self.assertIn(option, report["options"])
        unused = [b["reason"] for b in report["backends"] if not b["available"]]
        self.assertEqual(len(unused), 4)
        for part in (report["version"], report["system"], "emu:1", "2 GiB", *unused):
            self.assertIn(part, text)
        self.assertTrue(text.endswith("\n4 passed, 0 failed, 0 skipped\n"), text)

    def test_one_device_is_checked_alone_and_pairs_are_skipped_with_the_reason(self):
        words = ("--device", "emu:1", "--cases", "buffers/find_t*")
        report = self.report(*emulate("2x1GiB"), *words)
        expected = [("emu:1", None, "remap"), ("emu:1", None, "slabs")]
        self.assertEqual(runs_of(report), expected)
        skip = {"count": 1, "reason": "the case needs two devices"}
        self.assertEqual((report["skipped"], report["skips"]), (1, [skip]))

    def test_the_users_options_choose_devices_and_mode_but_break_no_case(self):
        config = self.write("budget = 3MiB,1%\n[pool]\nreserve = 2MiB\n", "my.ini")
        report = self.report(
            "check",
            "--cases",
            "pool/*_the_*",
            TONNAGE_CONFIG=str(config),
            TONNAGE_OPTIONS="emu.devices=3x140GiB;devices=2,0;pool.remap=no",
            TONNAGE_BACKEND="emu",
        )
        expected = [("emu:2", None, "slabs"), ("emu:0", None, "slabs")]
        self.assertEqual(runs_of(report), expected)
        self.assertEqual((report["failed"], report["skipped"]), (0, 0))

    def test_no_device_is_a_failure_that_says_how_to_emulate(self):
        report = self.report("check", code=1)
        self.assertEqual((report["passed"], report["failed"]), (0, 1))
        self.assertIn("-o backend=emu", report["failures"][0]["message"])
        self.assertIn("-o backend=emu", self.tonnage("check", code=1).stdout)

    def test_a_device_without_room_is_a_failure_and_not_a_pass(self):
        report = self.report(*emulate("1GiB,8MiB"), *ONE_CASE, code=1)
        (failure,) = report["failures"]
        self.assertEqual((report["passed"], failure["device"]), (2, "emu:1"))
        self.assertIn("8 MiB free", failure["message"])

    def test_skipping_everything_is_no_success(self):
        report = self.report(*emulate("1GiB"), "--cases", "across/*", code=1)
        self.assertEqual((report["passed"], report["failed"]), (0, 0))

    def test_bad_requests_exit_2_with_no_report(self):
        self.assert_refused(["check", "-o", "budgte=1G"], "did you mean budget?")
        self.assert_refused(["check", "-o", "backend=absent"], "absent")
        self.assert_refused([*emulate("1GiB"), "--device", "emu:7"], "emu:7")
        self.assert_refused(["check", "--cases", "nothing/*"], "matches no case")
        self.assert_refused(["check-worker"], "tonnage check")

    def test_progress_shows_on_a_terminal_and_stays_out_of_the_report(self):
        # The pauses in these cases outlast the second after which progress starts.
        words = (*emulate("1GiB"), "--cases", "lending/*")
        ours, theirs = pty.openpty()
        self.addCleanup(os.close, ours)
        self.addCleanup(os.close, theirs)
        command = [COMMAND, *words]
        done = subprocess.run(
            command, stdout=subprocess.PIPE, stderr=theirs, env=environment(), check=True
        )
        os.set_blocking(ours, False)
        self.assertRegex(os.read(ours, 4096), re.compile(rb"\rchecking: \d+ of \d+"))
        self.assertNotIn(b"checking", done.stdout)
