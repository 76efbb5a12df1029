"""tonnage info. ctest hides every OpenCL driver from these tests."""

from command import GIB, CommandTest

TWO_DEVICES = ("-o", "backend=emu", "-o", "emu.devices=24GiB,8GiB")


def by(key, rows):
    return {row[key]: row for row in rows}


class Info(CommandTest):
    def test_devices_come_with_their_memory_and_budget(self):
        devices = self.report("info", *TWO_DEVICES, "-o", "budget=emu:1=50%")["devices"]
        keys = ("index", "backend", "total_bytes", "free_bytes", "budget_bytes")
        self.assertEqual(
            [[device[key] for key in keys] for device in devices],
            [
                [0, "emu", 24 * GIB, 24 * GIB, 24 * GIB],
                [1, "emu", 8 * GIB, 8 * GIB, 4 * GIB],
            ],
        )
        self.assertTrue(devices[0]["name"])

    def test_a_figure_that_is_not_known_is_null(self):
        device = self.report("info", *TWO_DEVICES, "-o", "pool.remap=off")["devices"][0]
        self.assertEqual(device["pool"], "slabs")
        self.assertIsNone(device["page_bytes"])

    def test_emulated_devices_reach_each_other_over_pcie(self):
        itself = {"link": "self", "access": True, "reason": None}
        other = {"link": "pcie", "access": True, "reason": None}
        peers = self.report("info", *TWO_DEVICES)["peers"]
        for pair in (itself, other):
            pair["bytes_per_second"] = None
        self.assertEqual(peers, [[itself, other], [other, itself]])

    def test_options_show_their_origin_and_the_last_flag_wins(self):
        words = ("info", "-o", "budget=2GiB", "-o", "budget=3GiB")
        variables = {"TONNAGE_OPTIONS": "budget=1GiB", "TONNAGE_BACKEND": "emu"}
        options = by("key", self.report(*words, **variables)["options"])
        found = {key: (row["value"], row["origin"]) for key, row in options.items()}
        self.assertEqual(found["budget"], ("3GiB", "override"))
        self.assertEqual(found["backend"], ("emu", "TONNAGE_BACKEND"))
        self.assertEqual(found["devices"], (None, "default"))

    def test_only_changed_options_are_shown_unless_all_are_asked_for(self):
        def keys(*words, **variables):
            text = self.tonnage("info", *words, **variables).stdout.partition("\nOptions\n")[2]
            return [line.split()[0] for line in text.splitlines()[1:] if "--all-" not in line]

        self.assertEqual(keys(), [])
        self.assertEqual(keys("-o", "budget=1GiB", TONNAGE_BACKEND="emu"), ["backend", "budget"])
        self.assertEqual(keys("--all-options"), list(by("key", self.report("info")["options"])))

    def test_with_no_device_it_gives_reasons_and_advice_that_works(self):
        report = self.report("info")
        self.assertEqual((report["devices"], report["peers"]), ([], []))
        emu = by("name", report["backends"])["emu"]
        self.assertIs(emu["available"], False)
        text = self.tonnage("info").stdout
        self.assertIn(emu["reason"], text)
        advice = text.split(": tonnage ")[-1].splitlines()[0]
        self.assertTrue(self.report(*advice.split())["devices"])

    def test_a_backend_that_is_named_but_absent_is_an_error(self):
        self.assert_refused(["info", "-o", "backend=absent"], "absent")

    def test_a_saved_size_is_exact_even_if_it_is_shown_rounded(self):
        sizes = [GIB + 1, GIB + GIB // 2]
        devices = "emu.devices=" + ",".join(f"{size}B" for size in sizes)
        self.tonnage("info", "-o", "backend=emu", "-o", devices, "--save", "saved.ini")
        report = self.report("info", "-o", "backend=emu", "-o", "emu.profile=saved.ini")
        self.assertEqual([device["total_bytes"] for device in report["devices"]], sizes)

    def test_columns_line_up(self):
        lines = self.tonnage("info", *TWO_DEVICES).stdout.splitlines()
        heading, first, second = lines[lines.index("Devices") + 1 :][:3]
        end = heading.index("total") + len("total")
        self.assertTrue(first[:end].endswith(" 24 GiB"), first)
        self.assertTrue(second[:end].endswith("  8 GiB"), second)
        self.assertEqual(first.index("emu:0"), heading.index("device"))
