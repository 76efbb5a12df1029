"""Tables of layers, safetensors and GGUF."""

import json
import struct

from capped import CappedTest
from command import GIB, MIB

INDEX = "model.safetensors.index.json"


def plan(model):
    return ("plan", model, "-o", "emu.devices=1GiB")


class Tables(CappedTest):
    def test_an_endless_table_is_refused(self):
        self.assert_stops(plan("/dev/zero"), "over 128 MiB", memory_mib=160)
        self.assert_stops(plan("-"), "over 128 MiB", memory_mib=160, stdin=self.endless("a,1"))

    def test_too_many_rows_of_any_kind_are_refused(self):
        for row in ("a,1\n", "total,0\n", "name,bytes\n"):
            with self.subTest(row):
                path = self.write("name,bytes\n" + row * 1000001, "t.csv")
                self.assert_stops(plan(path), ":1000002: the table has over 1000000 rows")

    def test_one_huge_line_is_refused(self):
        lines = {
            "," * 4 * MIB + "1": "over 256 cells",
            "a " * 24 * MIB + ",1": "over 1023 bytes",
            "a," + "1" * 4 * MIB: "is not a number",
            '"' + "\n" * 4 * MIB: "never closed",
            "#a," + " " * 4 * MIB + "1": "could be a comment",
        }
        for line, phrase in lines.items():
            with self.subTest(phrase):
                path = self.write("name,bytes\n" + line, "t.csv")
                self.assert_stops(plan(path), phrase, memory_mib=160)

    def test_a_long_table_is_planned(self):
        path = self.write("name;bytes;cost\n" + "a;256;1,5\n" * 200000, "t.csv")
        self.assertIn("200000", self.capped(plan(path), 0, memory_mib=160).stdout)


def framed(header):
    return struct.pack("<Q", len(header)) + header.encode()


class Safetensors(CappedTest):
    def assert_json_stops(self, text, phrase):
        self.assert_stops(plan(self.write(framed(text), "m.safetensors")), phrase)
        self.assert_stops(plan(self.write(text, INDEX)), phrase)
        self.assert_stops(plan("m.safetensors"), f"{INDEX}: ")
        (self.folder / INDEX).unlink()

    def test_deep_nesting_is_refused(self):
        for piece in ("[", '{"a":'):
            self.assert_json_stops('{"a":' + piece * MIB, "nests over 64 deep")

    def test_more_values_than_memory_would_hold_are_refused(self):
        self.assert_json_stops('{"a":[' + "{}," * 4 * MIB + "{}]}", "over 2000000 values")

    def test_running_out_of_memory_is_not_blamed_on_the_file(self):
        self.assert_json_stops('{"a":[' + "{}," * 900000 + "{}]}", "the host has no memory left")

    def test_brackets_inside_a_string_do_not_count_as_nesting(self):
        tensor = {"dtype": "U8", "shape": [1], "data_offsets": [0, 1]}
        header = {"__metadata__": {"a": "\\", "b": '"' + "[{," * MIB}, "h.0.w": tensor}
        self.capped(plan(self.write(framed(json.dumps(header)) + b"1", "m.safetensors")), 0)

    def test_a_false_length_is_refused(self):
        path = self.write(struct.pack("<Q", 2**64 - 1) + b"{}", "m.safetensors")
        self.assert_stops(plan(path), "claims a header of")
        path = self.padded(struct.pack("<Q", 8 * GIB) + b"{}", 9 * GIB, "m.safetensors")
        self.assert_stops(plan(path), "the limit is 100000000")
        self.assert_stops(plan(self.padded(b"{}", 9 * GIB, INDEX)), "the limit is 100000000")

    def test_a_name_cannot_declare_endless_parts(self):
        path = self.write(framed("{}"), "m-1-of-999999999.safetensors")
        self.assert_stops(plan(path), "m-2-of-999999999.safetensors: cannot open this part")

    def test_many_tensors_are_planned(self):
        entry = '"h.{0}.w":{{"dtype":"U8","shape":[1],"data_offsets":[{0},{1}]}}'
        header = "{" + ",".join(entry.format(i, i + 1) for i in range(50000)) + "}"
        path = self.write(framed(header) + bytes(50000), "m.safetensors")
        self.assertIn("50000", self.capped(plan(path), 0, memory_mib=160).stdout)


def gguf(tensor_count, key_count, rest=b""):
    return struct.pack("<4sIQQ", b"GGUF", 3, tensor_count, key_count) + rest


def array(kind, count):
    """A key with no name."""
    return struct.pack("<QIIQ", 0, 9, kind, count)


class Gguf(CappedTest):
    # Zeros read as empty keys, strings, arrays and tensors, so only a count can be wrong.
    STARTS = (
        gguf(0, 2**32),
        gguf(2**31, 0),
        gguf(0, 1, array(8, 2**32)),
        gguf(0, 1, array(9, 2**32)),
    )

    def test_a_count_that_the_file_cannot_hold_is_refused(self):
        for start in self.STARTS:
            self.assert_stops(plan(self.padded(start, GIB, "m.gguf")), "runs past its")

    def test_a_count_that_only_a_huge_file_could_hold_is_refused(self):
        for start in self.STARTS:
            self.assert_stops(plan(self.padded(start, 64 * GIB, "m.gguf")), "256 MiB, the limit")

    def test_too_many_tensors_are_refused(self):
        path = self.padded(gguf(1000001, 0), GIB, "m.gguf")
        self.assert_stops(plan(path), "over 1000000 tensors", memory_mib=16)

    def test_deep_nesting_is_refused(self):
        path = self.write(gguf(0, 1, array(9, 1) + struct.pack("<IQ", 9, 1) * MIB), "m.gguf")
        self.assert_stops(plan(path), "nest over 8 deep")
