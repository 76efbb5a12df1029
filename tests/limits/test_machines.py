"""Pasted topologies and machine profiles."""

import json

from capped import CappedTest
from command import MIB

OPENING = "[tonnage-machine]\nversion = 1\n"


def info(key, path):
    """Of the last device and the first, since a whole machine has a million pairs to print."""
    return ("info", "--json", "-o", f"backend=emu;devices=1023,0;emu.{key}={path}")


def topology(count):
    rows = [" ".join(f"GPU{i}" for i in range(count))]
    rows += [f"GPU{i}{' NV1' * i} X{' SYS' * (count - i - 1)}" for i in range(count)]
    return "\n".join(rows)


def profile(count, line=""):
    return OPENING + "".join(f"[device {i}]\ntotal_bytes = 1G\n" for i in range(count)) + line


class Machines(CappedTest):
    def link(self, key, content):
        done = self.capped(info(key, self.write(content, "m.txt")), 0, memory_mib=160)
        return json.loads(done.stdout)["peers"][0][1]["link"]

    def assert_file_stops(self, key, content, phrase):
        self.assert_stops(info(key, self.write(content, "m.txt")), phrase)

    def test_an_endless_file_is_refused(self):
        for key in ("topology", "profile"):
            self.assert_stops(info(key, "/dev/zero"), "limit of 64 MiB", memory_mib=96)
            pipe = self.endless("GPU0 X")
            self.assert_stops(info(key, "/dev/stdin"), "limit of 64 MiB", memory_mib=96, stdin=pipe)

    def test_the_most_devices_are_read_and_one_more_is_refused(self):
        self.assertEqual(self.link("topology", topology(1024)), "nvlink")
        self.assert_file_stops("topology", topology(1025), "limit of 1024 GPUs")
        self.assertEqual(self.link("profile", profile(1024, "xgmi_to = 0\n[end]")), "xgmi")
        self.assert_file_stops("profile", profile(100000), "limit is 1024 devices")

    def test_one_huge_line_is_not_read_again_for_each_word(self):
        for piece in ("GPU1 GPU0 X a ", "GPU0 1 2 3 ", "[0", "\x1b[", "-p2p ", "> "):
            with self.subTest(piece):
                line = piece * (2 * MIB // len(piece))
                self.assert_file_stops("topology", line + ".", "paste")
                self.assert_file_stops("profile", OPENING + line + ".", "where [device 0] should")

    def test_ranges_that_overlap_cost_no_more_than_their_text(self):
        ranges = "0-1023," * (42 * MIB // 7)
        self.assertEqual(self.link("profile", profile(1024, f"xgmi_to = {ranges}\n[end]")), "xgmi")
