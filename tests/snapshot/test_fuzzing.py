"""Fuzzes tonnage-from-pytorch. Any file must give a refusal of one line, or a trace that replays.

The seeds are fixed. TEST_FUZZ_ROUNDS multiplies their number, for a longer run by hand.
"""

import copy
import os
import pickle
import pickletools
import random
import warnings

from command import COMMAND
from test_snapshots import FORMS, ConverterTest, block, entry, frame, script, segment, snapshot

ROUNDS = int(os.environ.get("TEST_FUZZ_ROUNDS", "1"))
NAMES = ["a.py", "<stdin>", "/x/site-packages/torch/é.py", "c.cpp", "a b%#\n\0\ud800.py", ""]
ODD_VALUES = [None, True, 0, 1, -1, 1.5, float("nan"), "", "alloc", "oom", "inactive", b"", ()]
ODD_VALUES += [[], {}, [[]], [{}], 2**31, 2**47, 2**63, -(2**63), 2**64 - 1, 2**64, 10**5000]
OPCODES = [each.code.encode("latin-1") for each in pickletools.opcodes]
OPERANDS = [b"", b"\0", b"\1", b"\xff" * 4, b"\xff" * 7 + b"\x7f", b"\xff" * 8, b"0\n", b"'\\q'\n"]


def simulate(chance):
    """A snapshot of a random run whose history is cut somewhere, and the bytes live at its end."""
    history, live = [], {}
    for _ in range(chance.randrange(1, 12)):
        address = 512 * chance.randrange(4)
        if address in live:
            size = live.pop(address)
            history += [entry(each, address, size) for each in ("free_requested", "free_completed")]
        else:
            live[address] = chance.randrange(1, 513)
            frames = [frame(chance.choice(NAMES), chance.choice(NAMES))]
            history.append(entry("alloc", address, live[address], frames=frames))
    live[4096] = 1
    history.append(entry("oom", 0, 1 << 20, chance.randrange(3)))
    blocks = [block(*each, history=[]) for each in live.items()]
    data = snapshot(history[chance.randrange(len(history)) :], segments=[segment(*blocks)])
    return data, sum(live.values())


def places(data):
    """Each container in the data, with each of its keys."""
    for key in list(data) if isinstance(data, dict) else range(len(data)):
        yield data, key
        if isinstance(data[key], (dict, list)):
            yield from places(data[key])


def change_values(chance, data):
    for _ in range(chance.randrange(1, 4)):
        if not (found := list(places(data))):
            break
        (container, key), (other, other_key) = chance.choice(found), chance.choice(found)
        if chance.random() < 0.2:
            del container[key]
        else:
            value = chance.choice(ODD_VALUES) if chance.random() < 0.8 else other[other_key]
            container[key] = copy.deepcopy(value)
    return data


def change_bytes(chance, data):
    for _ in range(chance.randrange(1, 4)):
        start, source = chance.randrange(len(data) + 1), chance.randrange(len(data) + 1)
        opcode = chance.choice(OPCODES) + chance.choice(OPERANDS)
        piece = chance.choice([b"", opcode, opcode, chance.randbytes(1), data[source:][:20]])
        data = data[:start] + piece + data[start + chance.choice([0, 0, len(piece), 9]) :]
    return data


def live_at_end(lines):
    sizes = {}
    for words in map(str.split, lines):
        if words[0] == "a":
            sizes[words[1]] = int(words[2])
        elif words[0] == "f":
            del sizes[words[1]]
    return sum(sizes.values())


class Fuzzing(ConverterTest):
    def fuzz(self, count, make_file):
        """Each run of the command is slow, so it gets the traces with the most unusual lines."""
        by_look = {}
        for seed in range(count * ROUNDS):
            with self.subTest(seed=seed), warnings.catch_warnings():
                warnings.simplefilter("error")
                try:
                    lines = self.lines(make_file(random.Random(seed)))
                except script["SnapshotError"] as refusal:
                    self.assertRegex(str(refusal), r"\A.{1,300}\Z")
                    continue
                numbers = [word for line in lines for word in line.split() if word.isdigit()]
                by_look[max(map(len, numbers)), lines[-1].split()[0]] = lines
        self.assertTrue(by_look, "every file was refused")
        for lines in by_look.values():
            with self.subTest(trace=lines):
                self.assert_readable(lines)

    def assert_readable(self, lines):
        """The command exits with 1 if the trace does not fit, and with 2 if it is no trace."""
        trace = "\n".join(["version 1", *lines, "end\n"])
        self.execute("sh", "-c", '"$@"; [ $? -le 1 ]', "sh", COMMAND, "replay", "-", stdin=trace)

    def test_a_random_run_ends_with_the_right_bytes_live(self):
        for seed in range(200 * ROUNDS):
            data, live_bytes = simulate(random.Random(seed))
            self.assertEqual(live_at_end(self.lines(data, seed % 6)), live_bytes, seed)

    def test_odd_values_in_any_place(self):
        self.fuzz(1500, lambda chance: pickle.dumps(change_values(chance, simulate(chance)[0])))

    def test_odd_opcodes_in_any_protocol(self):
        def make_file(chance):
            return change_bytes(chance, pickle.dumps(simulate(chance)[0], chance.randrange(6)))

        self.fuzz(1500, make_file)

    def test_odd_bytes_in_any_form(self):
        forms = [data for data in FORMS.values() if len(data) < 5000]
        self.fuzz(1500, lambda chance: change_bytes(chance, chance.choice(forms)))
