"""Config files, and the options in them."""

from capped import CappedTest
from command import MIB

INFO = ("info", "-o", "backend=emu")


class ConfigFiles(CappedTest):
    def test_an_endless_file_is_refused(self):
        self.assert_stops(INFO, "limit of 1 MiB", TONNAGE_CONFIG="/dev/zero")
        pipe = self.endless("budget = 1GiB")
        self.assert_stops(INFO, "limit of 1 MiB", stdin=pipe, TONNAGE_CONFIG="/dev/stdin")

    def test_one_huge_line_is_refused(self):
        lines = {
            "[" * MIB: "a section is a name in brackets",
            "k" * MIB: "key = value",
            "budget = " + "9" * (MIB - 9): "is too large",
            "budget = " + "1G," * (MIB // 4): "more than 1024 items",
            "budget.named = " + "a/" * 100 + "a=1G": "nests more than 16 deep",
        }
        for line, phrase in lines.items():
            with self.subTest(phrase):
                path = self.write(line, "t.ini")
                self.assert_stops(INFO, phrase, cpu_seconds=1, TONNAGE_CONFIG=str(path))

    def test_long_lists_are_not_read_again_for_each_item(self):
        items = {
            "backend": "b{}",
            "devices": "{}",
            "budget.named": "b{}=1G",
            "emu.lose_device": "{}@1",
            "emu.corrupt_link": "{}>0",
        }
        for key, item in items.items():
            with self.subTest(key):
                line = f"{key}={','.join(item.format(i) for i in range(1, 1024))}"
                text = f"{line}\n" * (MIB // len(line) - 2) + f"{line},{item.format(7)}"
                path = self.write(text, "t.ini")
                blame = f'"{item.format(7)}" '
                self.assert_stops(INFO, blame, cpu_seconds=1, TONNAGE_CONFIG=str(path))

    def test_a_file_full_of_options_is_read_to_its_end(self):
        path = self.write("budget=1G\n" * (MIB // 10 - 1) + "budget=3G", "t.ini")
        self.assertIn("3 GiB", self.capped(INFO, 0, TONNAGE_CONFIG=str(path)).stdout)
