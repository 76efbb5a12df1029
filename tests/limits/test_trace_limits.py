"""Allocation traces."""

import json
import os
import random

from capped import CappedTest
from command import GIB, MIB

PAIRS = 500000
HEADER = f"version 1\nrecorded 0.1.0\ndevice 0 {GIB} {8 * MIB} {2 * MIB}\n"


def pairs(ids):
    return "".join(f"a {i} 4096 0\nf {i} 0\n" for i in ids)


class Long(CappedTest):
    """Under a cap that the events, the labels or the streams would each pass if they were kept."""

    def figures(self, *words, memory_mib=40, **how):
        return json.loads(self.capped((*words, "--json"), 0, memory_mib, **how).stdout)

    def test_a_long_recording_is_replayed_fitted_and_reported(self):
        start = f"{HEADER}a 0 {MIB} 0 label=kept\n{pairs(range(1, PAIRS))}"
        end = f"a {PAIRS} {2 * MIB} 0 label=last\nf {PAIRS} 0\nend\n"
        path = self.write(start + end)
        piped = self.figures("replay", "-", "--passes", 2, stdin=self.output_of("cat", path))
        self.assertEqual((piped["events"], piped["allocations"]), (2 * PAIRS + 1, 2 * PAIRS + 2))
        self.assertEqual(self.figures("replay", path, "--fit")["peak_live_bytes"], 3 * MIB)
        report = self.figures("report", path)
        self.assertEqual(report["moment"]["line"], 2 * PAIRS + 3)
        self.assertEqual([held["label"] for held in report["holders"]], ["last", "kept"])
        self.assertEqual(report["timeline"][300]["holder_bytes"], [0, MIB])

    def test_each_request_may_have_a_label_of_its_own(self):
        request = "a {0} 8 0 label={0:01000}\nf {0} 0\n"
        path = self.write(HEADER + "".join(map(request.format, range(40000))) + "end\n")
        self.assertEqual(self.figures("report", path)["holders"][0]["label"], "0" * 1000)

    def test_each_request_may_have_a_stream_of_its_own(self):
        streams = "".join(f"stream {i} 0\n" for i in range(600000))
        path = self.write(f"{HEADER}{streams}a 0 8 300000\nf 0 599999\nend\n")
        self.assertEqual(self.figures("replay", path)["events"], 2)

    def test_a_long_rmm_log_may_have_a_thread_and_a_pointer_for_each_request(self):
        request = "{0},1:00,allocate,0x{0:x}00,8,0x2\n{0},1:00,free,0x{0:x}00,8,0x2\n"
        path = self.write("".join(map(request.format, range(1, PAIRS + 200001))))
        # It uses the most streams that a replay can have, and their caches take most of the cap.
        self.assertEqual(self.figures("replay", path, memory_mib=48)["events"], 2 * PAIRS + 400000)


class Traces(CappedTest):
    def test_an_endless_line_is_refused(self):
        self.assert_stops(("replay", "/dev/zero"), "binary")
        self.assert_stops(("replay", self.write("a " * 4 * MIB)), "limit of 65536 bytes")

    def test_the_search_for_a_log_under_other_text_ends(self):
        self.assert_stops(("replay", "-"), ':1: "text" is not an event', stdin=self.endless("text"))

    def test_an_endless_trace_stops_when_its_temporary_file_is_full(self):
        self.assert_stops(
            ("replay", "-"),
            f"cannot write the trace's temporary file in {self.folder}: File too large; set TMPDIR",
            stdin=self.endless("trim 0 0"),
            file_mib=3,
            TMPDIR=str(self.folder),
        )
        self.assertEqual(os.listdir(self.folder), [])

    def test_a_large_file_is_read_and_not_refused_for_its_size(self):
        path = self.padded("a 1 1 0\n", 5 * GIB, "t.trace")
        self.assert_stops(("replay", path), ":2: the file is binary")

    def test_an_id_that_comes_again_is_found_however_long_ago_it_was_freed(self):
        ids = random.Random(1).sample(range(1 << 40), PAIRS)
        text = pairs([*ids, ids[9], ids[7], ids[8], ids[6]]) + "nonsense\n"
        phrase = f":{2 * PAIRS + 1}: id {ids[9]} was used on line 20;"
        self.assert_stops(("replay", self.write(text)), phrase, TMPDIR="/absent")

    def test_many_ids_and_labels_that_differ_little_are_read_to_the_end(self):
        lines = "".join(f"a {i << 40} 1 0 label=layer.{i}\n" for i in range(200000))
        self.assert_stops(("replay", self.write(lines + "f 1 0\n")), ":200001: id 1 is freed")
