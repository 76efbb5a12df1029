"""Shared budgets, recordings, leaks, sweeps and other layers."""

import json
import os
import shlex
import subprocess

from running import AMD_FREE_KIB, LIBRARY_STEPS, NONE_FREE, REFUSED, STEPS, TOTAL, RunTest

from command import COMMAND, MIB, environment

LAYER, OTHER_LAYER = os.environ["TEST_LAYER"], os.environ["TEST_OTHER_LAYER"]


class SharedBudget(RunTest):
    def setUp(self):
        super().setUp()
        self.options = (
            f"budget.shared=team;budget.shared_limit=64MiB;budget.shared_folder={self.folder};"
            "devices=0"
        )

    def start(self, program, step):
        """A program that has taken the step, and ends with its standard input."""
        words = [COMMAND, "run", "-o", self.options, program, step, "await_line"]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        process = subprocess.Popen(words, env=environment(), **pipes)
        self.addCleanup(process.communicate, b"\n", timeout=60)
        self.assertEqual(process.stdout.readline(), b"0\n")

    def holders(self):
        (budget,) = self.report("top", "-o", self.options)["budgets"]
        return [(each["program"], each["held_bytes"]) for each in budget["holders"]]

    def test_a_program_has_a_row_and_others_get_only_the_rest(self):
        self.start(STEPS, f"buffer 0 {48 * MIB}")
        self.assertEqual(self.holders(), [("run-steps", 48 * MIB)])
        seen = (f"info 0 {TOTAL}", 64 * MIB)
        self.play(seen, f"buffer 0 {16 * MIB}", *NONE_FREE, options=self.options)
        self.play((f"library_alloc 0 {32 * MIB}", 1), options=self.options, program=LIBRARY_STEPS)

    def test_a_program_that_uses_tonnage_has_one_row_and_gives_up_its_cache(self):
        self.start(LIBRARY_STEPS, f"library_alloc 1 {48 * MIB}")
        self.assertEqual(self.holders(), [("run-library-ste", 48 * MIB)])
        self.play(f"buffer 0 {64 * MIB}", options=self.options)

    def test_the_layer_gets_the_cache_of_its_own_process(self):
        steps = (f"library_alloc 1 {48 * MIB}", f"buffer 0 {64 * MIB}")
        self.play(*steps, options=self.options, program=LIBRARY_STEPS)

    def test_a_forked_child_is_a_holder_of_its_own(self):
        script = [f"buffer 0 {48 * MIB}", "in_child", f"buffer 1 {16 * MIB}", "release 0"]
        self.play(*script, *NONE_FREE, options=self.options)
        self.assertEqual(list(self.folder.iterdir()), [])


class Watching(RunTest):
    def test_a_recording_replays_to_the_same_refusal(self):
        script = [f"buffer 0 {MIB}", f"svm 1 {2 * MIB}", "release 0", f"image 2 {MIB}"]
        self.play(*script, (f"buffer 3 {2 * MIB}", REFUSED), options="budget=4MiB;record=run.trace")
        refusal = self.tonnage("replay", "run.trace", code=1).stderr
        self.assertRegex(refusal, "cannot allocate 2 MiB .* of 4 MiB, 3 MiB is live")
        self.assertEqual(self.report("replay", "run.trace", "--fit")["peak_live_bytes"], 5 * MIB)
        self.tonnage("report", "run.trace", "-o", "run.html", code=1)
        self.assertIn("run-steps+0x", (self.folder / "run.html").read_text())

    def test_each_process_that_allocates_keeps_its_recording_wherever_it_runs(self):
        program = shlex.quote(STEPS)
        line = f"cd /; {program} 'info 0 {TOTAL}'; {program} 'buffer 0 7'; {program} 'buffer 0 9'"
        done = self.tonnage("run", "-o", "record=run.trace", "--", "sh", "-c", line)
        first, second = sorted(self.folder.iterdir())
        self.assertIn(str(second), done.stderr)
        peaks = [self.report("replay", file)["peak_live_bytes"] for file in (first, second)]
        self.assertEqual((first.name, peaks), ("run.trace", [7, 9]))

    def test_a_process_that_outlives_the_command_replaces_no_recording(self):
        listing = self.tonnage("run", "-o", "record=run.trace", "--", "env", "-0").stdout
        inherited = dict(entry.split("=", 1) for entry in listing.split("\0") if entry)
        for size in (7, 9):
            words = [STEPS, f"buffer 0 {size}"]
            subprocess.run(words, env=inherited, capture_output=True, check=True)
        files = sorted(self.folder.iterdir())
        peaks = [self.report("replay", file)["peak_live_bytes"] for file in files]
        self.assertEqual((files[0].name, peaks), ("run.trace", [7, 9]))

    def test_the_log_has_each_leak_and_refusal(self):
        script = ["buffer 0 1024", "image 1 4096", "svm 2 2048", "buffer 3 512", "release 3"]
        log = self.play(*script, (f"buffer 4 {MIB}", REFUSED), options="budget=1MiB;log=stderr")
        refusal, *leaks = log.splitlines()
        self.assertRegex(refusal, "^tonnage: notice: cannot allocate 1 MiB .* budget")
        kinds = ("a buffer of 1 KiB", 'buffer "image" of 4 KiB', 'buffer "SVM" of 2 KiB')
        self.assertEqual(len(leaks), len(kinds))
        for leak, kind in zip(leaks, kinds):
            self.assertRegex(leak, f"^tonnage: leak: {kind} on device 0 .* at .*run-steps")

    def test_a_sweep_refuses_each_allocation_and_finds_the_crash(self):
        # After a refusal of the second, `fill` fails, and the shell then aborts.
        steps = "'buffer 0 64' 'release 0' 'buffer 1 64' 'fill 1 64' 'release 1' 'image 2 4096'"
        line = f"{shlex.quote(STEPS)} {steps} 'release 2' | sed -n 4p | grep -qx 0 || kill -ABRT $$"
        done = self.tonnage("sweep", "--json", "--", "sh", "-c", line, code=1)
        report = json.loads(done.stdout)
        (failure,) = report["failures"]
        self.assertEqual((report["passed"], failure["allocation"]), (2, 2))
        self.assertIn("run-steps", failure["fault"])
        self.execute("sh", "-c", failure["repeat"] + "; exit $?", code=134, TMPDIR=str(self.folder))

    def test_a_sweep_counts_the_librarys_allocations_once(self):
        steps = ("library_alloc 1 64", "buffer 0 64", "release 0", "library_close")
        done = self.tonnage("sweep", "-o", "backend=opencl", "--", LIBRARY_STEPS, *steps)
        self.assertEqual(done.stdout, "Swept 2 of 2 allocations: 2 passed, 0 failed.\n")


