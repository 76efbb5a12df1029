#!/usr/bin/env python3
"""Compares tonnage with Transformers, on real runs. It takes a few minutes, and is run by hand.

    against_transformers.py [MODEL_TYPE or HUB_NAME...]

It needs the tonnage package, torch, transformers and accelerate. A small model of each known type
is built and run: its cache must have our size. Then it is loaded over two places, by the command's
device_map and by tonnage.device_map, and must give the same output. With no GPU, the two places are
the host and the disk. The same is done with a few trained models from the Hub.
"""

import json
import logging
import os
import subprocess
import sys
import tempfile
import warnings

import torch
import transformers

import tonnage

TOKENS, SEQUENCES = 40, 2
SMALL = {
    "vocab_size": 300,
    "hidden_size": 64,
    "num_hidden_layers": 6,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "intermediate_size": 96,
    "moe_intermediate_size": 32,
    "sliding_window": 16,
    "attention_chunk_size": 16,
    "max_window_layers": 3,
    "pad_token_id": 0,
    "bos_token_id": 1,
    "eos_token_id": 2,
    **dict.fromkeys(("num_experts", "num_local_experts", "n_routed_experts", "moe_num_experts"), 4),
    **dict.fromkeys(("num_experts_per_tok", "moe_k"), 2),
    **dict.fromkeys(("n_group", "topk_group"), 1),
}
LATENT = {"num_key_value_heads": 4, "kv_lora_rank": 24, "q_lora_rank": 16}
MAMBA = {"mamba_n_heads": 8, "mamba_d_state": 16, "mamba_chunk_size": 8}
PER_LAYER = {"vocab_size_per_layer_input": 300, "num_kv_shared_layers": 1}
USUAL = """
    afmoe apertus arcee biogpt bloom cohere cohere2 ernie4_5 ernie4_5_moe exaone4 falcon_mamba
    flex_olmo gemma gemma2 gemma3_text glm glm4 glm4_moe gpt2 gpt_bigcode gpt_neox gpt_oss
    granite granitemoe jais2 jamba llama llama4_text mamba minimax_m2 mistral mixtral nemotron
    olmo olmo2 olmo3 olmoe opt persimmon phi phi3 phimoe qwen2 qwen2_moe qwen3 qwen3_5_text
    qwen3_moe qwen3_next seed_oss smollm3 stablelm starcoder2 xglm
"""
LANGUAGE_MODELS = {
    **{name: {} for name in USUAL.split()},
    "bamba": {**MAMBA, "attn_layer_indices": [2]},
    "deepseek_v2": LATENT,
    "deepseek_v3": LATENT,
    "falcon": {},
    "falcon_h1": {**MAMBA, "mamba_d_ssm": 96},
    "gemma3n_text": {**PER_LAYER, "num_hidden_layers": 6},
    "gemma4_text": {
        **PER_LAYER,
        "num_hidden_layers": 14,
        "num_kv_shared_layers": 2,
        "global_head_dim": 32,
    },
    "glm4_moe_lite": LATENT,
    "gptj": {"rotary_dim": 8},
    "granitemoehybrid": {**MAMBA, "layer_types": ["mamba", "mamba", "attention"] * 2},
    "lfm2": {"full_attn_idxs": [2, 4]},
    "mamba2": {"num_heads": 8, "head_dim": 16, "chunk_size": 8},
    "minicpm3": LATENT,
    "nemotron_h": {"mamba_num_heads": 8, "chunk_size": 8, "hybrid_override_pattern": "M-M*-M"},
    "olmo_hybrid": {},
}
TOWER = {"hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 2, "depth": 2}
TOWER |= {"num_attention_heads": 2, "num_heads": 2, "image_size": 28, "patch_size": 14}
ROPE = {"rope_parameters": {"rope_type": "default", "mrope_section": [2, 3, 3], "rope_theta": 1e4}}
VISION_LANGUAGE_MODELS = {
    **{name: {} for name in ("gemma3", "llava", "llava_next", "mistral3", "paligemma")},
    **{name: {**ROPE, "head_dim": 16} for name in ("qwen2_5_vl", "qwen3_vl")},
}
TRAINED = [
    "HuggingFaceTB/SmolLM2-135M-Instruct",
    "distilbert/distilgpt2",
    "google-t5/t5-small",
    "google-bert/bert-base-uncased",
    "google/vit-base-patch16-224",
    "openai/whisper-tiny",
]


def shrunk(config_class, **more):
    """A small config, with only the settings that the class has."""
    usual = config_class()
    small = {key: value for key, value in SMALL.items() if hasattr(usual, key)}
    return {**small, **more}


def build(name):
    config_class = transformers.CONFIG_MAPPING[name]
    if name in LANGUAGE_MODELS:
        config = config_class(**shrunk(config_class, **LANGUAGE_MODELS[name]))
        return transformers.AutoModelForCausalLM.from_config(config)
    usual = config_class()
    text = shrunk(type(usual.text_config), **VISION_LANGUAGE_MODELS[name])
    config = config_class(
        text_config={"model_type": usual.text_config.model_type, **text},
        vision_config={"model_type": usual.vision_config.model_type, **TOWER},
    )
    return transformers.AutoModelForImageTextToText.from_config(config)


def inputs_for(model):
    torch.manual_seed(0)
    tokens = torch.randint(3, 200, (SEQUENCES, TOKENS))
    images = {"pixel_values": (1, 3, 224, 224), "input_features": (SEQUENCES, 80, 3000)}
    name = model.main_input_name
    inputs = {name: torch.rand(images[name]).to(model.dtype) if name in images else tokens}
    return {**inputs, "decoder_input_ids": tokens} if model.config.is_encoder_decoder else inputs


def bytes_in(value, seen):
    if id(value) in seen or isinstance(value, (type, torch.dtype, torch.device)):
        return 0
    seen.add(id(value))
    if isinstance(value, torch.Tensor):
        return value.nbytes if value.dim() else 0
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, (list, tuple)):
        return sum(bytes_in(item, seen) for item in value)
    return sum(bytes_in(item, seen) for item in getattr(value, "__dict__", {}).values())


