"""safetensors, written by the format's own package, and damaged by hand."""

import json
import unittest

from planning import PlanTest, header_for, rig, safetensors_bytes

try:
    import numpy as np
    from safetensors.numpy import save_file
except ImportError:
    np = None

INDEX = "model.safetensors.index.json"
SHARDS = [f"model-0000{n}-of-00002.safetensors" for n in (1, 2)]
LLAMA_LAYERS = [("embed", 6404), *((f"model.layers.{i}", 1536) for i in range(11)), ("head", 6464)]


def llama():
    random = np.random.default_rng(1)
    tensors = {
        "model.embed_tokens.weight": random.random((100, 32)).astype(np.float16),
        "model.scale": np.array(2, np.float32),
        "model.empty.weight": np.zeros((0, 4), np.int64),
        "model.norm.weight": np.ones(32, np.float16),
        "lm_head.weight": random.random((100, 32)).astype(np.float16),
    }
    for i in range(11):
        tensors[f"model.layers.{i}.mlp.experts.17.weight"] = random.random((16, 16), np.float32)
        tensors[f"model.layers.{i}.attn.qweight"] = np.full((16, 32), i, np.int8)
    return tensors


@unittest.skipIf(np is None, "numpy and safetensors are missing: see tests/requirements.txt")
class Written(PlanTest):
    def save(self, tensors, name="model.safetensors"):
        save_file(tensors, self.folder / name, metadata={"format": "np"})
        return self.folder / name

    def save_shards(self):
        """Every layer spans both shards."""
        tensors, names = llama(), sorted(llama())
        for shard, part in zip(SHARDS, (names[::2], names[1::2])):
            self.save({name: tensors[name] for name in part}, shard)
        return {name: SHARDS[i % 2] for i, name in enumerate(names)}

    def save_index(self, weight_map):
        return self.write(json.dumps({"metadata": {}, "weight_map": weight_map}), INDEX)

    def test_a_file_of_any_name_gives_its_layers_in_order(self):
        self.assertEqual(self.layers(self.save(llama(), "blob")), LLAMA_LAYERS)

    def test_shards_are_found_by_one_of_them_the_folder_or_the_index(self):
        weight_map = self.save_shards()
        for path in (self.folder / SHARDS[1], self.folder):
            self.assertEqual(self.layers(path), LLAMA_LAYERS)
        self.save(llama(), "consolidated.safetensors")
        self.assert_unreadable(self.folder, "comes twice")
        for path in (self.save_index(weight_map), INDEX, self.folder):
            self.assertEqual(self.layers(path), LLAMA_LAYERS)
        self.assert_loads(self.folder, "backend=emu; emu.devices=2x20KiB")

    def test_an_index_that_disagrees_with_its_shards_is_refused(self):
        weight_map = self.save_shards()
        changes = {
            "is missing from": {"extra.weight": SHARDS[0]},
            "but the index does not say so": {"model.scale": "x", "model.norm.weight": "x"},
            "cannot open this part": {"extra.weight": "absent.safetensors"},
            "not in the index's folder": {"lm_head.weight": "../" + SHARDS[0]},
            "is not in the index's": {"lm_head.weight": str(self.folder / SHARDS[0])},
            "has no file name": {"lm_head.weight": 7},
        }
        for phrase, change in changes.items():
            with self.subTest(phrase):
                self.assert_unreadable(self.save_index({**weight_map, **change}), phrase)
        self.assert_unreadable(self.write("{}", "tokenizer.json"), "no weight_map")

    def test_a_tied_head_is_copied_only_to_another_device(self):
        tensors = llama()
        del tensors["lm_head.weight"]
        model = self.save(tensors)
        self.assertEqual(self.layers(model)[-1], ("head", 64))
        self.assertEqual(self.plan(model, "2x1M")["layers"][-1]["bytes"], 6464)
        mapped = json.loads(self.output(model, "2x1M", "--device-map"))
        expected = {f"model.layers.{i}": int(i >= 3) for i in range(11)}
        expected.update({"model.embed_tokens": 0, "model.scale": 0, "model.empty": 0})
        self.assertEqual(mapped, {**expected, "model.norm": 1, "lm_head": 0})

    def test_a_second_stack_comes_before_the_language_model(self):
        tower = {f"vision_tower.layers.{i}.weight": np.ones(8, np.uint8) for i in range(2)}
        model = self.save({**llama(), **tower})
        towers = [(f"vision_tower.layers.{i}", 8) for i in range(2)]
        self.assertEqual(self.layers(model), [LLAMA_LAYERS[0], *towers, *LLAMA_LAYERS[1:]])
        model = self.save({**llama(), "encoder.layers.0.weight": np.ones(8, np.uint8)})
        self.assert_refused(("plan", model, *rig("1G"), "--tensor-split"), "one stack")


