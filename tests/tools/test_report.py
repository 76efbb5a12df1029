"""tonnage report: its figures against a model, and how it writes. test_browser.py has the page."""

import random
import subprocess
from collections import Counter

from command import COMMAND, GIB, MIB, CommandTest, environment
from test_recordings import SAMPLE, recording

# Peaks on line 7 with a gap of 8 MiB, and is refused on line 10 with less live.
LABELLED = recording(
    f"a 0 {8 * MIB} 0 label=scratch",
    f"a 1 {24 * MIB} 0 label=weights",
    "f 0 0",
    f"a 2 {16 * MIB} 0 label=cache",
    "f 2 0",
    f"a 3 {4 * MIB} 0",
    f"refused {48 * MIB} 0 label=logits",
    device=f"device 0 {GIB} {64 * MIB} {2 * MIB}",
)


def random_trace(seed, event_count):
    """Its text, the live bytes after each line, and the peak's (bytes, label) by line."""
    draw, lines, levels, live, at_peak = random.Random(seed), [], [], {}, {}
    level = peak = 0
    for line in range(1, event_count + 1):
        if live and draw.random() < (0.3 if line < event_count // 2 else 0.6):
            freed = draw.choice(list(live))
            level -= live.pop(freed)[0]
            lines.append(f"f {freed} 0")
        else:
            label = draw.choice([None, *(f"part{i}" for i in range(25))])
            size = int(2 ** draw.uniform(0, 24)) if label else draw.choice([300, 3 * MIB])
            live[line] = (size, label)
            level += size
            lines.append(f"a {line} {size} 0 label={label or ''}")
        levels.append(level)
        if level > peak:
            peak, at_peak = level, dict(live)
    return "\n".join(lines), levels, at_peak


class Figures(CommandTest):
    def findings(self, text, *words, **how):
        return self.report("report", self.write(text), *words, **how)

    def test_they_agree_with_a_model_of_random_traces(self):
        for seed, event_count in enumerate((1, 40, 601, 6000)):
            text, levels, blocks = random_trace(seed, event_count)
            for option in ("pool.remap=on", "pool.remap=off"):
                with self.subTest(event_count=event_count, option=option):
                    found = self.findings(text, "-o", option)
                    replayed = self.report("replay", self.write(text), "-o", option)
                    for key in ("events", "peak_live_bytes", "peak_reserved_bytes"):
                        self.assertEqual(found[key], replayed[key])
                    self.assertEqual(found["moment"]["line"], levels.index(max(levels)) + 1)
                    self.check_timeline(found, levels)
                    self.check_holders(found, blocks)
                    self.check_map(found, blocks)

    def check_timeline(self, found, levels):
        self.assertEqual(len(found["timeline"]), min(len(levels), 600))
        done = 0
        for step in found["timeline"]:
            self.assertEqual(step["first_line"], done + 1)
            within, done = levels[done : step["last_line"]], step["last_line"]
            self.assertEqual(step["least_live_bytes"], min(within))
            self.assertEqual(step["most_live_bytes"], max(within))
            self.assertGreaterEqual(step["least_reserved_bytes"], min(within))
            if step["first_line"] <= found["moment"]["line"] <= step["last_line"]:
                self.assertEqual(step["holder_bytes"], [h["bytes"] for h in found["holders"][:7]])
        self.assertEqual(done, len(levels))
        most = max(step["most_reserved_bytes"] for step in found["timeline"])
        self.assertEqual(most, found["peak_reserved_bytes"])

    def check_holders(self, found, blocks):
        sizes, counts = Counter(), Counter()
        for size, label in blocks.values():
            sizes[label or size] += size
            counts[label or size] += 1
        expected = [
            {"label": key if isinstance(key, str) else None, "bytes": size, "blocks": counts[key]}
            for key, size in sizes.most_common()
        ]
        self.assertEqual(found["holders"], expected[:20])
        rest = {key: sum(holder[key] for holder in expected[20:]) for key in ("bytes", "blocks")}
        self.assertEqual(found["other_holders"], rest)

    def check_map(self, found, blocks):
        end = 0
        for piece in found["map"]:
            self.assertGreaterEqual(piece["start"], end)
            self.assertGreaterEqual(piece["bytes"], piece["live_bytes"])
            end = piece["start"] + piece["bytes"]
            if piece["blocks"] == 1:
                self.assertEqual(piece["bytes"], blocks[piece["line"]][0])
        self.assertLessEqual(end, found["moment"]["reserved_bytes"])
        self.assertEqual(sum(piece["blocks"] for piece in found["map"]), len(blocks))
        self.assertEqual(sum(p["live_bytes"] for p in found["map"]), found["peak_live_bytes"])

    def test_a_failure_is_shown_in_place_of_the_peak(self):
        found = self.findings(LABELLED, code=1)
        moment = found["moment"]
        self.assertEqual((moment["kind"], moment["line"]), ("failure", 10))
        self.assertEqual((moment["live_bytes"], found["peak_live_bytes"]), (28 * MIB, 40 * MIB))
        places = [(piece["start"], piece["bytes"], piece["holder"]) for piece in found["map"]]
        self.assertEqual(places, [(0, 4 * MIB, 1), (8 * MIB, 24 * MIB, 0)])
        self.assertEqual(moment["largest_gap_bytes"], 4 * MIB)
        self.assertEqual([step["refusals"] for step in found["timeline"]], [0] * 6 + [1])

    def test_a_refused_allocation_ends_the_timeline_and_holds_nothing(self):
        found = self.findings(LABELLED, "-o", "budget=16MiB", code=1)
        self.assertEqual([step["most_live_bytes"] for step in found["timeline"]], [8 * MIB] * 2)
        self.assertEqual([holder["label"] for holder in found["holders"]], ["scratch"])

    def test_a_recorded_refusal_that_now_fits_can_be_the_peak(self):
        found = self.findings(LABELLED.replace("end", "a 9 1 0\nend"), "-o", "budget=1GiB")
        self.assertEqual((found["moment"]["kind"], found["moment"]["line"]), ("peak", 10))
        self.assertEqual(found["holders"][0], {"label": "logits", "bytes": 48 * MIB, "blocks": 1})
        self.assertEqual(found["timeline"][-1]["most_live_bytes"], 28 * MIB + 1)

    def test_another_device_shows_its_own_peak(self):
        found = self.findings(SAMPLE, "--device", 2, code=1)
        self.assertEqual((found["moment"]["kind"], found["moment"]["regions"]), ("peak", 2))
        self.assertEqual([holder["label"] for holder in found["holders"]], ["activations", None])
        self.assertEqual([step["first_line"] for step in found["timeline"]], [13, 14, 15, 16])


class Writing(CommandTest):
    def setUp(self):
        super().setUp()
        self.trace = self.write("a 1 4096 0\n")

    def names(self):
        return sorted(path.name for path in self.folder.iterdir())

    def test_o_gives_the_page_and_options_in_any_order(self):
        for page, words in {
            "a.html": ("-o", "a.html", "-o", "budget=1GiB"),
            "plain": ("-o", "budget=1GiB", "-o", "plain"),
            "lr=0.1.html": ("-o", "lr=0.1.html", "-o", "budget=1GiB"),
            "budget=1": ("--output", "budget=1", "-o", "budget=1GiB"),
        }.items():
            with self.subTest(page):
                self.assertEqual(self.report("report", self.trace, *words)["budget_bytes"], GIB)
                self.assertIn("<dt>budget<dd>1 GiB", (self.folder / page).read_text())

    def test_a_misspelt_option_is_not_taken_for_the_page(self):
        self.assert_refused(["report", self.trace, "--json", "-o", "budgte=1G"], "mean budget?")
        self.assertEqual(self.names(), ["test.trace"])

    def test_a_dash_is_standard_output(self):
        self.assertEqual(self.tonnage("report", self.trace, "-o", "a").stdout, "wrote a\n")
        page = self.tonnage("report", self.trace, "-o", "-").stdout
        self.assertEqual(page, (self.folder / "a").read_text())

    def test_the_trace_is_never_overwritten(self):
        (self.folder / "link.html").symlink_to(self.trace)
        for page in (self.trace, "link.html"):
            self.assert_refused(["report", self.trace, "-o", page], "is the trace itself")
        with self.trace.open() as stdin:
            words = [COMMAND, "report", "-", "-o", self.trace]
            done = subprocess.run(
                words, stdin=stdin, capture_output=True, env=environment(), check=False
            )
        self.assertIn(b"is the trace itself", done.stderr)
        self.tonnage("report", self.trace, "-o", "a.html", TONNAGE_OPTIONS=f"record={self.trace}")
        self.assertEqual(self.trace.read_text(), "a 1 4096 0\n")

    def test_a_failure_leaves_the_old_page(self):
        page = self.write("old", "a.html")
        self.assert_refused(["report", self.write("x\n", "bad"), "-o", page], "bad:1:")
        self.assert_refused(["report", self.trace, "-o", "absent/a.html"], "cannot write")
        limited = ("sh", "-c", 'ulimit -f 1 && exec "$@"', "-", COMMAND)
        self.execute(*limited, "report", self.trace, "-o", page, code=2)
        self.assertEqual(page.read_text(), "old")
        self.assertEqual(self.names(), ["a.html", "bad", "test.trace"])

    def test_a_run_with_nothing_to_draw_still_gets_its_page(self):
        for text, words, code, phrase in (
            (recording(), (), 0, "Nothing was allocated"),
            (recording("trim 0 0"), (), 0, "Nothing was allocated"),
            (f"a 1 {2**63 - 1} 0\n", (), 1, "Nothing was live"),
            ("a 1 1 0\n", ("-o", "budget=1"), 1, "Nothing was live"),
        ):
            with self.subTest(text=text, words=words):
                done = self.tonnage("report", self.write(text), "-o", "-", *words, code=code)
                self.assertIn(phrase, done.stdout)
                self.assertNotRegex(done.stdout, r"\b(nan|inf)\b")

    def test_the_page_stays_small_however_many_blocks_and_labels(self):
        lines = (f"a {i} {1 + i % 2 * 9000} 0 label={'<' * 50}{i}\n" for i in range(50000))
        page = self.tonnage("report", self.write("".join(lines)), "-o", "-").stdout
        self.assertIn("in 50,000 blocks", page)
        self.assertLess(len(page), 2 * MIB)