def command(folder, *words):
    program = os.environ.get("TEST_COMMAND", "tonnage")
    done = subprocess.run([program, "plan", folder, *map(str, words)], capture_output=True)
    return json.loads(done.stdout) if done.stdout else None


def check_map(model, folder, mapped, expected):
    places = [0, 1] if torch.cuda.device_count() > 1 else ["cpu", "disk"]
    assert set(mapped.values()) == {0, 1}, mapped
    with tempfile.TemporaryDirectory() as offload:
        loaded = type(model).from_pretrained(
            folder,
            device_map={name: places[place] for name, place in mapped.items()},
            offload_folder=offload,
        )
        torch.testing.assert_close(loaded(**inputs_for(model)).logits.cpu(), expected)


def check(model, folder):
    output = model.eval()(**inputs_for(model))
    cache = output.get("past_key_values", output.get("cache_params"))
    ours = command(
        folder, "-o", "emu.devices=1TiB", "--context", TOKENS, "--sequences", SEQUENCES, "--json"
    )
    assert ours["warning"] is None, ours["warning"]
    assert ours["cache_bytes"] == bytes_in(cache, set()), (
        ours["cache_bytes"],
        bytes_in(cache, set()),
    )
    size = sum(each.nbytes for each in (*model.parameters(), *model.buffers()))
    with torch.device("meta"):
        empty = type(model)(model.config).to(model.dtype)
    check_map(model, folder, tonnage.device_map(empty, [size, size]), output.logits)
    mapped = command(folder, "-o", f"emu.devices={size},{size}", "--weights-only", "--device-map")
    if mapped:
        check_map(model, folder, mapped, output.logits)
    return "both maps load" if mapped else "tonnage.device_map loads"


def check_named(name):
    if "/" in name:
        from huggingface_hub import snapshot_download

        folder = snapshot_download(name, allow_patterns=["config.json", "model.safetensors"])
        class_name = transformers.AutoConfig.from_pretrained(folder).architectures[0]
        return check(getattr(transformers, class_name).from_pretrained(folder), folder)
    with tempfile.TemporaryDirectory() as folder:
        model = build(name).to(torch.bfloat16)
        model.save_pretrained(folder)
        return check(type(model).from_pretrained(folder), folder)


def main():
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    transformers.logging.disable_progress_bar()
    torch.set_grad_enabled(False)
    failures = 0
    for name in sys.argv[1:] or [*LANGUAGE_MODELS, *VISION_LANGUAGE_MODELS, *TRAINED]:
        try:
            print(f"{name:36} the cache agrees, and {check_named(name)}", flush=True)
        except Exception as error:
            print(f"{name:36} FAILED: {error!r:.300}", flush=True)
            failures += 1
    return bool(failures)


sys.exit(main())
