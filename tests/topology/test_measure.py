"""tonnage info --measure. Only whether there is a figure is asserted, never its size."""

import json

from emulated import SAMPLES, MachineTest, access, emulating


def measured(report):
    return [[pair["bytes_per_second"] is not None for pair in row] for row in report["peers"]]


class Measure(MachineTest):
    def test_every_pair_gets_a_figure_whatever_its_route(self):
        for name, wanted in (("one-way", ["11", "01"]), ("no-access", ["10", "01"])):
            words = emulating(f"emu.topology={SAMPLES}/{name}.txt", "budget=5MiB,300KiB")
            report = self.report(*words, "--measure")
            self.assertEqual((measured(report), access(report)), ([[True] * 2] * 2, wanted))
            self.assertEqual(report["devices"][0]["free_bytes"], 16 << 30)
        text = self.tonnage(*words, "--measure").stdout
        self.assertRegex(text, r"GB/s\n.*\n +0( +\d+\.\d\d){2}\n +1( +\d+\.\d\d){2}\n")

    def test_a_device_with_no_room_gets_null_and_one_explanation(self):
        words = emulating("emu.devices=2x1GiB", "budget=1KiB,1MiB")
        done = self.tonnage(*words, "--measure", "--json")
        self.assertEqual(measured(json.loads(done.stdout)), [[False, False], [False, True]])
        self.assertRegex(done.stderr, r"\Atonnage: cannot measure from 0 to 0: .*budget.*\n\Z")

    def test_too_many_devices_are_refused(self):
        self.assert_refused([*emulating("emu.devices=65x1GiB"), "--measure"], "up to 64 devices")
