"""tonnage plan: its flags, its reports and its exit status."""

import csv
import json
import struct
import unittest
from bisect import bisect_right
from itertools import accumulate

from command import MIB, ROOT, CommandTest
from planning import PlanTest, rig

CASES = ROOT.parent / "shared" / "placement" / "cases.csv"


def equal_layers(count, size=10 * MIB):
    return [(f"layer.{i}", size, 1) for i in range(count)]


class Cases(PlanTest):
    @unittest.skipUnless(CASES.exists(), f"{CASES} is not there")
    def test_every_case_has_its_known_optimum(self):
        cases = list(csv.DictReader(CASES.read_text().splitlines()))
        self.assertGreater(len(cases), 20)
        for case in cases:
            with self.subTest(**case):
                model, fits = CASES.with_name(case["model"] + ".csv"), case["fits"] == "1"
                sizes = [int(size) for size in case["capacities"].split(";")]
                report = self.plan(model, ",".join(f"{n}B" for n in sizes), code=0 if fits else 1)
                self.assertEqual((report["fits"], report["shortfall_bytes"] == 0), (fits, fits))
                if not fits:  # twice the memory has the same optimum, at half the fill
                    report = self.plan(model, ",".join(f"{2 * n}B" for n in sizes))
                fill = max(each["bytes"] / size for each, size in zip(report["devices"], sizes))
                self.assertEqual(f"{fill:.9f}", case["best_max_fill"])


class Reports(PlanTest):
    def test_a_plan_gives_each_devices_run(self):
        report = self.plan(self.table(*equal_layers(50)), "240M,240M,120M")
        fields = ("index", "first_layer", "layer_count", "bytes")
        runs = [tuple(device[key] for key in fields) for device in report["devices"]]
        expected = [(0, 0, 20, 200 * MIB), (1, 20, 20, 200 * MIB), (2, 40, 10, 100 * MIB)]
        self.assertEqual((report["fits"], report["shortfall_bytes"], runs), (True, 0, expected))
        self.assertEqual([row["device_index"] for row in report["layers"][19:21]], [0, 1])

    def test_a_refusal_gives_the_shortfall_and_no_runs(self):
        model = self.table(*equal_layers(61))
        report = self.plan(model, "240M,240M,120M", code=1)
        self.assertEqual((report["fits"], report["shortfall_bytes"]), (False, 10 * MIB))
        self.assertEqual([device["layer_count"] for device in report["devices"]], [None] * 3)
        done = self.tonnage("plan", model, *rig("240M,240M,120M"), "--device-map", code=1)
        self.assertEqual(done.stdout, "")
        self.assertIn("10 MiB short", done.stderr)

    def test_a_layer_that_fits_nowhere_is_named_or_spilled(self):
        model = self.table(("a", MIB, 1), ("huge", 99 * MIB, 1), ("b", MIB, 1))
        refusal = self.plan(model, "10M", code=1)["refusal"]
        self.assertEqual(refusal["layer"], 1)
        self.assertIn('"huge"', refusal["message"])
        report = self.plan(model, "10M", "--spill")
        self.assertEqual([row["device_index"] for row in report["layers"]], [0, None, 0])
        self.assertEqual((report["host_layer_count"], report["host_bytes"]), (1, 99 * MIB))
        text = self.output(model, "10M", "--spill")
        self.assertRegex(text, r"2 +a +b\nOn the host: 1 layer, 99 MiB")

    def test_a_refusal_gives_need_room_and_shortfall_with_advice_that_can_be_followed(self):
        def refusal(sizes, *words):
            model = self.table(*((f"l{i}", size * MIB, 1) for i, size in enumerate(sizes)))
            report = self.plan(model, "2x24M", *words, code=1)
            message = report["refusal"]["message"]
            self.assertIn(f"is {report['shortfall_bytes'] // MIB} MiB short", message)
            return message

        message = refusal([20] * 4)
        self.assertIn("they need 80 MiB, and there is room for 48 MiB", message)
        self.assertRegex(message, "would need 60 MiB, and has room for 24 MiB; add a device")
        self.assertIn("make that much room", refusal([10] * 3, "-o", "budget=15M"))
        self.assertRegex(refusal([25, 20, 20, 20]), "needs 25 MiB, .* room for 24 MiB.* split")
        self.assertRegex(refusal([1], "--scratch", "30M"), "^the scratch .*; use less scratch$")
        self.assertIn("; use less scratch", refusal([9], "--scratch", "20M"))
        self.assertIn("; use less cache", refusal([1], "--cache", "30M"))

    def test_each_device_has_a_bar_and_names_stay_text(self):
        model = self.table(("\x1b[2Jx", 10 * MIB, 1), ("%s", 10 * MIB, 1))
        rows = self.output(model, "10M,1M,20M", "--fastest").splitlines()[2:]
        self.assertRegex(rows[0], r"emu:0 +\[#{24}\] 100.0% +10 MiB +10 MiB +1 +\\x1B\[2Jx")
        self.assertRegex(rows[1], r"emu:1 +\[\.{24}\] +0.0%")
        self.assertRegex(rows[2], r"emu:2 +\[#{12}\.{12}\] +50.0% .* %s")


