"""Folders as downloads leave them."""

import json

from planning import ModelTest


class Folders(ModelTest):
    def weights(self, path, *names, dtype="F32"):
        return self.safetensors(path, dict.fromkeys(names, (dtype, [8])))

    def test_the_hubs_cache_gives_its_main_revision(self):
        repository = self.folder / "models--org--name"
        for revision in ("aa", "bb"):
            blob = self.weights(f"{repository}/blobs/{revision}", f"{revision}.0.weight")
            (repository / "snapshots" / revision).mkdir(parents=True)
            (repository / "snapshots" / revision / "model.safetensors").symlink_to(blob)
            if revision == "aa":
                self.assertEqual(self.layers(repository), [("aa.0", 32)])
        self.assert_unreadable(repository, "2 revisions")
        (repository / "refs").mkdir()
        (repository / "refs" / "main").write_text("bb\n")
        self.assertEqual(self.layers(repository), [("bb.0", 32)])

    def test_a_projector_is_passed_over_unless_it_is_alone(self):
        projector = self.gguf("clip", {}, blocks=1).rename(self.folder / "mmproj-F16.gguf")
        self.assertEqual(self.passed_over(self.folder, "text"), [])
        model = self.gguf("llama", {}, blocks=2)
        self.assertEqual(self.layers(self.folder), self.layers(model))
        expected = [(projector.name, projector.stat().st_size)]
        self.assertEqual(self.passed_over(self.folder, "text", "bytes"), expected)

    def test_one_variant_is_read(self):
        for n in (1, 2):
            self.weights(f"m.fp16-0000{n}-of-00002.safetensors", f"h.{n}.weight", dtype="F16")
        self.assertEqual(self.layers(self.folder), [("h.1", 16), ("h.2", 16)])
        shards = {f"h.{n}.weight": f"m.fp16-0000{n}-of-00002.safetensors" for n in (1, 2)}
        self.write(json.dumps({"weight_map": shards}), "m.safetensors.index.fp16.json")
        self.assertEqual(self.layers(self.folder), [("h.1", 16), ("h.2", 16)])
        self.weights("m.safetensors", "h.1.weight", "h.2.weight")
        self.assertEqual(self.layers(self.folder), [("h.1", 32), ("h.2", 32)])
        self.assertEqual(len(self.passed_over(self.folder)), 2)

    def test_a_pipeline_has_its_components_and_their_stacks_in_running_order(self):
        stacks = ["transformer_blocks.0", "single_transformer_blocks.0"]
        self.weights("p/transformer/d.safetensors", *(f"{s}.w" for s in stacks), f"{stacks[0]}.v")
        self.weights("p/vae/d.safetensors", "up_blocks.0.w", "mid_block.0.w", "down_blocks.0.w")
        self.weights("p/text_encoder/model.safetensors", "layers.0.w")
        self.weights("p/whole-model.safetensors", "layers.0.w")
        index = dict.fromkeys(("vae", "transformer", "text_encoder", "tokenizer"), ("x", "Y"))
        self.write(json.dumps({**index, "unused": [None, None]}), "p/model_index.json")
        expected = ["text_encoder.layers.0", *(f"transformer.{stack}" for stack in stacks)]
        expected += ["vae.down_blocks.0", "vae.mid_block.0", "vae.up_blocks.0"]
        self.assertEqual([name for name, _ in self.layers("p")], expected)
        self.assertIn("diffusion", self.plan("p", "1TiB")["warning"])
        self.assertEqual(self.plan("p", "1TiB", "--dtype", "bfloat16")["model_bytes"], 7 * 16)
        self.assert_loads(self.folder / "p", "backend=emu; emu.devices=2x1MiB")
        (self.folder / "p/vae/d.safetensors").rename(self.folder / "p/vae/config.json")
        self.assert_unreadable("p", "vae", "no .safetensors")

    def test_a_name_on_the_hub_is_pointed_to_python(self):
        self.assert_unreadable("org/name", "pip")
