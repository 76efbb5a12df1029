"""GGUF, written by the format's own package, and damaged by hand."""

import struct
import unittest

from planning import PlanTest, rig

try:
    import gguf
    import numpy as np
except ImportError:
    gguf = None

LAYERS = [("embed", 2560), *((f"blk.{i}", 4 * 144 + 20) for i in range(11)), ("head", 2688)]


@unittest.skipIf(gguf is None, "numpy and gguf are missing: see tests/requirements.txt")
class Written(PlanTest):
    def finish(self, writer):
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_tensors_to_file()
        writer.close()

    def save(self, name="model.gguf", alignment=None, **how):
        writer = gguf.GGUFWriter(self.folder / name, "llama", **how)
        if alignment:
            writer.add_custom_alignment(alignment)
        writer.add_token_list([f"token {i}" * (i % 50) for i in range(3000)])
        writer.add_token_scores([0.5] * 3000)
        writer.add_array("nested", [["a", "b"], ["c"]])
        writer.add_tensor("token_embd.weight", np.ones((40, 32), np.float16))
        writer.add_tensor("output.weight", np.ones((40, 32), np.float16))
        writer.add_tensor("output_norm.weight", np.ones(32, np.float32))
        for i in range(11):
            packed, kind = np.full((4, 144), i, np.uint8), gguf.GGMLQuantizationType.Q4_K
            writer.add_tensor(f"blk.{i}.ffn_up_exps.weight", packed, raw_dtype=kind)
            writer.add_tensor(f"blk.{i}.attn_norm.weight", np.ones(5, np.float32))
        self.finish(writer)
        return self.folder / name

    def test_it_reads_either_byte_order_and_any_alignment(self):
        for how in ({}, {"alignment": 256}, {"endianess": gguf.GGUFEndian.BIG}):
            with self.subTest(**how):
                self.assertEqual(self.layers(self.save(**how)), LAYERS)
                self.assertEqual(self.passed_over("model.gguf"), [])

    def test_every_type_has_the_size_that_the_package_gives_it(self):
        # Q8_1 is never stored, and the package gives it the size that it had in early ggml.
        sizes = {k: v for k, v in gguf.GGML_QUANT_SIZES.items() if k.name != "Q8_1"}
        writer = gguf.GGUFWriter(self.folder / "all.gguf", "llama")
        for kind, (_, size) in sizes.items():
            packed = np.zeros((1, 3 * size), np.uint8)
            writer.add_tensor(f"blk.{kind.value}.weight", packed, raw_dtype=kind)
        self.finish(writer)
        expected = {f"blk.{kind.value}": 3 * size for kind, (_, size) in sizes.items()}
        self.assertEqual(dict(self.layers("all.gguf")), expected)

    def test_a_split_model_is_read_whole_from_any_part_or_its_folder(self):
        self.save(split_max_tensors=10, small_first_shard=True)
        parts = sorted(self.folder.iterdir())
        self.assertEqual(len(parts), 4)
        for path in (parts[0], parts[2], self.folder):
            self.assertEqual(self.layers(path), LAYERS)
        self.assert_loads(parts[0], "backend=emu; emu.devices=2x10KiB")
        flags = self.output(parts[0], "2x1M", "--tensor-split")
        self.assertEqual(flags, "--tensor-split 7,5 --n-gpu-layers 12\n")
        self.assert_refused(("plan", parts[0], *rig("1G"), "--device-map"), "PyTorch modules")
        renamed = parts[1].rename(self.folder / "other.gguf")
        self.assert_unreadable(parts[0], parts[1].name, "cannot open this part")
        self.assert_unreadable(renamed, "part 2 of 4")
        self.assert_unreadable(self.folder, "name one")

    def test_a_file_cut_anywhere_is_refused(self):
        whole = self.save().read_bytes()
        for length in (3, 23, 100, len(whole) // 2, len(whole) - 12500, len(whole) - 13):
            with self.subTest(length):
                self.assert_unreadable(self.write(whole[:length], "cut.gguf"), "truncated")


def string(text):
    return struct.pack("<Q", len(text)) + text.encode()


def key(name, kind, value):
    return string(name) + struct.pack("<I", kind) + value


def tensor(name="blk.0.w", shape=(8,), kind=0, offset=0):
    return string(name) + struct.pack(f"<I{len(shape)}QIQ", len(shape), *shape, kind, offset)


def file(*tensors, keys=(), version=2, counts=None):
    head = struct.pack("<4sIQQ", b"GGUF", version, *(counts or (len(tensors), len(keys))))
    head += b"".join((*keys, *tensors))
    return head + bytes(-len(head) % 32 + 96)


class ByHand(PlanTest):
    def test_an_unknown_type_is_sized_by_the_next_offset(self):
        model = file(tensor(kind=999), tensor("blk.1.w", kind=999, offset=64))
        self.assertEqual(self.layers(self.write(model, "m")), [("blk.0", 64), ("blk.1", 32)])

    def test_data_that_no_tensor_claims_is_reported(self):
        for offset in (0, 32, 64):
            model = self.write(file(tensor(shape=(5,), offset=offset)), "m")
            self.assertEqual(self.passed_over(model, "kind", "text", "bytes"), [("data", "m", 64)])
        self.assertIn("Passed over 64 bytes of m: no tensor", self.output(model, "1G"))

    def test_damage_is_refused(self):
        huge = struct.pack("<Q", 2**63)
        mistakes = [
            (b"GGML" + file(tensor())[4:], "not GGUF"),
            (file(tensor(), version=1), "version 1"),
            (file(), "no tensors"),
            (file(tensor(), counts=(2**62, 0)), "runs past"),
            (file(tensor(), counts=(1, 2**62)), "runs past"),
            (file(tensor(), keys=[key("k", 8, huge)]), "runs past"),
            (file(tensor(), keys=[key("k", 9, struct.pack("<I", 10) + huge)]), "runs past"),
            (file(tensor(), keys=[key("k", 9, struct.pack("<IQ", 9, 1) * 99)]), "nest"),
            (file(tensor(), keys=[key("k", 13, b"")]), "13 is no value type"),
            (file(tensor(), keys=[key("general.alignment", 4, bytes(4))]), "alignment is 0"),
            (file(tensor(shape=(1,) * 5)), "5 dimensions"),
            (file(tensor(shape=(2**32, 2**32))), "too large"),
            (file(tensor(shape=(2**62,))), "too large"),
            (file(tensor(shape=(33,), kind=2)), "not whole blocks"),
            (file(tensor(offset=2**64 - 32)), "truncated"),
            (file(tensor(offset=4)), "not aligned"),
            (file(tensor(shape=(9,)), tensor("b", offset=32)), "overlaps"),
            (file(tensor(), tensor(offset=32)), "comes twice"),
            (file(tensor("n" * 5000)), "over 1023 bytes"),
        ]
        for content, phrase in mistakes:
            with self.subTest(phrase):
                self.assert_unreadable(self.write(content, "model.gguf"), phrase)

    def test_parts_that_lack_a_declared_tensor_are_refused(self):
        for number in (0, 1):
            values = {"split.no": number, "split.count": 2, "split.tensors.count": 3}
            keys = [key(name, 2, struct.pack("<H", value)) for name, value in values.items()]
            content = file(tensor(f"blk.{number}.w"), keys=keys)
            self.write(content, f"m-0000{number + 1}-of-00002.gguf")
        self.assert_unreadable(self.folder, "hold 2 tensors, but split.tensors.count is 3")
