"""Replaying what the recorder writes, from traces written here."""

from pathlib import Path

from command import GIB, MIB, CommandTest

SAMPLE = (Path(__file__).parent / "samples" / "version-1.trace").read_text()
REFUSAL = (
    "cannot allocate 48 MiB on device 0 (First card): of its budget of 64 MiB, 0 bytes is set "
    "aside, 3 MiB is charged, 18 MiB is live"
)


def recording(*lines, device=f"device 0 {GIB} none {2 * MIB}"):
    return "\n".join(("version 1", "recorded 0.1.0", device, *lines, "end\n"))


class RecordingTest(CommandTest):
    def replay(self, text, *words, **how):
        return self.report("replay", self.write(text), *words, **how)


class Format(RecordingTest):
    def test_version_1_replays_on_its_own_devices_and_meets_its_refusal_again(self):
        report = self.replay(SAMPLE, code=1)
        self.assertEqual((report["events"], report["device_count"], report["fits"]), (18, 2, False))
        refusal = report["refusal"]
        self.assertIn(REFUSAL, refusal.pop("message"))
        where = {"line": 22, "pass": 1, "device": "emu:0", "recorded": True}
        self.assertEqual(refusal, {**where, "bytes": 48 * MIB, "label": "logits"})
        self.assertEqual(report["allocations"], 4)  # it went on

    def test_every_way_of_saving_a_recording_reads_the_same(self):
        clean = self.replay(SAMPLE, code=1)
        forms = [
            SAMPLE.rstrip(),
            "\ufeff" + SAMPLE.replace("\n", "\r\n"),
            SAMPLE.replace(" ", "\t") + "\n\n# a note\n",
            SAMPLE.replace(" ", ";").replace("\n", ";;;;;;;;;\n").rstrip(),
            SAMPLE.replace(" ", ",").replace(",label", ",,LABEL").replace("none", "None"),
            '"' + SAMPLE.rstrip().replace(" ", '","').replace("\n", '"\n"') + '"',
        ]
        for form in forms:
            with self.subTest(form[:40]):
                self.assertEqual(self.replay(form, code=1), clean)

    def test_a_label_is_decoded(self):
        report = self.replay(recording(f"refused {2 * GIB} 0 label=a%20%c3%A9%25=%0A"), code=1)
        self.assertEqual(report["refusal"]["label"], "a é%=\n")

    def test_a_crash_may_cut_the_last_line_anywhere(self):
        whole, last = recording("a 0 5 0")[: -len("end\n")], "a 1 700 10 label=x%20y"
        for tail in ["e", "en", *(last[:length] for length in range(len(last) + 1))]:
            with self.subTest(tail):
                report = self.replay(whole + tail)
                self.assertEqual((report["peak_live_bytes"], report["cut_short"]), (5, True))
        self.assertIn("no end line", self.tonnage("replay", self.write(whole)).stderr)
        self.assertEqual(self.replay(f"{whole}{last}\n")["peak_live_bytes"], 705)
        self.assertIs(self.replay(whole + "end")["cut_short"], False)

    def test_a_recording_may_hold_nothing(self):
        for text in ("version 1\nrecorded 0.1.0\nend\n", recording()):
            for words in ((), ("--fit",), ("--passes", 2)):
                with self.subTest(text=text, words=words):
                    report = self.replay(text, *words)
                    self.assertEqual((report["events"], report["peak_reserved_bytes"]), (0, 0))
                    self.assertIsNone(report["reserved_over_live"])

    def test_a_malformed_line_is_named_with_its_fault(self):
        cases = {
            "version 3": "of version 3, and this tonnage reads versions 1 to 2; use a newer",
            "version 1": "before any event",
            "device 0 100 none 0": "device 0 is on an earlier line",
            "device 65536 100 none 0": "from 0 to 65535",
            "device 3 0 none 0": "size is zero",
            "device 3 100 all 0": 'the limit "all"',
            "device 3 100 none 3000": "power of two",
            "stream 0 1": "stream 0 is on an earlier line",
            "f 0 7": "id 0 is on device 0",
            "f 0 0 label=x": '"label" is not a key of "f" lines',
            "a 1 5 0 colour=red": '"colour" is not a key',
            "a 1 5 0 label=two words": "a space in a value is %20",
            "a 1 5 0 label=a label=b": "its label twice",
            "a 1 5 0 label=50%": "percent sign as %25",
            "a 1 5 0 label=%00": '"%00"',
            "a 1 5 0 label=" + "%41" * 1024: "limit of 1023 bytes",
            "a 1 5 0 align=3": "power of two",
            "a 1 5 0 kind=host": "not dedicated, managed or shareable",
            "a 1 5 0 budget=absent": 'no budget "absent"',
            "refused 0 0": "size is zero",
            "limit 0 5": "needs budget=NAME",
            "refund 0 5": "charged",
            "trim 0": '"trim DEVICE KEEP_BYTES"',
        }
        for line, phrase in cases.items():
            with self.subTest(line[:30]):
                path = self.write(recording("stream 7 1", "a 0 5 0", line))
                self.assert_refused(["replay", path], f"{path}:6: ", phrase)
        self.assert_refused(["replay", self.write(recording() * 2)], ":5: ", "ended on line 4")


