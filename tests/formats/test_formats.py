"""What an earlier release wrote or read still means the same."""

import fcntl
import json
import os
import shutil
import sys
import unittest
from pathlib import Path

from write_header import write_gguf

from command import GIB, MIB, CommandTest

SAMPLES = Path(__file__).resolve().parent / "samples"


class ConfigFile(CommandTest):
    def test_version_1_opens(self):
        report = self.report("info", TONNAGE_CONFIG=str(SAMPLES / "config-1.ini"))
        keys = ("selector", "total_bytes", "budget_bytes", "pool")
        self.assertEqual(
            [tuple(device[key] for key in keys) for device in report["devices"]],
            [("emu:0", 24 * GIB, 12 * GIB, "slabs"), ("emu:2", 8 * 10**9, 1.5 * GIB, "slabs")],
        )

    def test_a_newer_version_is_refused(self):
        newer = (SAMPLES / "config-1.ini").read_text().replace("version = 1", "version = 2")
        path = self.write(newer, "newer.ini")
        self.assert_refused(("info",), ":2: ", "use a newer tonnage", TONNAGE_CONFIG=str(path))


class PlanJson(CommandTest):
    def assert_keeps(self, now, then, where="the plan"):
        """Fields may be added, and messages reworded."""
        self.assertIs(type(now), type(then), where)
        if isinstance(then, dict):
            for key in then:
                self.assertIn(key, now, where)
                self.assert_keeps(now[key], then[key], key)
        elif isinstance(then, list):
            self.assertEqual(len(now), len(then), where)
            for new_item, old_item in zip(now, then):
                self.assert_keeps(new_item, old_item, where)
        elif where != "message":
            self.assertEqual(now, then, where)

    def test_every_field_of_version_1_is_still_written(self):
        shutil.copy(SAMPLES / "layers-1.csv", self.folder)
        for name, code, words in (
            ("plan-1.json", 0, ("emu.devices=2x3GiB", "--fastest")),
            ("plan-1-refused.json", 1, ("emu.devices=2GiB",)),
        ):
            report = self.report("plan", "layers-1.csv", "-o", *words, code=code)
            self.assert_keeps(report, json.loads((SAMPLES / name).read_text()))

    def test_every_field_of_a_models_plan_is_still_written(self):
        """The working memory is given, since its estimate may improve."""
        keys = {"block_count": 2, "embedding_length": 4096, "context_length": 131072}
        keys |= {"attention.head_count": 32, "attention.head_count_kv": 8}
        tensors = {f"{name}.weight": ("F32", [4096, 4096]) for name in ("token_embd", "output")}
        for i in range(2):
            tensors[f"blk.{i}.attn_q.weight"] = ("F32", [4096, 4096])
            tensors[f"blk.{i}.ffn_up_exps.weight"] = ("F32", [4096, 4096, 8])
        write_gguf(self.folder / "model.gguf", "llama", keys, tensors)
        words = ("-o", "emu.devices=1600MiB", "--context=8k", "--scratch=64MiB", "--spill")
        report = self.report("plan", "model.gguf", *words)
        self.assert_keeps(report, json.loads((SAMPLES / "plan-1-model.json").read_text()))


def fnv_1a(start, data):
    for byte in data:
        start = (start ^ byte) * 0x100000001B3 % 2**64
    return start


@unittest.skipIf(sys.byteorder != "little", "a ledger is in its machine's byte order")
class Ledger(CommandTest):
    """Programs with different releases share a ledger, so its layout goes with its version."""

    VERSION_AT = 16
    FIRST_SLOTS = (1, 257)  # the locks of the two devices' first holders
    USER_HASH = 0xCBF29CE484222325 ^ os.geteuid()

    def setUp(self):
        super().setUp()
        self.options = (
            "-o",
            f"backend=emu;budget.shared_folder={self.folder};budget.shared=team;"
            "budget.shared_limit=64MiB",
        )
        self.path = self.folder / f"tonnage-{os.geteuid()}-team.ledger"
        self.ledger = os.open(self.path, os.O_RDWR | os.O_CREAT, 0o600)
        self.addCleanup(os.close, self.ledger)
        self.marked_folder = os.open(self.folder, os.O_RDONLY)
        self.addCleanup(os.close, self.marked_folder)

    def write_sample(self, version):
        for line in (SAMPLES / f"ledger-{version}.txt").read_text().splitlines():
            if not line.startswith("#"):
                offset, digits = line.split()
                os.pwrite(self.ledger, bytes.fromhex(digits), int(offset))

    def hold_sample(self, version):
        self.write_sample(version)
        for lock in self.FIRST_SLOTS:
            fcntl.lockf(self.ledger, fcntl.LOCK_EX, 1, lock)

    def mark_folder(self, number):
        fcntl.lockf(self.marked_folder, fcntl.LOCK_SH, 1, number)

    def replay(self, size):
        return ("replay", self.write(f"a 1 {size} 0\n"), *self.options)

    def assert_top_shows_the_sample(self):
        self.assertEqual(
            [
                (each["device"], each["limit_bytes"], holder["program"], holder["held_bytes"])
                for each in self.report("top", *self.options)["budgets"]
                for holder in each["holders"]
            ],
            [(f"emu:{i}", 64 * MIB, "train", 48 * MIB) for i in (0, 1)],
        )

    def test_version_3_is_read_and_its_holder_respected(self):
        self.hold_sample(3)
        self.assert_top_shows_the_sample()
        self.assertTrue(self.report(*self.replay(16 * MIB))["fits"])
        refusal = self.report(*self.replay(18 * MIB), code=1)["refusal"]
        self.assertRegex(refusal["message"], "train.* holds 48 MiB")

    def test_a_removed_version_3_is_found_by_its_locks_on_the_folder(self):
        self.hold_sample(3)
        self.path.unlink()
        facts = os.fstat(self.ledger)
        namespace = os.stat("/proc/self/ns/pid").st_ino.to_bytes(8, "little")
        for meaning, value in (
            (b"\0team", facts.st_ino + facts.st_dev * 0x9E3779B97F4A7C15),
            (b"\0\0" + namespace, os.getpid()),
        ):
            self.mark_folder((fnv_1a(self.USER_HASH, meaning) >> 2) % 2**38 * 2**24 + value % 2**24)
        self.assert_top_shows_the_sample()

    def test_an_older_or_newer_version_in_use_is_refused(self):
        for sample, version in ((1, 1), (2, 2), (3, 4)):
            os.ftruncate(self.ledger, 0)
            self.hold_sample(sample)
            os.pwrite(self.ledger, bytes([version]), self.VERSION_AT)
            for words in (("top", *self.options), self.replay(1)):
                self.assert_refused(words, f"has format {version} and this library has format 3")

    def test_version_1_that_nobody_holds_is_replaced(self):
        self.write_sample(1)
        self.assertTrue(self.report(*self.replay(64 * MIB))["fits"])

    def test_version_2_that_nobody_holds_is_replaced(self):
        self.write_sample(2)
        self.assertTrue(self.report(*self.replay(64 * MIB))["fits"])

    def test_a_removed_version_1_is_noticed_by_its_lock_on_the_folder(self):
        self.path.unlink()
        self.mark_folder(fnv_1a(self.USER_HASH, b"team") >> 2)
        self.assert_refused(self.replay(1), "removed while in use")
