"""Machine profiles: reading them, and saving them with tonnage info."""

import os

from emulated import SAMPLES, MachineTest, access, emulating, machine

from command import COMMAND, GIB, MIB

SAMPLE = (SAMPLES / "version-1.ini").read_text()
SMALL = "[tonnage-machine]\nversion = 1\n[device 0]\ntotal_bytes = 1GiB\n{}\n[end]\n"


class Reading(MachineTest):
    KEY = "emu.profile"

    def test_version_1_opens(self):
        devices, found_links, found_access = machine(self.read(SAMPLE))
        total = 25438126080
        self.assertEqual(
            [device[:5] for device in devices],
            [
                ['Card "A"; #1', "NVIDIA", "sm_86", "8.6", "0000:3b:00.0"],
                ["007", None, None, None, None],
                ["Caf\u00e9", None, None, None, None],
                ["Emulated GPU 3", None, None, None, None],
            ],
        )
        self.assertEqual(
            [device[5:] for device in devices],
            [
                [total, total - 900 * MIB, total, 512, "remap", 32 * MIB, False],
                [64 * GIB, 64 * GIB, 64 * GIB, 256, "slabs", None, True],
                [8 * GIB, 8 * GIB, 2 * GIB, 16384, "slabs", None, False],
                [10**9, 10**9, 10**9, 256, "remap", 2 * MIB, False],
            ],
        )
        self.assertEqual(found_links[:2], ["self nvlink pcie pcie", "none self xgmi none"])
        self.assertEqual(found_access, ["1101", "0110", "0010", "0001"])
        remapped = self.read(SAMPLE, "pool.remap=on")["devices"]
        self.assertEqual([device["page_bytes"] for device in remapped[1:3]], [65536, None])

    def test_every_way_of_saving_and_mailing_reads_the_same(self):
        wanted = machine(self.read(SAMPLE))
        typed = SAMPLE.replace("\\xC3\\xA9", "\u00e9")
        forms = [
            SAMPLE.rstrip(),
            SAMPLE.replace("\n", "\r\n"),
            SAMPLE.replace("\n", "\n\n\t"),
            SAMPLE.replace(" = ", ": "),
            SAMPLE.replace(" = ", "\u00a0=\u00a0"),
            SAMPLE.replace("[device ", "[ Device").replace("total_bytes", "TOTAL_BYTES"),
            SAMPLE.replace('"007"', "007"),
            SAMPLE.replace('"007"', "\u201c007\u201d"),
            "\ufeff" + typed[typed.index("[tonnage") :],
            typed.encode("utf-16"),
            "You wrote:\n> " + SAMPLE.replace("\n", "\n> ") + "\n-- \nAda [ops]\n",
        ]
        for number, form in enumerate(forms):
            with self.subTest(number):
                self.assertEqual(machine(self.read(form)), wanted)
        wide = self.read(SMALL.format("name = \U0001f680").encode("utf-16"))
        self.assertEqual(wide["devices"][0]["name"], "\U0001f680")

    def test_a_newer_version_is_refused_before_what_it_holds(self):
        newer = "[tonnage-machine]\nversion = 2\n[rack 0]\n"
        self.assert_faults([(newer, 2, "of version 2"), (newer, 2, "use a newer tonnage")])

    def test_a_mistake_is_refused_with_its_line_and_cause(self):
        sound = SMALL.format("")
        many = "".join(f"[device {i}]\n" for i in range(1, 1025))
        two = "pcie_to = 1\nxgmi_to = 1\n[device 1]"
        self.assert_faults(
            [
                ('{"devices": []}', None, "not a profile"),
                (sound.replace("version = 1\n", ""), 2, "followed by its version"),
                (sound[: sound.index("GiB")], 4, "cut short"),
                (sound + sound, 7, "a second profile"),
                (sound.replace("device 0", "device 1"), 3, "where [device 0] should"),
                (sound.replace("total_bytes = 1GiB", ""), 3, "lacks total_bytes"),
                (sound.replace("1GiB", "17TiB"), 4, "16 TiB"),
                (sound.replace("1GiB", "1,5 GiB"), 4, "has a comma"),
                (sound.replace("1GiB", "-1"), 4, "negative"),
                (SMALL.format(many), 1028, "limit is 1024 devices"),
                (SMALL.format("total_bytes = 2GiB"), 5, "total_bytes twice"),
                (SMALL.format("used_byte = 1"), 5, "did you mean used_bytes?"),
                (SMALL.format("budget = 1GiB"), 5, "the keys are name, vendor"),
                (SMALL.format("slabs"), 5, "not key = value"),
                (SMALL.format("used_bytes = 2GiB"), 3, "more used_bytes"),
                (SMALL.format("page_bytes = 2MB"), 5, "power of two"),
                (SMALL.format("alignment_bytes = 4MiB"), 3, "fewer page_bytes"),
                (SMALL.format("pool = pages"), 5, "neither remap nor slabs"),
                (SMALL.format("unified_memory = maybe"), 5, "neither yes nor no"),
                (SMALL.format("compute_capability = 8,6"), 5, "such as 8.6"),
                (SMALL.format('name = "open'), 5, "quotes that do not enclose"),
                (SMALL.format("name = " + "x" * 256), 5, "up to 255 bytes"),
                (SMALL.format("access_to = 1"), 5, "does not have"),
                (SMALL.format("access_to = all"), 5, "such as 0-3"),
                (SMALL.format(two), 6, "another link"),
            ]
        )

    def test_a_topology_replaces_the_links_of_as_many_devices(self):
        topology = f"emu.topology={SAMPLES}/one-way.txt"
        report = self.read(SMALL.format("[device 1]\ntotal_bytes = 2GiB"), topology)
        self.assertEqual(access(report), ["11", "01"])
        self.assert_refused(self.words(SAMPLE, topology), "2 GPUs, but emu.profile lists 4")

    def test_check_runs_on_the_machine(self):
        words = self.words(SAMPLE)[1:]
        report = self.report("check", *words, "--device", 2, "--cases", "devices/each*")
        self.assertEqual(report["failed"], 0)
        self.assertGreater(report["passed"], 1)

    def test_replay_meets_the_refusal_of_the_machine(self):
        trace = self.write(f"a 1 {3 * GIB} 0\n")
        words = ("replay", trace, "-o", f"emu.profile={SAMPLES}/version-1.ini", "--device")
        self.assertTrue(self.report(*words, 1)["fits"])
        self.assertIn("largest single", self.report(*words, 2, code=1)["refusal"]["message"])


