"""Traces with arenas, growing buffers and graphs: written here, or recorded from a program."""

import json
import os
from pathlib import Path

from command import COMMAND, GIB, MIB, CommandTest
from test_recordings import RecordingTest, recording

SAMPLE = (Path(__file__).parent / "samples" / "version-2.trace").read_text()
NAMED = "budget.named=all=88MiB"  # unlike a device's, it refuses the same whatever the layout
TWO_MODELS = (
    "arena 0 1 label=first",
    f"a 1 {40 * MIB} 0 arena=1",
    "offer 0 1",
    "arena 0 2",
    f"a 2 {30 * MIB} 0 arena=2",
    "offer 0 2",
    f"a 3 {20 * MIB} 0",
)


def holders(found):
    return [(each["label"], each["arena"], each["bytes"] / MIB) for each in found["holders"]]


def live_over_time(found):
    return [step["most_live_bytes"] / MIB for step in found["timeline"]]


class Written(RecordingTest):
    def draw(self, text, *words, **how):
        return self.report("report", self.write(text), *words, **how)

    def test_version_2_meets_its_refusals_again(self):
        found = self.draw(SAMPLE, code=1)
        self.assertIn('resume arena "small model"', found["refusal"].pop("message"))
        where = {"line": 20, "pass": 1, "device": "emu:0", "recorded": True}
        self.assertEqual(found["refusal"], {**where, "bytes": 24 * MIB, "label": "small model"})
        refused = [step["first_line"] for step in found["timeline"] if step["refusals"]]
        self.assertEqual(refused, [18, 20])
        expected = [2, 2, 22, 22, 26, 26, 26, 2, 42, 44, 46, 46, 50, 50, 50, 10, 30, 10, 10, 10]
        self.assertEqual(live_over_time(found), expected)
        self.assertLessEqual(found["timeline"][-1]["most_reserved_bytes"], 12 * MIB)
        self.assertEqual(
            holders(found), [(None, "2", 40), (None, None, 6), ("tokens", None, 2), (None, None, 2)]
        )
        self.assertEqual(found["moment"]["paused"], [{"arena": "small model", "bytes": 24 * MIB}])

    def test_the_page_names_the_arenas(self):
        page = self.tonnage("report", self.write(SAMPLE), "-o", "-", code=1).stdout
        self.assertIn("unlabelled, in arena <bdi>2</bdi>", page)
        self.assertIn("unlabelled, growing", page)
        self.assertIn("24 MiB in arena <bdi>small model</bdi>", page)

    def test_what_was_refused_counts_for_a_moment_in_a_larger_budget(self):
        found = self.draw(SAMPLE, "-o", "budget=100%")
        self.assertEqual(live_over_time(found)[10:16], [46, 76, 50, 74, 50, 10])
        self.assertEqual((found["moment"]["line"], holders(found)[1]), (18, (None, None, 32)))
        for words in (("-o", "budget=100%", "--passes", 3), ("--fit",)):
            self.assertEqual(self.replay(SAMPLE, *words)["peak_live_bytes"], 76 * MIB)

    def test_offered_arenas_yield_in_a_smaller_budget_the_oldest_first(self):
        text = recording(*TWO_MODELS)
        for budget, yields, last in ((96, 0, 90), (80, 1, 50), (44, 2, 20)):
            with self.subTest(budget):
                words = ("-o", f"budget={budget}MiB")
                found, report = self.draw(text, *words), self.replay(text, *words)
                self.assertEqual(live_over_time(found)[-1], last)
                self.assertEqual(report["added_yields"], yields)
                self.assertEqual(report["peak_live_bytes"], max(live_over_time(found)) * MIB)
        self.assertEqual(self.replay(text, "--fit")["smallest_budget_bytes"], 40 * MIB)

    def test_nothing_yields_for_what_was_refused_in_the_same_budget(self):
        text = recording(
            *TWO_MODELS, f"refused {30 * MIB} 0", device=f"device 0 {GIB} {100 * MIB} 0"
        )
        self.assertEqual(self.replay(text, code=1)["added_yields"], 0)
        self.assertEqual(self.replay(text, "-o", "budget=110MiB")["added_yields"], 1)

    def test_the_map_has_a_buffer_where_it_has_moved_to(self):
        lines = ["arena 0 1", f"a 1 {MIB} 0 max={GIB}", "a 2 4096 0 arena=1", "pause 0 1"]
        lines += [f"a 3 {8 * MIB} 0", "resume 0 1", "a 4 4096 0 arena=1", f"resize 1 {9 * MIB} 0"]
        found = self.draw(recording(*lines, device=f"device 0 {GIB} none 0"))
        self.assertEqual((found["moment"]["blocks"], found["moment"]["regions"]), (4, 3))
        self.assertEqual(holders(found)[0], (None, None, 9))

    def test_paused_contents_take_no_host_memory(self):
        lines = ["arena 0 1", "arena 0 2", f"a 1 {2 * GIB} 0 arena=1", "pause 0 1", "resume 0 1"]
        lines += ["offer 0 1", f"a 2 {2 * GIB} 0 arena=2", "offer 0 2", "resume 0 1"]
        for page in (2 * MIB, 0):
            path = self.write(recording(*lines, device=f"device 0 {3 * GIB} none {page}"))
            quiet = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
            child = os.posix_spawn(COMMAND, [COMMAND, "replay", path], {}, file_actions=quiet)
            _, status, usage = os.wait4(child, 0)
            self.assertEqual(status, 0)
            self.assertLess(usage.ru_maxrss << 10, GIB)

    def test_a_malformed_line_is_named_with_its_fault(self):
        start = ("stream 7 1", "arena 0 1", "a 0 5 0", "a 1 5 0 max=9 arena=1", "pause 0 1")
        start += ("arena 0 2", "destroy 0 2", "arena 0 3", "a 2 0 0 max=9", "a 3 1 0", "f 3 0")
        cases = {
            "arena 0 1": "arena 1 was used on line 8",
            "arena 0 0": "numbered from 1",
            f"pause 0 {1 << 32}": "numbered from 1 to 4294967295",
            "arena 0 4 label=" + "x" * 256: "limit of 255 bytes",
            "pause 0 9": "no earlier line creates arena 9 on device 0",
            "a 9 1 7 arena=3": "no earlier line creates arena 3 on device 1",
            "pause 0 first": 'the arena "first"',
            "resume 1": '"resume DEVICE ARENA"',
            "resume 0 2": "arena 2 was destroyed on line 10",
            "a 9 1 0 arena=1": "arena 1 is paused since line 8",
            "a 9 1 0 arena=0": "leave arena= out",
            "a 9 1 0 max=0": "leave max= out",
            "a 9 10 0 max=9": "the size 10 passes max=9",
            "refused-resume 0 3": "arena 3 is not paused",
            "resize 1 6 0": "arena 1 is paused",
            "resize 0 6 0": "id 0 has a fixed size; give line 6 max=BYTES",
            "resize 3 6 0": "id 3 was already freed on line 14",
            "resize 9 6 0": "id 9 is resized, but no earlier line allocates it",
            "resize 2 6 7": "id 2 is on device 0",
            "resize 2 10 0": "pass its max_bytes of 9",
            "refused-resize 2 6": '"refused-resize ID BYTES STREAM"',
            "pages 0 4096": "device 0 with a page size of 0",
        }
        for line, phrase in cases.items():
            with self.subTest(line[:30]):
                path = self.write(recording(*start, line))
                self.assert_refused(["replay", path], f"{path}:15: ", phrase)