class Options(RunTest):
    def test_with_no_budget_the_device_is_as_the_driver_says(self):
        steps = (STEPS, f"info 0 {TOTAL}", f"buffer 0 {MIB}")
        fixed = {"POCL_MEMORY_LIMIT": "1"}
        self.assertEqual(
            self.tonnage("run", *steps, **fixed).stdout, self.execute(*steps, **fixed).stdout
        )

    def test_a_percentage_is_taken_once(self):
        script = (f"library_alloc 0 {60 * MIB}", (f"info 0 {TOTAL}", 64 * MIB))
        how = {"program": LIBRARY_STEPS, "POCL_MEMORY_LIMIT": "1"}
        self.play(*script, options="budget=6.25%", **how)

    def test_the_environment_and_options_for_other_backends_work(self):
        variables = {"TONNAGE_OPTIONS": "budget=1MiB;emu.devices=2x1GiB", "TONNAGE_BACKEND": "emu"}
        self.play(f"buffer 0 {MIB}", *NONE_FREE, options="pool.reserve=1GiB", **variables)

    def test_a_bad_option_stops_the_command_from_starting(self):
        self.assert_refused(["run", "-o", "budget=lots", "echo", "started"], "lots")
        self.assert_refused(["run", "-o", "budgte=1G", "echo", "started"], "budget")
        self.assert_refused(["run", "--json", "echo", "started"], "no JSON")

    def test_options_that_do_not_suit_the_devices_refuse_everything_and_say_why(self):
        message = self.play(*NONE_FREE, *NONE_FREE, options="budget=1G,1G,1G")
        self.assertRegex(message, "^tonnage: .* will be refused: .*budget[^\n]*\n$")


class OtherLayers(RunTest):
    def test_the_users_layers_stay_also_for_the_programs_children(self):
        steps = (STEPS, f"info 0 {AMD_FREE_KIB}", f"info 0 {TOTAL}", "print_layers")
        done = self.tonnage("run", "-o", "budget=1MiB", *steps, OPENCL_LAYERS=OTHER_LAYER)
        layers = f"{os.path.realpath(LAYER)}:{OTHER_LAYER}"
        self.assertEqual(done.stdout.splitlines(), [str(1 << 20), str(MIB), layers, "0"])

    def test_amds_free_memory_is_what_is_left_of_the_budget(self):
        steps = (STEPS, f"buffer 0 {MIB}", f"info 0 {AMD_FREE_KIB}")
        layers = f"{OTHER_LAYER}:{LAYER}"
        done = self.execute(*steps, OPENCL_LAYERS=layers, TONNAGE_OPTIONS="budget=4MiB")
        self.assertEqual(done.stdout.split(), ["0", "3072"])

    def test_a_run_inside_a_run_counts_once(self):
        inner = (COMMAND, "run", "-o", "budget=1MiB", STEPS, f"buffer 0 {MIB}", "buffer 1 1")
        done = self.tonnage("run", "--", *inner)
        self.assertEqual((done.stdout.split(), done.stderr), (["0", str(REFUSED)], ""))
