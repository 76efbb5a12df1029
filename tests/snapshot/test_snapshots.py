"""tonnage-from-pytorch. The snapshots follow torch/csrc/cuda/memory_snapshot.cpp."""

import base64
import gzip
import io
import json
import os
import pickle
import random
import resource
import runpy
import subprocess
import sys
import zipfile
from urllib.parse import unquote

from command import MIB, ROOT, CommandTest

SCRIPT = ROOT / "python" / "tonnage" / "from_pytorch.py"
SHARED = ROOT.parent / "shared" / "traces"
TORCH = "/venv/lib/python3.12/site-packages/torch/nn/modules/linear.py"
# Most cases call the script's functions, since a process for each would take seconds in all.
script = runpy.run_path(str(SCRIPT))


def entry(action, addr, size, stream=0, **more):
    return {"action": action, "addr": addr, "size": size, "stream": stream, **more}


def freed(*how):
    return [entry("free_requested", *how), entry("free_completed", *how)]


def block(address, asked, state="active_allocated", **more):
    size = -(-asked // 512) * 512
    return {"address": address, "size": size, "requested_size": asked, "state": state, **more}


def segment(*blocks, device=0, stream=0):
    return {"device": device, "address": 0, "stream": stream, "blocks": list(blocks)}


def snapshot(*histories, segments=()):
    return {"segments": list(segments), "device_traces": list(histories)}


def frame(filename, name="f", line=1):
    return {"filename": filename, "line": line, "name": name}


SMALL = snapshot([entry("alloc", 512, 100, frames=[frame("a.py")]), *freed(512, 100)])


def zipped(files):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as writer:
        for name, content in files.items():
            writer.writestr(name, content)
    return archive.getvalue()


PICKLE = pickle.dumps(SMALL)
PLOTTED = json.dumps([{"name": "s.pickle", "base64": base64.b64encode(PICKLE + b"\0").decode()}])
FORMS = {
    **{f"{n}.pickle": pickle.dumps(SMALL, n) for n in range(pickle.HIGHEST_PROTOCOL + 1)},
    "long.json": json.dumps({"padding": " " * 70000, **SMALL}).encode(),
    "indented.json": json.dumps(SMALL, indent=2).encode("utf-8-sig"),
    "s.pickle.gz": gzip.compress(PICKLE),
    "attached.zip": zipped({"s.pickle": PICKLE, "__MACOSX/._s.pickle": b"x"}),
    "saved.pt": zipped({"s/data.pkl": pickle.dumps(SMALL, 2), "s/version": b"3"}),
    "plot.html": f"\n<!DOCTYPE html>\n<script>\nconst local_files = {PLOTTED}\n".encode(),
}


class ConverterTest(CommandTest):
    def lines(self, data, protocol=4):
        """The trace between `version` and `end`, without its comments."""
        path = self.write(data if isinstance(data, bytes) else pickle.dumps(data, protocol), "in")
        trace, _ = script["convert"](*script["load"](path))
        lines = [line for line in trace.decode("ascii").splitlines() if line[0] != "#"]
        self.assertEqual((lines[0], lines[-1]), ("version 1", "end"))
        return lines[1:-1]

    def assert_bad(self, data, phrase):
        with self.assertRaises(script["SnapshotError"]) as caught:
            self.lines(data)
        self.assertIn(phrase, str(caught.exception))

    def convert(self, *words, **how):
        return self.execute(sys.executable, SCRIPT, *words, **how)


class Histories(ConverterTest):
    def test_the_public_snapshot_gives_the_public_trace(self):
        sample = SHARED / "foreign" / "cuda-lm-small.pickle"
        if not sample.exists():
            self.skipTest(f"{sample} is absent")
        ours = [line.split(" label=")[0] for line in self.lines(sample.read_bytes())]
        theirs = (SHARED / "cuda-lm-small.trace").read_text().splitlines()
        self.assertEqual(ours, ["stream 0 0", *(line for line in theirs if line[0] != "#")])

    def test_an_address_that_is_reused_gets_a_new_id_in_every_protocol(self):
        data = snapshot([entry("alloc", 512, 100), *freed(512, 100), entry("alloc", 512, 7)])
        data["segments"].append({**segment(block(512, 7)), "segment_pool_id": (0, 0)})
        data["allocator_settings"] = {"threshold": 0.5, "on": True, "size": -1, "none": None}
        for protocol in range(pickle.HIGHEST_PROTOCOL + 1):
            expected = ["stream 0 0", "a 0 100 0", "f 0 0", "a 1 7 0"]
            self.assertEqual(self.lines(data, protocol), expected)

    def test_each_stream_of_each_device_gets_a_number_of_its_own(self):
        handle = 94_000_000_000_000
        first = [entry("alloc", 512, 1), entry("alloc", 1024, 2, handle), *freed(1024, 2, handle)]
        expected = ["stream 0 0", "a 0 1 0", "stream 1 0", "a 1 2 1", "f 1 1"]
        expected += ["stream 2 2", "a 2 3 2"]
        self.assertEqual(self.lines(snapshot(first, [], [entry("alloc", 512, 3)])), expected)

    def test_a_block_lives_until_its_free_completes(self):
        asked, done = freed(512, 1)
        history = [entry("alloc", 512, 1), asked, entry("alloc", 1024, 2), done]
        self.assertEqual(self.lines(snapshot(history))[1:], ["a 0 1 0", "a 1 2 0", "f 0 0"])
        pending = [segment(block(512, 1, "active_pending_free"))]
        self.assertEqual(self.lines(snapshot(history[:2], segments=pending))[1:], ["a 0 1 0"])

    def test_either_kind_of_free_may_have_been_skipped(self):
        for kept in freed(512, 1):
            history = [entry("alloc", 512, 1), kept, entry("alloc", 512, 2)]
            lines = self.lines(snapshot(history, segments=[segment(block(512, 2))]))
            self.assertEqual(lines[1:], ["a 0 1 0", "f 0 0", "a 1 2 0"])

    def test_a_history_cut_anywhere_starts_with_what_was_live_there(self):
        rng = random.Random(1)
        live, history, states = {}, [], []
        for size in range(1, 120):
            address = 512 * rng.randrange(8)
            if address in live:
                states += [dict(live)] * 2
                history += freed(address, live.pop(address))
            else:
                states.append(dict(live))
                history.append(entry("alloc", address, live.setdefault(address, size)))
        at_end = [segment(*(block(*each) for each in live.items()), block(8192, 9, "inactive"))]
        for cut, state in enumerate(states):
            sizes, events = {}, []
            for line in self.lines(snapshot(history[cut:], segments=at_end))[1:]:
                kind, name, size, *_ = line.split()
                events.append((kind, sizes.setdefault(name, int(size))))
            kept = [e for e in history[cut:] if e["action"] != "free_requested"]
            expected = [("a", state[address]) for address in sorted(state)]
            self.assertEqual(events, expected + [(e["action"][0], e["size"]) for e in kept])

    def test_without_a_history_the_live_blocks_are_kept(self):
        segments = [segment(block(1024, 5, frames=[frame("a.py")]), block(512, 3), device=1)]
        expected = ["stream 0 1", "a 0 3 0", "a 1 5 0 label=f%20(a.py:1)"]
        for data in (snapshot([], [], segments=segments), {"segments": segments}, segments):
            self.assertEqual(self.lines(data), expected)
        done = self.convert(self.write(pickle.dumps(segments)))
        self.assertIn("no history", done.stderr)
        silenced = ("sh", "-c", '"$@" 2>&-', "sh", sys.executable, SCRIPT, "test.trace")
        self.assertEqual(self.execute(*silenced).stdout, done.stdout)

    def test_older_blocks_have_no_address_and_a_history_of_their_own(self):
        origin = {"addr": 512, "real_size": 40, "frames": [frame("a.py")]}
        blocks = [{"size": 512, "state": "active_allocated"} for _ in range(3)]
        blocks[1]["history"] = [origin]
        lines = self.lines(snapshot([entry("alloc", 1024, 9)], segments=[segment(*blocks)]))
        self.assertEqual(lines[1:], ["a 0 512 0", "a 1 40 0 label=f%20(a.py:1)", "a 2 9 0"])

    def test_out_of_memory_is_a_refusal(self):
        oom = {"action": "oom", "device_free": 5, "size": 1 << 40, "stream": 0}
        lines = self.lines(snapshot([{**oom, "frames": [frame("a.py")]}, entry("alloc", 0, 1)]))
        self.assertEqual(lines[1:], [f"refused {1 << 40} 0 label=f%20(a.py:1)", "a 0 1 0"])

    def test_empty_blocks_and_other_actions_are_left_out(self):
        others = [entry(name, 512, MIB) for name in ("segment_alloc", "segment_map", "snapshot")]
        history = [*others, entry("alloc", 512, 0), *freed(512, 0), entry("alloc", 512, 1)]
        self.assertEqual(self.lines(snapshot(history)), ["stream 0 0", "a 0 1 0"])

    def test_a_history_with_gaps_or_with_nothing_is_refused(self):
        twice = [entry("alloc", 512, 1), entry("alloc", 512, 1)]
        self.assert_bad(snapshot(twice), "device_traces[0][1] allocates address 0x200 twice")
        self.assert_bad(snapshot(freed(512, 1) * 2), "device_traces[0][3] frees address 0x200")
        self.assert_bad(snapshot([]), "_record_memory_history")


class Labels(ConverterTest):
    def field(self, *frames):
        line = self.lines(snapshot([entry("alloc", 0, 1, frames=list(frames))]))[1]
        return line.partition(" label=")[2]

    def test_the_label_is_the_innermost_frame_of_the_users_code(self):
        native = [frame("??", "torch::unwind::unwind()", 0), frame("CUDACachingAllocator.cpp")]
        other = frame("C:\\Python\\Lib\\site-packages\\einops\\einops.py")
        generated = [frame("/tmp/torchinductor_me/ab/cd.py"), frame("<eval_with_key>.3")]
        mine = frame("/home/me/model.py", "forward", 54)
        for frames, label in (
            ([*native, frame(TORCH), other, *generated, mine, frame("b.py")], "model.py:54"),
            ([frame("/src/pytorch/torch/nn/functional.py"), mine], "model.py:54"),
            ([frame(TORCH), frame("/home/me/torch/train.py")], "train.py:1"),
            ([frame(TORCH), frame("<ipython-input-3-ab>")], "<ipython-input-3-ab>:1"),
            ([frame(TORCH), other], "einops.py:1"),
            ([*native, frame(TORCH)], "linear.py:1"),
        ):
            self.assertEqual(unquote(self.field(*frames)).partition(" ")[2], f"({label})")
        self.assertEqual(self.field(*native), "")

    def test_any_name_stays_one_field_of_at_most_1023_bytes(self):
        name = 'a b\n%41#,;"\0\x7f\xa0à'
        field = self.field(frame("x.py", name + "\ud800"))
        self.assertRegex(field, r"\A[A-Za-z0-9%().:?]+\Z")
        self.assertEqual(unquote(field), name.replace("\0", "?") + "? (x.py:1)")
        self.assertEqual(unquote(self.field(frame("x.py", "é" * 5000))), "é" * 511)


class BadFiles(ConverterTest):
    def test_no_code_runs(self):
        marker = self.folder / "made"

        class Trap:
            def __reduce__(self):
                return os.mkdir, (str(marker),)

        for protocol in (2, 4):
            self.assert_bad(pickle.dumps({**SMALL, "x": Trap()}, protocol), "names a class")
        self.assertFalse(marker.exists())

    def test_other_kinds_of_file_are_named(self):
        self.assert_bad(b"", "not a pickle")
        self.assert_bad(b"<!DOCTYPE html>", "not a pickle")
        self.assert_bad(b'{"traceEvents": []}', "_dump_snapshot")
        self.assert_bad(b"[" * 100_000, "JSON is damaged")
        self.assert_bad(zipped({"a": b"", "b": b""}), "holds 2 files")
        self.assert_bad({"weights": [1.0]}, 'no "segments"')
        self.assert_bad({"segments": {1}}, "EMPTY_SET")

    def test_a_wrong_shape_is_named_with_its_place(self):
        self.assert_bad({"segments": 3}, "segments is not a list")
        self.assert_bad(snapshot({}), "device_traces[0] is not a list")
        self.assert_bad(snapshot([[]]), "device_traces[0][0] is not a dictionary")
        self.assert_bad(snapshot([{}]), 'device_traces[0][0] needs "action"')
        self.assert_bad(snapshot([entry("alloc", 0, 1, frames=[{}])]), 'frames[0] needs "filename"')
        self.assert_bad([segment({"size": 1})], 'segments[0].blocks[0] needs "state"')
        for size in (-1, 1 << 64, 1.0, "1", True, None):
            self.assert_bad(snapshot([entry("alloc", 0, size)]), 'needs "size"')

    def test_data_that_holds_itself_or_nests_deeply_is_refused(self):
        loop = []
        loop.append(loop)
        self.assert_bad(snapshot(loop), "device_traces[0][0] is not a dictionary")
        depth = 100_000
        self.assert_bad(b"\x80\2" + b"]" * depth + b"a" * (depth - 1) + b".", "not a dictionary")
        self.assert_bad(b"\x80\2})" + b"\x85" * depth + b"Ns.", 'no "segments"')  # as a key

    def test_a_small_file_cannot_ask_for_much(self):
        self.assert_bad(snapshot(*[[entry("snapshot", 0, 0)] * 3000] * 3000), "over and over")
        self.assert_bad(b"\x80\2}r\xff\xff\xff\x7f.", 'no "segments"')  # a memo of 2^31 places
        self.assert_bad(b"\x80\4\x8e" + (1 << 60).to_bytes(8, "little"), "cut short")
        with open(self.folder / "huge", "wb") as file:
            file.truncate((1 << 30) + 1)
        self.assertIn("limit of 1 GiB", self.convert("huge", code=2).stderr)

    def test_damage_anywhere_is_at_worst_a_refusal(self):
        data = pickle.dumps({**SMALL, "segments": [segment(block(0, 1))]}, 4)
        rng = random.Random(2)
        for place in range(1, len(data)):
            self.assert_bad(data[:place], "cut short")
            for byte in rng.sample(range(256), 4):
                try:
                    self.lines(data[:place] + bytes([byte]) + data[place + 1 :])
                except script["SnapshotError"] as refusal:
                    self.assertNotIn("\n", str(refusal))

    def test_damage_to_any_other_form_is_at_worst_a_refusal(self):
        rng = random.Random(3)
        for name in ("0.pickle", "1.pickle", "s.pickle.gz", "saved.pt", "plot.html"):
            data = FORMS[name]
            for place in range(len(data)):
                changed = data[:place] + bytes([rng.randrange(256)]) + data[place + 1 :]
                for damaged in (data[:place], changed):
                    try:
                        self.lines(damaged)
                    except script["SnapshotError"] as refusal:
                        self.assertNotIn("\n", str(refusal))


class GivenToTheCommand(ConverterTest):
    def follow_advice(self, *words):
        """Runs what the refusal says to run."""
        advice = self.tonnage(*words, code=2).stderr.rpartition(", run: ")[2]
        return self.execute("bash", "-o", "pipefail", "-c", advice).stdout

    def test_each_form_is_answered_with_a_command_that_replays_it(self):
        for name, content in FORMS.items():
            with self.subTest(name):
                answer = self.follow_advice("replay", self.write(content, name), "--json")
                self.assertEqual(json.loads(answer)["peak_live_bytes"], 100)

    def test_any_name_and_the_other_arguments_stay_words(self):
        for name in ("my snap", "it's $(touch x); `touch x` \\ *", "a\n'b\\x41\x1b\udcff", "-é"):
            with self.subTest(ascii(name)):
                self.write(PICKLE, name)
                self.follow_advice("report", "-o", "my page.html", "--", name)
                page = self.folder / "my page.html"
                self.assertIn("f (a.py:1)", page.read_text())
                page.unlink()
        self.assertFalse((self.folder / "x").exists())

    def test_a_compressed_trace_goes_through_zcat(self):
        path = self.write(gzip.compress(b"a 1 7 0\n"), "my run.gz")
        answer = self.follow_advice("replay", path, "--json")
        self.assertEqual(json.loads(answer)["peak_live_bytes"], 7)


class Command(ConverterTest):
    def setUp(self):
        super().setUp()
        self.source = self.write(pickle.dumps(SMALL), "small.pickle")

    def test_it_reads_a_pipe_and_writes_one(self):
        done = subprocess.run(
            [sys.executable, SCRIPT, "-"], input=pickle.dumps(SMALL), capture_output=True
        )
        self.assertEqual((done.returncode, done.stderr), (0, b""))
        self.assertTrue(done.stdout.endswith(b"a 0 100 0 label=f%20(a.py:1)\nf 0 0\nend\n"))

    def test_a_failure_leaves_every_file_as_it_was(self):
        old = self.write("old", "old.trace")
        bad = self.write(pickle.dumps(SMALL)[:-1], "bad.pickle")
        self.assertIn("bad.pickle: the pickle is", self.convert(bad, "-o", old, code=2).stderr)
        self.assertIn("cannot read", self.convert("absent", code=2).stderr)
        self.assertIn("would replace", self.convert(self.source, "-o", self.source, code=2).stderr)
        done = subprocess.run(
            [sys.executable, SCRIPT, self.source, "-o", old],
            capture_output=True,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (20, 20)),
        )
        self.assertEqual(done.returncode, 2)
        self.assertIn(b"old.trace: cannot write the trace", done.stderr)
        self.assertEqual(old.read_text(), "old")
        self.assertEqual(self.source.read_bytes(), pickle.dumps(SMALL))
        self.assertEqual(set(self.folder.iterdir()), {old, bad, self.source})

    def test_it_is_installed_and_writes_through_a_link(self):
        tree = self.folder / "tree"
        build = os.path.join(os.environ["TEST_BUILD"], "tools")
        self.execute(os.environ["TEST_CMAKE"], "--install", build, "--prefix", tree)
        (self.folder / "link").symlink_to("real.trace")
        self.execute(tree / "bin" / "tonnage-from-pytorch", self.source, "-o", "link")
        self.assertIn("f 0 0\n", (self.folder / "real.trace").read_text())

    def test_the_trace_replays_and_is_refused_where_the_program_was(self):
        oom = {"action": "oom", "size": 900 * MIB, "stream": 7, "frames": [frame("é.py", "a b")]}
        data = snapshot([], [*SMALL["device_traces"][0], entry("alloc", 512, 200 * MIB), oom])
        self.convert(self.write(pickle.dumps(data), "oom.pickle"), "-o", "oom.trace")
        self.assertEqual(self.report("replay", "oom.trace")["peak_live_bytes"], 1100 * MIB)
        done = self.tonnage("replay", "oom.trace", "-o", "budget=1GiB", code=1)
        self.assertIn("cannot allocate 900 MiB on device 1", done.stderr)
