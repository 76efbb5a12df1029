"""tonnage replay. ctest hides every OpenCL driver from these tests."""

import os
import pty
import select
import subprocess

from command import COMMAND, GIB, MIB, ROOT, CommandTest, environment

# Peaks at 97 MiB on line 5, and ends with 33 MiB live.
TRACE = f"""a 1 {32 * MIB} 0
a 2 {MIB} 1
f 1 1
a 3 {32 * MIB} 0
a 4 {64 * MIB} 1
f 4 0
"""
MODES = {"remap": "pool.remap=on", "slabs": "pool.remap=off"}


class Replay(CommandTest):
    def setUp(self):
        super().setUp()
        self.trace = self.write(TRACE)

    def replay(self, *words, **how):
        return self.report("replay", self.trace, *words, **how)

    def test_it_reports_the_pools_figures_in_either_mode(self):
        for mode, option in MODES.items():
            with self.subTest(mode):
                report = self.replay("-o", option)
                self.assertEqual((report["device"], report["pool"]), ("emu:0", mode))
                self.assertEqual((report["events"], report["allocations"]), (6, 4))
                self.assertEqual(report["peak_live_bytes"], 97 * MIB)
                ratio = report["peak_reserved_bytes"] / (97 * MIB)
                self.assertGreaterEqual(ratio, 1)
                self.assertAlmostEqual(report["reserved_over_live"], ratio, places=5)
                self.assertGreater(report["driver_calls"], 0)
                self.assertEqual(report["pages_mapped"] > 0, mode == "remap")
                self.assertNotIn("smallest_budget_bytes", report)

    def test_the_table_gives_sizes_for_people_and_in_bytes(self):
        done = self.tonnage("replay", self.trace)
        self.assertRegex(done.stdout, r"\npeak live +97 MiB \(101711872 bytes\)\n")
        self.assertEqual(done.stderr, "")

    def test_later_passes_start_with_nothing_live_and_a_warm_pool(self):
        self.trace = self.write(f"a 1 {64 * MIB} 0\n")
        report = self.replay("--passes", 3)
        self.assertEqual((report["events"], report["allocations"]), (1, 3))
        self.assertEqual(report["peak_live_bytes"], 64 * MIB)
        self.assertEqual(report["last_pass_driver_calls"], 0)
        self.assertGreater(self.replay()["last_pass_driver_calls"], 0)

    def test_the_emulated_device_grows_with_the_trace(self):
        self.assertEqual(self.replay()["budget_bytes"], 80 * GIB)
        self.trace = self.write(f"a 1 {100 * GIB} 0\n")
        self.assertGreaterEqual(self.replay()["budget_bytes"], 400 * GIB)

    def test_the_environment_and_the_flags_choose_the_device(self):
        report = self.replay("--device", "emu:1", TONNAGE_OPTIONS="emu.devices=1G,2G")
        self.assertEqual((report["device"], report["budget_bytes"]), ("emu:1", 2 * GIB))
        self.assert_refused(["replay", self.trace, "--device", "emu:1"], "emu:1")
        self.assert_refused(["replay", self.trace], "no device", TONNAGE_BACKEND="auto")

    def test_a_trace_that_does_not_fit_exits_1_with_the_line_and_the_refusal(self):
        for limit in ("budget=80MiB", "emu.devices=80MiB"):
            with self.subTest(limit):
                report = self.replay("-o", limit, code=1)
                self.assertIs(report["fits"], False)
                self.assertEqual(report["refusal"]["line"], 5)
                self.assertIn("64 MiB", report["refusal"]["message"])
                self.assertEqual(report["peak_live_bytes"], 97 * MIB)
                done = self.tonnage("replay", self.trace, "-o", limit, code=1)
                message = report["refusal"]["message"]
                self.assertIn(f"{self.trace}:5: {message}", done.stderr)

    def test_a_block_larger_than_any_device_does_not_fit(self):
        self.trace = self.write(f"a 1 {2**63 - 1} 0\n")
        self.assertEqual(self.replay("--fit", code=1)["refusal"]["line"], 1)

    def test_the_smallest_budget_completes_and_a_little_less_does_not(self):
        for text in (TRACE, "a 1 1 0\n"):
            self.trace = self.write(text)
            for option in MODES.values():
                with self.subTest(text=text, option=option):
                    found = self.replay("--fit", "-o", option)
                    budget = found.pop("smallest_budget_bytes")
                    again = self.replay("-o", option, "-o", f"budget={budget}")
                    for key in ("budget_bytes", "peak_reserved_bytes"):
                        self.assertEqual(found[key], again[key])
                    less = budget * 998 // 1000
                    self.replay("-o", option, "-o", f"budget={less}", code=1)

    def test_the_smallest_budget_has_nothing_that_the_run_left_unused(self):
        self.trace = self.write(f"a 1 {63 * MIB} 0\n")
        self.assertEqual(self.replay("--fit")["smallest_budget_bytes"], 63 * MIB)

    def test_the_search_stays_within_the_device_and_its_budget(self):
        for limit in ("budget=80MiB", "emu.devices=80MiB"):
            with self.subTest(limit):
                report = self.replay("--fit", "-o", limit, code=1)
                self.assertIsNone(report["smallest_budget_bytes"])

    def test_the_search_works_beside_a_smaller_device_and_a_reserve(self):
        alone = self.replay("--fit")["smallest_budget_bytes"]
        for words in (
            ("--device", 1, "-o", "emu.devices=8MiB,1GiB"),
            ("-o", "pool.reserve=32MiB"),
            ("-o", "emu.devices=2x1GiB", "-o", "pool.reserve=1=512MiB"),
        ):
            with self.subTest(words):
                report = self.replay("--fit", *words)
                self.assertEqual(report["smallest_budget_bytes"], alone)

    def test_the_search_never_goes_below_what_is_to_be_reserved(self):
        report = self.replay("--fit", "-o", "pool.reserve=256MiB")
        self.assertEqual(report["smallest_budget_bytes"], 256 * MIB)

    def test_recorded_traces_give_their_known_figures(self):
        shared = ROOT.parent / "shared" / "traces"
        known = {ROOT / "examples" / "gpt2-train.trace": (62507, 22317001392)}
        if shared.is_dir():
            known[shared / "bert-infer.trace"] = (61159, 1262093312)
            known[shared / "minimalloc-k-x1024.trace"] = (908, 1073741824)
        for path, figures in known.items():
            with self.subTest(path.name):
                report = self.report("replay", path)
                self.assertEqual((report["events"], report["peak_live_bytes"]), figures)


class Progress(CommandTest):
    def first_output(self, ends, passes, seconds):
        """What a replay writes first to standard error, within `seconds`."""
        ours, theirs = ends
        self.addCleanup(os.close, ours)
        self.addCleanup(os.close, theirs)
        pairs = 1 if passes == 1 else 20000
        trace = self.write("".join(f"a {i} 1 0\nf {i} 0\n" for i in range(pairs)))
        with subprocess.Popen(
            [COMMAND, "replay", trace, "--passes", str(passes)],
            stdout=subprocess.DEVNULL,
            stderr=theirs,
            env=environment(),
        ) as process:
            if passes == 1:
                self.assertEqual(process.wait(), 0)
            ready = select.select([ours], [], [], seconds)[0]
            process.kill()
        return os.read(ours, 4096) if ready else b""

    def test_a_long_replay_shows_progress_on_a_terminal(self):
        self.assertIn(b"of 1000000", self.first_output(pty.openpty(), 1000000, 60))

    def test_a_short_replay_shows_none(self):
        self.assertEqual(self.first_output(pty.openpty(), 1, 0.1), b"")

    def test_a_pipe_gets_none(self):
        self.assertEqual(self.first_output(os.pipe(), 1000000, 2), b"")