class Saving(MachineTest):
    KEY = "emu.profile"

    def test_the_same_machine_comes_back_whatever_options_were_in_force(self):
        for options in ((), ("pool.remap=off",), ("budget=1MiB",)):
            self.tonnage(*self.words(SAMPLE, *options), "--save", "saved.ini")
            saved = (self.folder / "saved.ini").read_text("ascii")
            self.assertEqual("In force" in saved, bool(options))
            for mode in ("pool.remap=auto", "pool.remap=on"):
                with self.subTest((options, mode)):
                    again = self.read(saved, mode)
                    self.assertEqual(machine(again), machine(self.read(SAMPLE, mode)))
                    self.assertEqual(again["devices"][1]["budget_bytes"], 64 * GIB)

    def test_any_name_stays_as_it_is(self):
        name = "".join(f"\\x{byte:02X}" for byte in b' 1e5\n[end]\\x41"\xff ')
        words = self.words(SMALL.format(f'name = "{name}"'))
        saved = self.tonnage(*words, "--save", "-").stdout
        self.assertEqual(self.read(saved)["devices"][0]["name"], ' 1e5\n[end]\\x41"\ufffd ')

    def test_a_failed_write_leaves_the_old_file_and_nothing_else(self):
        old = self.write("old", "rig.ini")
        limited = ("sh", "-c", 'ulimit -f 1 && exec "$@"', "sh", COMMAND)
        done = self.execute(*limited, *emulating("emu.devices=64x1GiB"), "--save", old, code=2)
        self.assertIn(f"cannot write {old}: File too large", done.stderr)
        self.assertEqual((old.read_text(), list(self.folder.iterdir())), ("old", [old]))

    def test_a_link_is_followed_and_the_mode_is_kept(self):
        target = self.write("old", "target.ini")
        target.chmod(0o640)
        (self.folder / "link.ini").symlink_to(target)
        self.tonnage(*emulating(), "--save", "link.ini")
        self.assertIn("[end]", target.read_text())
        self.assertEqual(target.stat().st_mode & 0o777, 0o640)

    def test_what_cannot_be_saved_is_refused(self):
        os.mkfifo(self.folder / "pipe")
        self.assert_refused([*emulating(), "--save", "pipe"], "not a regular file")
        self.assert_refused([*emulating(), "--save", "no/rig.ini"], "no/rig.ini: No such")
        self.assert_refused([*emulating(), "--save", "--json"], "--save needs a file")
        self.assert_refused([*emulating(), "--save", "-", "--json"], "standard output")
        self.assert_refused(["check", "--save", "rig.ini"], "not a flag of check")
        self.assert_refused(["info", "--save", "rig.ini"], "no device to save")
        self.assertEqual([path.name for path in self.folder.iterdir()], ["pipe"])
