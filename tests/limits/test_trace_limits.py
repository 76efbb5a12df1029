"""Allocation traces."""

from capped import CappedTest
from command import GIB, MIB


class Traces(CappedTest):
    def test_an_endless_trace_is_refused(self):
        self.assert_stops(("replay", "/dev/zero"), "binary")
        self.assert_stops(("replay", "-"), "no memory left", stdin=self.endless("trim 0 0"))

    def test_a_file_past_the_limit_is_refused_before_it_is_read(self):
        path = self.padded("a 1 1 0\n", 4 * GIB + 1, "t.trace")
        self.assert_stops(("replay", path), ":1: the trace passes the limit of 4 GiB")

    def test_one_huge_line_is_refused(self):
        self.assert_stops(("replay", self.write("a " * 4 * MIB)), "limit of 65536 bytes")

    def test_many_ids_and_labels_that_differ_little_are_read_to_the_end(self):
        lines = "".join(f"a {i << 40} 1 0 label=layer.{i}\n" for i in range(200000))
        self.assert_stops(("replay", self.write(lines + "f 1 0\n")), ":200001: id 1 is freed")