class Replaying(RecordingTest):
    def test_each_device_is_emulated_as_recorded(self):
        keys = ("device_name", "pool", "budget_bytes", "peak_live_bytes")
        report = self.replay(SAMPLE, "--device", 2, code=1)
        self.assertEqual(
            [report[key] for key in keys], ["Second card", "slabs", 128 * MIB, 9 * MIB]
        )
        self.assertEqual(report["refusal"]["device"], "emu:0")
        large_pages = recording("a 0 1 0", device=f"device 0 {GIB} none {32 * MIB}")
        self.assertEqual(self.replay(large_pages)["peak_reserved_bytes"], 32 * MIB)

    def test_the_report_is_of_the_device_that_failed_or_else_the_fullest(self):
        text = recording("stream 1 1", f"a 0 {MIB} 0", f"a 1 {8 * MIB} 1")
        self.assertEqual(self.replay(text)["device"], "emu:1")
        self.assertEqual(self.replay(text, "-o", "budget=0=1KiB", code=1)["device"], "emu:0")

    def test_devices_keep_their_indexes_or_else_their_order(self):
        report = self.replay(SAMPLE, "-o", "emu.devices=1GiB,2GiB", "--device", 1, code=1)
        self.assertEqual((report["budget_bytes"], report["peak_live_bytes"]), (2 * GIB, 9 * MIB))
        path = self.write(SAMPLE)
        self.assert_refused(["replay", path, "-o", "emu.devices=1GiB"], "uses 2 devices")
        self.assert_refused(["replay", path, "--device", 1], "1 is none of them")

    def test_any_device_that_a_context_can_have_is_emulated(self):
        cases = {
            "past the indexes of emulation": (2000, GIB, 0, "emu:1"),
            "tiny": (1, 768, 0, "emu:1"),
            "of more pages than emulation has": (2, 1 << 44, 4096, "emu:2"),
        }
        for case, (index, size, page, selector) in cases.items():
            with self.subTest(case):
                lines = (f"device {index} {size} 512 {page} name=B", f"stream 0 {index}")
                text = recording(*lines, "refused 600 0", device="device 0 100 100 0")
                report = self.replay(text, code=1)
                found = (report["device"], report["device_name"], report["budget_bytes"])
                self.assertEqual(found, (selector, "B", 512))
        text = recording(*(f"trim {2 * i} 0" for i in range(1025)))
        self.assert_refused(["replay", self.write(text)], ":1028: ", "limit of 1024 devices")

    def test_a_dedicated_buffer_may_have_an_alignment_that_only_its_driver_had(self):
        line = f"a 0 {MIB} 0 align=4096 kind=dedicated"
        self.assertEqual(self.replay(recording(line))["peak_reserved_bytes"], MIB)
        self.assert_refused(["replay", self.write(line)], ":1: cannot align")

    def test_the_recorded_budget_follows_the_trace_to_another_device(self):
        text = recording("stream 0 3", "a 0 1 0", device=f"device 3 {GIB} {8 * MIB} 0")
        for device, words in {
            "emu:3": (),
            "emu:0": ("-o", "emu.devices=4GiB"),
            "emu:1": ("-o", "emu.devices=4x4GiB", "--device", 1),
        }.items():
            with self.subTest(device):
                report = self.replay(text, *words)
                found = (report["device"], report["budget_bytes"], report["pool"])
                self.assertEqual(found, (device, 8 * MIB, "slabs"))

    def test_options_win_over_the_recording(self):
        report = self.replay(SAMPLE, "-o", "budget=100%", TONNAGE_OPTIONS="pool.remap=off")
        self.assertEqual((report["device"], report["budget_bytes"]), ("emu:0", 256 * MIB))
        self.assertEqual((report["pool"], report["allocations"]), ("slabs", 5))
        named = recording("limit 0 10 budget=a", "limit 0 20 budget=a/b", "refused 15 0 budget=a/b")
        self.assertIn('budget "a" holds', self.replay(named, code=1)["refusal"]["message"])
        self.replay(named, "-o", "budget.named=A=15")
        self.replay(named, "-o", "budget.named=a/b=15", code=1)

    def test_a_refused_request_that_now_fits_is_freed_at_once(self):
        text = recording(f"refused {600 * MIB} 0", f"a 0 {600 * MIB} 0")
        self.assertEqual(self.replay(text)["peak_live_bytes"], 600 * MIB)
        self.assertIn("was refused fits here", self.tonnage("replay", self.write(text)).stderr)

    def test_the_last_refusal_is_reported_and_a_refused_allocation_stops_the_run(self):
        again = f"refused {2 * GIB} 0"
        self.assertEqual(self.replay(recording(again, again), code=1)["refusal"]["line"], 5)
        refusal = self.replay(recording(again, f"a 0 {2 * GIB} 0", again), code=1)["refusal"]
        self.assertEqual((refusal["line"], refusal["recorded"]), (5, False))

    def test_a_refusal_of_any_size_is_refused_again(self):
        for size in (2**63 - 1, 2**63, 2**64 - 1):
            for extras in ("", " label=a"):
                report = self.replay(recording(f"refused {size} 0{extras}"), code=1)
                self.assertTrue(report["refusal"]["recorded"])

    def test_the_search_looks_past_the_recorded_device_for_what_was_refused(self):
        text = recording(
            f"a 0 {GIB // 2} 0", f"refused {2 * GIB} 0", device=f"device 0 {GIB} {GIB} {2 * MIB}"
        )
        self.assertEqual(self.replay(text, "--fit")["smallest_budget_bytes"], 5 * GIB // 2)

    def test_calls_on_a_device_take_effect(self):
        most, after = f"{600 * MIB}", f"a 9 {600 * MIB} 0"
        self.replay(recording(f"charge 0 {most}", after), code=1)
        self.replay(recording(f"charge 0 {most}", f"refund 0 {most}", after))
        self.replay(recording(f"aside 0 {most} budget=x", after), code=1)
        self.replay(recording(f"aside 0 {most} budget=x", "remove 0 budget=x", after))
        grown = self.replay(recording(f"reserve 0 {most}", "a 0 1 0"))
        self.assertEqual(grown["peak_reserved_bytes"], 600 * MIB)
        trimmed = self.replay(recording(f"reserve 0 {most}", "trim 0 0", "a 0 1 0"))
        self.assertGreater(trimmed["pages_mapped"], grown["pages_mapped"])

    def test_the_pool_s_own_release_is_not_repeated_in_later_passes(self):
        def calls(word, passes):
            lines = (f"a 0 {100 * MIB} 0", "f 0 0", f"{word} 0 0", f"a 1 {100 * MIB} 0")
            return self.replay(recording(*lines), "--passes", passes)["last_pass_driver_calls"]

        self.assertEqual(calls("release", "1"), calls("trim", "1"))
        self.assertGreater(calls("trim", "4"), 0)
        self.assertEqual(calls("release", "4"), 0)

    def test_a_flag_and_its_value_may_come_before_the_subcommand(self):
        path = self.write(recording("a 0 1 0"))
        self.assertEqual(
            self.tonnage("--passes", "2", "replay", path).stdout,
            self.tonnage("replay", path, "--passes", "2").stdout,
        )

    def test_each_pass_starts_with_the_budgets_of_the_first(self):
        third = 300 * MIB
        calls = (f"aside 0 {third} budget=x/y", f"charge 0 {third} budget=z", f"charge 0 {third}")
        text = recording(f"a 0 {3 * third} 0 budget=z", "f 0 0", *calls)
        report = self.replay(text, "--passes", 3, "-o", "budget.named=z=1GiB")
        self.assertEqual(report["allocations"], 3)

    def test_the_trace_is_never_recorded_over(self):
        path = self.write(SAMPLE)
        self.tonnage("replay", path, code=1, TONNAGE_OPTIONS=f"record={path}")
        self.assert_refused(["replay", path, "-o", f"Record = ./{path.name}"], "would overwrite")
        self.assertEqual(path.read_text(), SAMPLE)

    def test_a_recording_of_a_replay_replays_alike(self):
        first = self.replay(SAMPLE, "-o", "record=again.trace", code=1)
        again = (self.folder / "again.trace").read_text()
        kinds = [sorted(line.split()[0] for line in text.splitlines()) for text in (SAMPLE, again)]
        self.assertEqual(*kinds)
        second = self.replay(again, code=1)
        del first["refusal"]["line"], second["refusal"]["line"]
        self.assertEqual(second, first)