class Recorded(CommandTest):
    def check(self, options, seed):
        """Gives the program's figures, the report's, and the words that start its lines."""
        there = f"{options};pool.decay=24h;record=user.trace"
        done = self.execute(os.environ["TEST_SLEEPING_MODELS"], seed, TONNAGE_OPTIONS=there)
        program = json.loads(done.stdout)
        found = self.report("report", "user.trace", code=1)
        steps = found["timeline"]
        self.assertEqual(found["peak_live_bytes"], program["peak_live"])
        self.assertEqual(sum(step["refusals"] for step in steps), program["refusals"])
        self.assertIn(
            program["live"], (steps[-1][f"{end}_live_bytes"] for end in ("least", "most"))
        )
        self.assertIs(found["refusal"]["recorded"], True)
        words = ("-o", "budget=100%;budget.named=all=1GiB,all/cache=1GiB", "--passes", 2)
        self.assertIs(self.report("replay", "user.trace", *words)["fits"], True)
        lines = (self.folder / "user.trace").read_text().splitlines()
        return program, found, {line.split()[0] for line in lines}


class Emulation(Recorded):
    def test_a_replay_has_the_programs_figures_and_refusals(self):
        profile = "[tonnage-machine]\nversion = 1\n[device 0]\ntotal_bytes = 1GiB\npool = slabs\n"
        profile = self.write(f"{profile}page_bytes = 1MiB\n[end]\n", "slabs.ini")
        seen = set()
        for options, seed in (
            ("budget=96MiB", 1),
            ("budget=96MiB", 2),
            (NAMED, 3),
            (f"{NAMED};pool.remap=off", 4),
            (f"{NAMED};emu.profile={profile}", 5),
        ):
            with self.subTest(options=options, seed=seed):
                program, found, words = self.check(f"backend=emu;{options}", seed)
                if found["pool"] == "remap":  # when a slab goes back depends on queued work
                    self.assertEqual(found["peak_reserved_bytes"], program["peak_reserved"])
                seen |= words
        expected = "arena destroy pause discard offer yield resume refused-resume pages resize"
        self.assertLessEqual({*expected.split(), "refused-resize"}, seen)

    def test_a_recording_says_version_2_just_before_the_first_line_that_needs_it(self):
        self.execute(os.environ["TEST_SLEEPING_MODELS"], TONNAGE_OPTIONS="backend=emu;record=new")
        words = [line.split()[0] for line in (self.folder / "new").read_text().splitlines()]
        self.assertEqual(words[:6], ["version", "recorded", "device", "limit", "version", "arena"])
        self.assertEqual(words.count("version"), 2)


class Graphs(Recorded):
    def test_scratch_memory_is_live_until_it_is_paused_or_its_graphs_go(self):
        for seed in (1, 2):
            with self.subTest(seed):
                self.check(f"backend=cuda;{NAMED}", seed)
                text = (self.folder / "user.trace").read_text()
                self.assertIn("label=graph%20scratch budget=all arena=1", text)