class Flags(PlanTest):
    def setUp(self):
        super().setUp()
        self.model = self.table(("embed", 10 * MIB, 1), *equal_layers(10), ("head", 10 * MIB, 1))

    def test_each_strategy_and_goal_takes_effect(self):
        ways = {
            "": [2, 4, 6],
            "--strategy single": [0, 12, 0],
            "--strategy fixed": [4, 4, 4],
            "--strategy fixed --layers-per-device 5": [5, 5, 2],
            "--fewest-devices": [0, 0, 12],
            "--fastest": [4, 4, 4],
            "--speeds 3,2,1": [6, 4, 2],
            "-o devices=2,0": [9, 3],
            "-o budget=40M": [4, 4, 4],
        }
        for words, counts in ways.items():
            with self.subTest(words):
                self.assertEqual(self.counts(self.model, "80M,160M,240M", *words.split()), counts)

    def test_cache_is_for_blocks_and_scratch_for_devices_in_use(self):
        words = ("--cache", "1MiB", "--scratch", "3MiB,5MiB", "--fewest-devices")
        report = self.plan(self.model, "100M,135M", *words)
        self.assertEqual([device["bytes"] for device in report["devices"]], [0, 135 * MIB])
        report = self.plan(self.model, "134M", "--cache", "1M", "--scratch", "5M", code=1)
        self.assertEqual(report["shortfall_bytes"], MIB)

    def test_describing_a_machine_implies_emulation_unless_a_backend_is_named(self):
        profile = "[tonnage-machine]\nversion=1\n[device 0]\ntotal_bytes=1G\n[end]\n"
        self.write(profile, "rig.ini")
        self.write("GPU0 GPU1\nGPU0 X SYS\nGPU1 SYS X", "topo")
        options = {"emu.devices=3x1G": 3, "emu.profile=rig.ini": 1, "emu.topology=topo": 2}
        for option, count in options.items():
            for words, how in ((("-o", option), {}), ((), {"TONNAGE_OPTIONS": option})):
                with self.subTest(option, **how):
                    devices = self.report("plan", self.model, *words, **how)["devices"]
                    self.assertEqual(devices[-1]["selector"], f"emu:{count - 1}")
        words = ("plan", self.model, "-o", "emu.devices=1G")
        self.assert_refused(words, "absent", TONNAGE_BACKEND="absent")

    def test_bad_flags_are_refused(self):
        mistakes = {
            "--strategy best": "adaptive, single or fixed",
            "--strategy fixed": "12 layers are too many",
            "--strategy fixed --layers-per-device 0": "from 1 to",
            "--strategy single --layers-per-device 6": "needs --strategy fixed",
            "--strategy single --fastest": "need --strategy adaptive",
            "--cache -1": "is negative",
            "--cache 999999TiB": "1 EiB",
            "--scratch 1,5GiB": "ambiguous",
            "--scratch 0,5GiB": "ambiguous",
            "--scratch 1M,1M,1M": "3 values for 2 devices",
            "--speeds 1,0": "above 0",
            "--json --tensor-split": "choose one",
            "--module-prefix x": "needs --device-map",
            "-o backend=auto": "no device to plan for",
        }
        for words, phrase in mistakes.items():
            with self.subTest(words):
                self.assert_refused(("plan", self.model, *rig("2x1G"), *words.split()), phrase)


class Usage(CommandTest):
    def test_plan_needs_a_model_and_keeps_its_flags_to_itself(self):
        self.assert_refused(("plan",), "needs a model")
        self.assert_refused(("plan", "absent.csv"), "absent.csv: cannot open it")
        self.assert_refused(("info", "--spill"), '"--spill" is not a flag of info')


def single(number):
    return struct.unpack("f", struct.pack("f", number))[0]


def as_llama_cpp_deals(flags, block_count):
    """The device of each block and of the output layer: by its share of the count, in floats."""
    _, shares, _, offloaded = flags.split()
    ends = list(accumulate(map(int, shares.split(","))))
    count = min(int(offloaded), block_count + 1)
    bounds = [single(end / ends[-1]) for end in ends]
    return [bisect_right(bounds, single(i / count)) for i in range(count)]


class Exports(PlanTest):
    def test_the_tensor_split_divides_the_layers_as_planned(self):
        model = ROOT / "examples" / "llama-3-70b-q4km.csv"
        for devices in ("24G,12G,8G", "700M,1M,48G", "7x7G"):
            planned = [row["device_index"] for row in self.plan(model, devices)["layers"]]
            flags = self.output(model, devices, "--tensor-split")
            self.assertEqual(as_llama_cpp_deals(flags, 80), planned[1:])

    def test_the_tensor_split_counts_an_output_layer_that_the_table_lacks(self):
        flags = self.output(self.table(*equal_layers(4)), "2x1G", "--tensor-split")
        self.assertEqual(flags, "--tensor-split 2,3 --n-gpu-layers 5\n")

    def test_the_device_map_has_ordinals_and_the_host(self):
        words = ("--device-map", "--spill", "-o", "devices=1,0", "--module-prefix", "model")
        mapped = json.loads(self.output(self.table(*equal_layers(3)), "2x10M", *words))
        self.assertEqual(mapped, {"model.layer.0": 1, "model.layer.1": 0, "model.layer.2": "cpu"})

    def test_what_an_output_format_cannot_express_is_refused(self):
        words = ("plan", self.table(("a", 9 * MIB, 1), ("a", 9 * MIB, 1)), *rig("10M"), "--spill")
        self.assert_refused((*words, "--device-map"), "a name of its own")

    def test_the_tensor_split_leaves_the_first_layers_of_a_table_on_the_host(self):
        flags = self.output(self.table(*equal_layers(3)), "2x10M", "--tensor-split", "--spill")
        self.assertEqual(flags, "--tensor-split 1,2 --n-gpu-layers 3\n")
