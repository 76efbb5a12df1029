"""Plans on real backends. ctest provides PoCL, or stand-ins for the CUDA and HIP runtimes."""

import random

from command import MIB
from planning import PlanTest, header_for, safetensors_bytes


class OpenCL(PlanTest):
    def test_a_layer_past_the_largest_allocation_goes_elsewhere_or_is_named(self):
        device = self.report("info", "-o", "backend=opencl")["devices"][0]
        size = device["largest_allocation_bytes"] + MIB
        self.assertLess(size, device["total_bytes"])
        words = ("plan", self.table(("wide", size, 1)), "-o", "backend=opencl,emu")
        done = self.tonnage(*words, "-o", "devices=opencl:0", code=1)
        self.assertRegex(done.stderr, '"wide".* largest single allocation')
        report = self.report(*words, "-o", f"emu.devices={size}")
        self.assertEqual(
            report["devices"][report["layers"][0]["device_index"]]["selector"], "emu:0"
        )


class Vendors(PlanTest):
    def test_a_model_is_planned_loaded_and_copied_across_two_vendors(self):
        header = header_for({"wte.weight": (MIB,), **{f"h.{i}.w": (MIB,) for i in range(6)}})
        content = safetensors_bytes(header, random.Random(1).randbytes(7 * MIB))
        model = self.write(content, "model.safetensors")
        options = "backend=cuda,hip; devices=cuda:0,hip:0; budget=5MiB,3MiB"
        report = self.assert_loads(model, options)
        self.assertRegex(report, r"cuda:0 holds 5 of 8 .*\nhip:0 holds 3 of 8 layers, in 3.0 of")
        self.assert_refused(("plan", model, "-o", options, "--device-map"), "cannot mix")

    def test_buffers_are_whole_pages_only_where_the_driver_is_the_limit(self):
        words = ("plan", self.table(("a", 1, 1)), "-o", "backend=cuda", "-o", "devices=0")
        for budget, padded in (("100%", 2 * MIB), ("8MiB", 256)):
            report = self.report(*words, "-o", f"budget={budget}")
            self.assertEqual(report["devices"][0]["padded_bytes"], padded)

    def test_a_saved_profile_is_planned_as_its_machine_is(self):
        self.tonnage("info", "-o", "backend=cuda", "--save", "rig.ini")
        words = ("plan", self.table(("a", 1, 1)), "-o", "backend=emu", "-o", "emu.profile=rig.ini")
        report = self.report(*words, "-o", "devices=0", "-o", "budget=100%")
        self.assertEqual(report["devices"][0]["padded_bytes"], 2 * MIB)
