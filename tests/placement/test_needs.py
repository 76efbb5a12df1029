"""What a run needs besides its weights. The expected sizes are those that llama.cpp (build 9222)
and Transformers 5.27 take; the scripts against_*.py compare with the programs themselves."""

import json
import random

from command import GIB, MIB
from planning import ModelTest, rig

ATTENTION = {"attention.head_count": 32, "attention.head_count_kv": 8}
MAMBA = {"ssm.conv_kernel": 4, "ssm.inner_size": 8192, "ssm.state_size": 16}
DRIVER = 550 * MIB


class Gguf(ModelTest):
    def cache_mib(self, architecture, keys, *words, blocks=12):
        model = self.gguf(architecture, {**ATTENTION, **keys}, blocks)
        report = self.plan(model, "1TiB", "--context", "32k", *words)
        self.assertIsNone(report["warning"])
        self.assertEqual(report["cache_bytes"], sum(row["cache_bytes"] for row in report["layers"]))
        return [row["cache_bytes"] / MIB for row in report["layers"][1:-1]]

    def test_attention_follows_the_heads_the_type_and_the_sequences(self):
        sizes = {"attention.key_length": 256, "attention.value_length": 64}
        latent = {"attention.head_count_kv": 1, "attention.key_length": 576}
        latent |= {"attention.value_length": 512, "attention.key_length_mla": 192}
        for architecture, keys, words, mib in (
            ("llama", {}, (), 128),
            ("llama", {}, ("--cache-type", "q8_0"), 68),
            ("llama", {}, ("--cache-type", "q4_0"), 36),
            ("llama", {}, ("--context", "1000", "--sequences", "3"), 12),
            ("qwen3", sizes, (), 160),
            ("phi3", {"attention.sliding_window": 2047}, (), 128),
            ("deepseek2", latent, (), 36),
            ("bert", {}, (), 0),
        ):
            with self.subTest(architecture, words=words):
                self.assertEqual(self.cache_mib(architecture, keys, *words), [mib] * 12)

    def test_each_architecture_has_its_own_pattern_of_windows(self):
        window = {"attention.sliding_window": 1024}
        listed = {**window, "attention.sliding_window_pattern": [True, False] * 6}
        for architecture, keys, pattern in (
            ("gemma3", window, [6] * 5 + [128]),
            ("gemma3", {**window, "attention.sliding_window_pattern": 3}, [6, 6, 128]),
            ("gemma3", {}, [128]),
            ("gemma2", {}, [18, 128]),
            ("llama4", {}, [34, 34, 34, 128]),
            ("smallthinker", window, [128, 18, 18, 18]),
            ("gemma4", {**listed, "attention.shared_kv_layers": 4}, [6, 128] * 4 + [0] * 4),
        ):
            with self.subTest(architecture):
                self.assertEqual(self.cache_mib(architecture, keys), pattern * (12 // len(pattern)))

    def test_a_recurrent_state_grows_with_the_sequences_alone(self):
        state = 8192 * (3 + 16) * 4 / MIB
        some = {"attention.head_count_kv": [0, 8] * 6}
        for architecture, keys, pattern in (
            ("mamba", {**MAMBA, "attention.head_count_kv": 0}, [state]),
            ("jamba", {**MAMBA, **some}, [state, 128]),
            ("falcon-h1", MAMBA, [state + 128]),
            ("qwen3next", {**MAMBA, "ssm.group_count": 128}, [state + 3 / 64] * 3 + [128]),
            ("lfm2", {**some, "shortconv.l_cache": 3}, [1 / 32, 128]),
            ("rwkv7", {"wkv.head_size": 64}, [1 + 1 / 32]),
        ):
            with self.subTest(architecture):
                twice = [2 * mib for mib in pattern] * (12 // len(pattern))
                self.assertEqual(self.cache_mib(architecture, keys, "--sequences", "2"), twice)

    def test_the_default_context_is_4096_or_the_trained_length(self):
        for trained, context in ((131072, 4096), (2048, 2048)):
            report = self.plan(self.gguf("llama", {**ATTENTION, "context_length": trained}), "1TiB")
            self.assertEqual((report["context"], report["largest_context"]), (context, trained))

    def test_an_architecture_that_cannot_be_sized_never_just_fits(self):
        for keys, phrase, cache_bytes in (({}, "cannot size", None), (ATTENTION, "sure", 64 * MIB)):
            model = self.gguf("novel", keys, blocks=4)
            report = self.plan(model, "1TiB")
            self.assertIn(phrase, report["warning"])
            self.assertEqual(report["cache_bytes"], cache_bytes)
            self.assertIn('architecture "novel"', self.output(model, "1TiB"))
            self.assertIn("novel", self.tonnage("plan", model, *rig("1T"), "--tensor-split").stderr)
            self.assertIsNone(self.plan(model, "1T", "--cache=1M", "--scratch=1M")["warning"])

    def test_a_list_of_heads_must_cover_every_block(self):
        model = self.gguf("llama", {**ATTENTION, "attention.head_count_kv": [8]})
        self.assertIn("only some of its blocks", self.plan(model, "1TiB")["warning"])

    def test_absurd_shapes_are_refused(self):
        keys = dict.fromkeys(("attention.head_count_kv", "attention.key_length"), 2**32 - 1)
        self.assert_refused(("plan", self.gguf("llama", {**ATTENTION, **keys}), *rig("1G")), "EiB")
        words = ("plan", self.llama(), *rig("1G"), "--context=1024M", "--sequences=1000000")
        self.assert_refused((*words, "--spill"), "the cache for 1000000 sequences", "EiB")


class Llama(ModelTest):
    def test_the_total_is_a_little_over_that_of_llama_cpp(self):
        for context, working_mib in ((4096, 533), (49152, 717), (131072, 848)):
            (device,) = self.plan(self.llama(), "80GiB", "--context", context)["devices"]
            self.assertEqual(device["cache_bytes"], context * MIB // 8)
            self.assertLess(0, over := device["working_bytes"] - working_mib * MIB)
            self.assertLess(over, device["bytes"] // 20)

    def test_a_described_card_loses_the_drivers_share_and_whole_pages(self):
        (device,) = self.plan(self.llama(), "8GiB")["devices"]
        self.assertEqual(device["capacity_bytes"], 8 * GIB - DRIVER)
        self.assertEqual(device["padded_bytes"] % (2 * MIB), 0)
        parts = ("weight_bytes", "cache_bytes", "working_bytes")
        self.assertEqual(device["bytes"], sum(device[part] for part in parts))
        (device,) = self.plan(self.llama(), "8GiB", "-o", "budget=7GiB")["devices"]
        self.assertEqual(device["capacity_bytes"], 7 * GIB)

    def test_the_weights_alone_and_given_sizes_replace_the_estimates(self):
        report = self.plan(self.llama(), "6GiB", "--weights-only")
        (device,) = report["devices"]
        self.assertEqual(
            (device["bytes"], device["capacity_bytes"]), (report["model_bytes"], 6 * GIB)
        )
        self.assertEqual((report["context"], report["cache_bytes"]), (None, 0))
        (device,) = self.plan(self.llama(), "6GiB", "--cache=3MiB", "--scratch=5MiB")["devices"]
        self.assertEqual((device["cache_bytes"], device["working_bytes"]), (96 * MIB, 5 * MIB))

    def test_the_largest_context_fits_and_one_token_more_does_not(self):
        generator = random.Random(17)
        for _ in range(6):
            devices = ",".join(f"{generator.randrange(4000, 9000)}MiB" for _ in range(2))
            words = ("--sequences", generator.choice((1, 3)), "--context")
            largest = self.plan(self.llama(), devices, *words, 1)["largest_context"]
            self.plan(self.llama(), devices, *words, largest)
            refused = self.plan(self.llama(), devices, *words, largest + 1, code=1)
            self.assertEqual(refused["largest_context"], largest)

    def test_the_shortfall_is_enough_even_for_a_card_below_the_drivers_share(self):
        for size in (300 * MIB, 4 * GIB):
            report = self.plan(self.llama(), str(size), code=1)
            self.assertEqual(report["largest_context"], 0)
            self.plan(self.llama(), str(size + report["shortfall_bytes"]))

    def test_the_report_shows_each_part_and_assumption(self):
        text = self.output(self.llama(), "8GiB")
        self.assertRegex(text, r"weights +cache +working +rounding +driver")
        for phrase in ("4096 tokens", "llama.cpp", "550 MiB", "largest context", "the embedding"):
            self.assertIn(phrase, text)

    def test_bad_flags_are_refused(self):
        for flag in (
            "--context=0",
            "--context=-1",
            "--context=4kb",
            "--cache-type=q3",
            "--dtype=f16",
        ):
            self.assert_refused(("plan", self.llama(), *rig("8G"), flag), flag.partition("=")[0])
        self.assert_refused(("plan", self.table(("a", 1)), *rig("8G"), "--context=9"), "a table")
        odd = self.gguf("llama", {**ATTENTION, "attention.key_length": 80})
        self.assert_refused(("plan", odd, *rig("8G"), "--cache-type=q8_0"), "multiple of 32")


class Offload(ModelTest):
    def flags(self, model, devices, *words, **how):
        line = self.tonnage("plan", model, *rig(devices), "--tensor-split", *words, **how).stdout
        return dict(zip(line.split()[::2], line.split()[1::2]))

    def test_the_flags_carry_the_run_that_was_planned(self):
        words = ("--context", "8k", "--sequences", "2", "--cache-type", "q8_0")
        self.assertEqual(
            self.output(self.llama(), "24GiB", "--tensor-split", *words),
            "--tensor-split 33 --n-gpu-layers 33 --ctx-size 16384 --parallel 2 "
            "--cache-type-k q8_0 --cache-type-v q8_0\n",
        )

    def test_as_few_of_the_first_layers_as_possible_stay_on_the_host(self):
        report = self.plan(self.llama(), "3GiB,2GiB", "--spill")
        places = [row["device_index"] for row in report["layers"]]
        counts = [places.count(None), places.count(0), places.count(1)]
        self.assertEqual(places, [None] * counts[0] + [0] * counts[1] + [1] * counts[2])
        self.assertGreater(counts[0], 2)
        text = self.output(self.llama(), "3GiB,2GiB", "--spill")
        self.assertIn(f"with {16 * (counts[0] - 1)} MiB of cache", text)
        expected = {"--tensor-split": "{1},{2}".format(*counts), "--ctx-size": "4096"}
        expected["--n-gpu-layers"] = str(counts[1] + counts[2])
        self.assertEqual(self.flags(self.llama(), "3GiB,2GiB", "--spill"), expected)
        self.assertEqual(self.flags(self.llama(), "3GiB,2GiB", code=1), expected)
        for device in report["devices"]:
            self.assertLess(device["capacity_bytes"] - device["padded_bytes"], 160 * MIB)
        self.assertEqual(self.flags(self.llama(), "600MiB", "--spill")["--n-gpu-layers"], "0")

    def test_layers_past_a_fixed_count_stay_on_the_host(self):
        flags = self.flags(self.llama(), "2x8GiB", "--spill", "--layers-per-device=4")
        self.assertEqual((flags["--tensor-split"], flags["--n-gpu-layers"]), ("4,4", "8"))

    def test_a_card_that_gets_no_layer_still_shows_its_room(self):
        report = self.plan(self.llama(), "600MiB,100MiB", "--spill")
        self.assertEqual(report["host_bytes"], report["model_bytes"])
        device = report["devices"][0]
        self.assertEqual((device["padded_bytes"], device["capacity_bytes"]), (0, 50 * MIB))

    def test_experts_go_to_the_host_before_whole_layers(self):
        block = {"attn_q": ("F32", [4096, 4096]), "ffn_up_exps": ("F32", [4096, 1024, 16])}
        model = self.gguf("llama", ATTENTION, blocks=8, block=block)
        words = ("--spill", "--weights-only")
        for mib, layers, experts in ((2700, 9, None), (2000, 9, "3"), (300, 5, "8")):
            flags = self.flags(model, f"{mib}MiB", *words)
            self.assertEqual(
                (int(flags["--n-gpu-layers"]), flags.get("--n-cpu-moe")), (layers, experts)
            )
        report = self.plan(model, "3GiB", "--spill")
        self.assertEqual(report["host_bytes"], report["host_expert_blocks"] * 256 * MIB + 4 * MIB)
        self.assertEqual(
            report["host_bytes"] + report["devices"][0]["weight_bytes"], report["model_bytes"]
        )

    def test_a_tied_head_has_its_copy_even_on_one_device(self):
        report = self.plan(self.gguf("llama", ATTENTION, tied=True), "8GiB")
        self.assertEqual(report["devices"][0]["weight_bytes"], report["model_bytes"])
        self.assertEqual(report["host_bytes"], report["tied_bytes"])


class Config(ModelTest):
    def cache(self, **config):
        words = ("--context", "32", "--sequences", "2")
        report = self.plan(self.checkpoint(config), "1TiB", *words)
        self.assertIsNone(report["warning"])
        return [row["cache_bytes"] for row in report["layers"][1:-1]]

    def test_the_cache_is_that_of_transformers(self):
        full, window = 262144, 122880
        delta = {"linear_num_key_heads": 16, "linear_num_value_heads": 32}
        delta |= {"linear_key_head_dim": 128, "linear_value_head_dim": 128}
        delta |= {"linear_conv_kernel_dim": 4, "head_dim": 128}
        types = ["sliding_attention", "full_attention"] * 2
        for config, expected in (
            ({}, [full] * 4),
            ({"head_dim": 64, "dtype": "float32"}, [full] * 4),
            ({"num_key_value_heads": None}, [4 * full] * 4),
            ({"model_type": "mistral", "sliding_window": 16}, [window] * 4),
            ({"model_type": "qwen2", "sliding_window": 16, "max_window_layers": 0}, [full] * 4),
            ({"model_type": "qwen2", "sliding_window": 16, "use_sliding_window": True}, [full] * 4),
            ({"layer_types": types, "sliding_window": 16}, [window, full] * 2),
            ({"model_type": "gemma2", "sliding_window": 16}, [2 * window, 2 * full] * 2),
            ({"model_type": "deepseek_v3", "kv_lora_rank": 512}, [73728] * 4),
            ({"model_type": "qwen3_next", **delta}, [4325376] * 3 + [full]),
            ({"per_layer_config": {"01": {"head_dim": 256}}}, [full, 2 * full, full, full]),
            ({"model_type": "bart"}, [2 * full] * 4),
            ({"model_type": "bert"}, [0] * 4),
        ):
            with self.subTest(config):
                self.assertEqual(self.cache(**config), expected)

    def test_flags_for_llama_cpp_count_its_cache_and_not_that_of_transformers(self):
        for config, cache in (
            ({"model_type": "mistral", "sliding_window": 512}, "512 MiB"),
            ({"model_type": "phi3", "sliding_window": 512}, "512 MiB"),
            ({"model_type": "gemma2", "sliding_window": 512, "head_dim": 128}, "264 MiB"),
            ({"model_type": "minicpm3", "kv_lora_rank": 256}, "1.25 GiB"),
        ):
            words = ("plan", self.checkpoint(config), *rig("1T"), "--context=32k", "--tensor-split")
            self.assertIn(f"tokens: {cache} of cache", self.tonnage(*words).stderr)

    def test_a_vision_tower_has_no_cache_and_is_not_split(self):
        model = self.vision_language_model()
        for words, each in ((("--cache", "1MiB"), MIB), (("--context", "64"), 262144)):
            self.assertEqual(self.plan(model, "1TiB", *words)["cache_bytes"], 4 * each)
        self.assertIn("--n-gpu-layers 5 ", self.output(model, "2x1TiB", "--tensor-split"))

    def test_the_report_says_what_it_left_out(self):
        model = self.vision_language_model()
        self.assertIn("no working memory for images", self.output(model, "1TiB"))
        text = self.output(model, "1TiB", "--weights-only", "--context=32k")
        self.assertIn("nothing for the context", text)

    def test_a_config_stands_for_its_folder(self):
        model = self.checkpoint({})
        self.assertEqual(self.layers(model / "config.json"), self.layers(model))

    def test_what_cannot_be_sized_is_named(self):
        for config, phrase in (
            ({"layer_types": ["novel_attention"] * 4}, "type of layer"),
            ({"model_type": "rwkv", "num_attention_heads": None}, "attention heads"),
            ({"num_hidden_layers": 5}, "more layers"),
            ({"model_type": "gemma3n"}, "every layer"),
            ({"head_dim": "256"}, "as text"),
            ({"vocab_size": -1}, "below zero"),
            ({"model_type": "novel"}, "does not know it"),
        ):
            self.assertIn(phrase, self.plan(self.checkpoint(config), "1TiB")["warning"])

    def test_the_weights_have_the_dtype_that_will_be_loaded(self):
        def size(config, *words):
            more = {
                "model.layers.0.a.qweight": ("I32", [8]),
                "model.layers.0.a.scales": ("F32", [8]),
            }
            model = self.checkpoint(config, dtype="F32", more=more)
            return self.plan(model, "1TiB", "--weights-only", *words)["model_bytes"] - 64

        stored = size({"dtype": None})
        self.assertEqual(size({}), stored // 2)
        self.assertEqual(size({"dtype": None, "torch_dtype": "float16"}), stored // 2)
        self.assertEqual(size({}, "--dtype", "float32"), stored)
        self.assertEqual(size({"dtype": None}, "--dtype", "BF16"), stored // 2)

    def test_the_config_says_whether_the_head_is_tied(self):
        for config, words, is_tied in (
            ({"tie_word_embeddings": True}, (), True),
            ({"tie_word_embeddings": False}, (), False),
            ({"tie_word_embeddings": False}, ("--tied", "yes"), True),
            ({"tie_word_embeddings": True, "architectures": ["LlamaModel"]}, (), False),
        ):
            report = self.plan(self.checkpoint(config), "1TiB", *words)
            self.assertEqual((report["tied_bytes"] > 0, report["tied_assumed"]), (is_tied, False))

    def test_a_config_is_read_as_python_and_editors_save_it(self):
        model = self.checkpoint({"limit": [0.0, float("inf")], "seed": 10**30, "note": "NaN"})
        expected = self.plan(model, "1TiB")
        text = json.dumps(json.loads((model / "config.json").read_text()), indent=1)
        (model / "config.json").write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
        self.assertEqual(self.plan(model, "1TiB"), expected)
        self.assertGreater(expected["cache_bytes"], 0)
        for damaged in ("", "[]", text[:-1]):
            (model / "config.json").write_text(damaged)
            self.assert_unreadable(model, "config.json", "not a valid JSON object")
        (model / "config.json").write_text('{\n"a": 1,\n}')
        self.assert_unreadable(model, "line 3")


class Maps(ModelTest):
    def test_a_vision_language_model_gets_its_loaded_names(self):
        mapped = json.loads(
            self.output(self.vision_language_model(), "2x1M", "--device-map", "--weights-only")
        )
        names = ["embed_tokens", "norm", *(f"layers.{i}" for i in range(4))]
        expected = {"model.vision_tower", "model.multi_modal_projector", "lm_head"}
        self.assertEqual(set(mapped), expected | {f"model.language_model.{name}" for name in names})
        self.assertEqual(
            (mapped["model.vision_tower"], mapped["model.language_model.norm"]), (0, 1)
        )

    def test_a_tied_head_is_with_its_embedding_even_if_it_is_stored(self):
        for more in ({}, {"lm_head.weight": ("BF16", [64, 64])}):
            model = self.checkpoint({"tie_word_embeddings": True}, more=more)
            mapped = json.loads(self.output(model, "2x1M", "--device-map", "--weights-only"))
            self.assertEqual((mapped["lm_head"], mapped["model.norm"]), (0, 1))

    def test_a_stored_head_counts_on_the_device_that_it_is_mapped_to(self):
        """A config that omits tie_word_embeddings may mean either."""
        model = self.checkpoint({}, more={"lm_head.weight": ("BF16", [MIB])})
        words = ("--device-map", "--weights-only")
        self.tonnage("plan", model, *rig("1MiB,1MiB"), *words, code=1)
        mapped = json.loads(self.output(model, "1MiB,3MiB", *words))
        self.assertEqual((mapped["lm_head"], mapped["model.embed_tokens"]), (1, 1))

    def test_the_first_device_in_use_has_room_to_run_the_layers_on_the_host(self):
        more = {f"model.layers.{i}.big.weight": ("BF16", [1 << 20]) for i in range(4)}
        model, words = self.checkpoint({}, more=more), ("--spill", "--context", "64")
        whole = self.plan(model, "60MiB", *words)
        block, (device,) = whole["layers"][1], whole["devices"]
        for devices in (f"{device['bytes'] - MIB}", f"1KiB,{device['bytes'] - MIB}"):
            report = self.plan(model, devices, *words)
            self.assertEqual(report["host_layer_count"], 3)
            extra = report["devices"][-1]["working_bytes"] - device["working_bytes"]
            self.assertEqual(extra, block["bytes"] + 2 * block["cache_bytes"])
            mapped = json.loads(self.output(model, devices, *words, "--device-map"))
            self.assertEqual(list(mapped.values()).count("cpu"), 3)

    def test_other_families_are_pointed_to_python(self):
        extra = {"pooler.weight": ("BF16", [8])}
        for config, more in (
            ({"model_type": "bert"}, {}),
            ({"model_type": "novel"}, {}),
            ({}, extra),
        ):
            words = ("plan", self.checkpoint(config, more=more), *rig("1T"), "--device-map")
            self.assert_refused(words, "tonnage.device_map")
