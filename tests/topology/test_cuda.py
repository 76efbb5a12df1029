"""Saving and measuring a machine that the CUDA stand-in plays."""

from emulated import MachineTest, access, machine

CUDA = ("info", "-o", "backend=cuda")


class Cuda(MachineTest):
    KEY = "emu.profile"

    def saved(self):
        return self.read((self.folder / "rig.ini").read_bytes())

    def test_emulation_shows_the_machine_that_was_saved(self):
        rig = {"STANDIN_PEERS": "0-1", "STANDIN_FAST_LINKS": "0-1,1-0", "STANDIN_PAGE": "32MiB"}
        real = self.report(*CUDA, "--save", "rig.ini", **rig)
        for device in real["devices"]:  # an emulated device always knows
            device["free_bytes"] = device["free_bytes"] or device["total_bytes"]
        self.assertEqual(machine(self.saved()), machine(real))

    def test_measuring_finds_a_corrupt_link_and_the_profile_avoids_it(self):
        words = (*CUDA, "-o", "budget=4MiB", "--measure", "--save", "rig.ini")
        report = self.report(*words, STANDIN_CORRUPT_LINKS="1-0")
        self.assertIn("wrong bytes", report["peers"][1][0]["reason"])
        self.assertIsNotNone(report["peers"][1][0]["bytes_per_second"])
        self.assertEqual(access(self.saved()), access(report))