class ByHand(PlanTest):
    def file(self, content):
        return self.write(content, "model.safetensors")

    def test_only_the_header_is_read(self):
        path = self.file(safetensors_bytes(header_for({"h.0.w": (2**20, 2**19)}), b""))
        with path.open("r+b") as sparse:
            sparse.truncate(path.stat().st_size + 2**39)
        self.assertEqual(self.layers(path), [("h.0", 2**39)])

    def test_a_new_dtype_is_sized_by_its_offsets(self):
        header = {"h.0.w": {"dtype": "F3", "shape": [8], "data_offsets": [0, 3]}}
        self.assertEqual(self.layers(self.file(safetensors_bytes(header, b"abc"))), [("h.0", 3)])

    def test_the_shape_of_every_dtype_is_checked(self):
        eight = "BOOL U8 I8 F8_E5M2 F8_E4M3 F8_E8M0 F8_E4M3FNUZ F8_E5M2FNUZ"
        names = {4: "F4", 6: "F6_E2M3 F6_E3M2", 8: eight, 16: "I16 U16 F16 BF16"}
        names.update({32: "I32 U32 F32", 64: "I64 U64 F64 C64"})

        def holding(count, dtype, size):
            header = {"h.0.w": {"dtype": dtype, "shape": [count], "data_offsets": [0, size]}}
            return self.file(safetensors_bytes(header, bytes(size)))

        for bits, dtypes in names.items():
            for dtype in dtypes.split():
                with self.subTest(dtype):
                    self.assertEqual(self.layers(holding(8, dtype, bits)), [("h.0", bits)])
                    self.assert_unreadable(holding(16, dtype, bits), "do not make")

    def test_damage_is_refused(self):
        good = header_for({"a": (4,), "b": (4,)})

        def changed(**fields):
            return safetensors_bytes({**good, "b": {**good["b"], **fields}}, bytes(8))

        whole = changed()
        mistakes = [
            (b"", "truncated"),
            (whole[:20], "claims a header of"),
            (b"\xff" * 8 + whole[8:], "claims a header of 18446744073709551615"),
            (whole[:-1], f'truncated: it has {len(whole) - 1} bytes, and tensor "b" ends at'),
            (whole + b"!", "last 1 bytes belong to no tensor"),
            (changed(data_offsets=[2, 6]), "overlaps"),
            (changed(data_offsets=[5, 8], shape=[3]), "hole"),
            (changed(data_offsets=[8, 4]), "data_offsets"),
            (changed(data_offsets=[-4, 0]), "data_offsets"),
            (changed(data_offsets=[4, 2**64]), "not a valid JSON"),
            (changed(shape=[5]), "do not make its 4 bytes"),
            (changed(shape=[2**61 + 4]), "do not make"),
            (changed(dtype=None), "lacks a dtype"),
            (safetensors_bytes(b'{"a": {}, "a": {}}', b""), "duplicate"),
            (safetensors_bytes(b"[]", b""), "not a valid JSON object"),
            (safetensors_bytes({}, b""), "no tensors"),
            (b"version https://git-lfs", "Git LFS pointer"),
        ]
        for content, phrase in mistakes:
            with self.subTest(phrase):
                self.assert_unreadable(self.file(content), phrase)

    def test_a_folder_without_weights_is_refused(self):
        self.assert_unreadable(self.folder, "holds no .safetensors or .gguf")


class Named(PlanTest):
    def save(self, sizes, name="model.safetensors"):
        header = header_for({tensor: (size,) for tensor, size in sizes.items()})
        return self.write(safetensors_bytes(header, bytes(sum(sizes.values()))), name)


class Unread(Named):
    def test_a_folder_reports_each_weight_file_that_it_does_not_count(self):
        model = self.save({"h.0.weight": 8})
        self.save({"h.1.weight": 8}, "draft.safetensors")
        found = self.passed_over(self.folder, "kind", "text")
        self.assertEqual(found, [("file", "draft.safetensors")])
        self.assertIn("Passed over draft.safetensors", self.output(self.folder, "1G"))
        self.assertEqual(self.passed_over(model), [])

    def test_a_shard_that_the_index_forgets_is_reported(self):
        for number, name in enumerate(SHARDS):
            self.save({f"h.{number}.weight": 8}, name)
        self.assertEqual(self.passed_over(self.folder), [])
        self.write(json.dumps({"weight_map": {"h.0.weight": SHARDS[0]}}), INDEX)
        for path in (INDEX, SHARDS[0], self.folder):
            self.assertEqual(self.passed_over(path, "text"), [(SHARDS[1],)])


