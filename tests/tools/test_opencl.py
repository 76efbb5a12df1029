"""The command on a real driver: ctest gives these tests PoCL, with two devices."""

from command import MIB, CommandTest


class OpenCL(CommandTest):
    def test_info_lists_the_drivers_devices_with_the_hosts_free_memory(self):
        devices = self.report("info", "-o", "host.headroom=100%")["devices"]
        self.assertEqual(
            [(d["selector"], d["type"], d["free_bytes"]) for d in devices],
            [("opencl:0", "cpu", 0), ("opencl:1", "cpu", 0)],
        )

    def test_check_pairs_a_device_that_remaps_with_one_that_cannot(self):
        options = ("-o", "backend=emu,opencl", "-o", "devices=opencl:1,emu:0")
        report = self.report("check", *options, "--cases", "stress/*_two_devices")
        runs = [(run["device"], run["pool"], run["passed"]) for run in report["runs"]]
        expected = [(d, p, 1) for p in ("remap", "slabs") for d in ("opencl:1", "emu:0")]
        self.assertEqual(runs, expected)

    def test_replay_emulates_unless_a_backend_is_named(self):
        trace = self.write(f"a 1 {8 * MIB} 0\nf 1 1\na 2 {16 * MIB} 0\n")
        self.assertEqual(self.report("replay", trace)["device"], "emu:0")
        words = ("--fit", "--device", 1, "-o", "backend=opencl")
        report = self.report("replay", trace, *words)
        self.assertEqual((report["device"], report["pool"]), ("opencl:1", "slabs"))
        self.assertEqual(report["smallest_budget_bytes"], 16 * MIB)