class Ties(Named):
    def model(self, embedding, *others):
        blocks = {"h.0.weight": 900, "h.1.weight": 900}
        return self.save({embedding: 800, **blocks, **dict.fromkeys(others, 8)})

    def test_each_family_is_tied_or_not(self):
        bert = "bert.embeddings.word_embeddings.weight"
        families = [
            (800, "word_embeddings.weight", "word_embeddings_layernorm.weight"),
            (800, "backbone.embeddings.weight", "backbone.norm_f.weight"),
            (800, "backbone.embedding.weight"),
            (800, bert, "bert.embeddings.position_embeddings.weight", "cls.predictions.bias"),
            (800, bert, "pooler.dense.weight", "lm_head.dense.weight", "lm_head.bias"),
            (0, bert, "pooler.dense.weight"),
            (0, bert, "cls.predictions.decoder.weight"),
            (0, "embedding.word_embeddings.weight", "transformer.output_layer.weight"),
            (0, "emb.weight", "head.weight"),
            (0, "wte.weight", "transformer.ff_out.weight"),
            (0, "embed_tokens.weight", "score.weight"),
            (0, "embed_tokens.weight", "classifier.1.weight"),
            (0, "embeddings.patch_embeddings.weight"),
        ]
        for tied, *names in families:
            with self.subTest(names):
                self.assertEqual(self.plan(self.model(*names))["tied_bytes"], tied)

    def test_an_output_of_another_name_is_in_the_head(self):
        layers = self.layers(self.model("word_embeddings.weight", "output_layer.weight"))
        self.assertEqual((layers[0], layers[-1]), (("embed", 800), ("head", 8)))

    def test_the_flag_overrules_the_names(self):
        def tied(model, answer):
            return self.plan(model, "1G", "--tied", answer)["tied_bytes"]

        self.assertEqual(tied(self.model("wte.weight"), "no"), 0)
        self.assertEqual(tied(self.model("lookup.weight", "odd", "score.weight"), "yes"), 800)
        self.assertEqual(tied(self.table(("embed", 70, 0), ("head", 1, 0)), "yes"), 70)
        stored = self.save({"wte.weight": 800, "lm_head.weight": 800})
        self.assertEqual(tied(stored, "yes"), 0)
        words = ("plan", self.save({"h.0.weight": 8}), *rig("1G"), "--tied")
        self.assert_refused((*words, "yes"), "no embedding")
        self.assert_refused((*words, "maybe"), "yes or no")

    def test_every_output_format_says_when_a_copy_was_assumed(self):
        model = self.model("wte.weight")
        self.assertTrue(self.plan(model, "2x2K")["tied_assumed"])
        self.assertIn("--tied no", self.output(model, "2x2K"))
        self.assertNotIn("--tied no", self.output(model, "2x2K", "--tied", "yes"))
        for words, code in ((("--device-map", *rig("2x2K")), 0), (rig("2x1K"), 1)):
            self.assertIn("--tied no", self.tonnage("plan", model, *words, code=code).stderr)


class Sets(Named):
    def save_set(self, form, numbers):
        return [self.save({f"h.{n}.weight": 8}, form.format(n) + ".safetensors") for n in numbers]

    def test_any_numbering_is_read_whole_and_no_shard_may_be_absent(self):
        forms = {
            "model-{:05}-of-00002": range(3),
            "model-{:05}-of-000002": (1, 2),
            "model-{}-of-10": range(1, 11),
            "model_{:02}_of_02.fp16": (1, 2),
        }
        for form, numbers in forms.items():
            with self.subTest(form):
                self.setUp()
                shards = self.save_set(form, numbers)
                for path in (shards[0], shards[-1], self.folder):
                    report = self.plan(path)
                    self.assertEqual(report["model_bytes"], 8 * len(numbers))
                    self.assertEqual(report["file_count"], len(numbers))
                self.assertIn(f" in {len(numbers)} files", self.output(self.folder, "1G"))
                shards[-1].unlink()
                self.assert_unreadable(shards[0], shards[-1].name)

    def test_a_number_past_the_count_is_refused(self):
        self.assert_unreadable(self.save_set("m-{}-of-2", [3])[0], "past")

    def test_an_index_beside_a_shard_decides(self):
        shards = self.save_set("part{}", (0, 1))
        index = json.dumps({"weight_map": {f"h.{n}.weight": shards[n].name for n in (0, 1)}})
        self.write(index, INDEX)
        report = self.plan(shards[1].name)
        self.assertEqual((report["model_bytes"], report["file_count"]), (16, 2))
        self.assertEqual(self.plan(self.save({"w": 3}, "other.safetensors"))["model_bytes"], 3)
        self.write(index, "second.safetensors.index.json")
        self.assert_unreadable(shards[1], "name one")

    def test_a_folder_of_two_formats_or_an_adapter_is_refused(self):
        adapter = self.save({"h.0.lora_A.weight": 8}, "adapter_model.safetensors")
        self.assert_unreadable(self.folder, "adapter")
        self.write("GGUF", "model-f16.gguf")
        self.assert_unreadable(self.folder, adapter.name, "model-f16.gguf", "name one")
        adapter.rename(self.folder / "model.safetensors")
        self.assert_unreadable(self.folder, "name one")
