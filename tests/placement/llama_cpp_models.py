"""Sparse GGUF files of many architectures, with the tensors that llama.cpp itself asks for."""

import re

from write_header import write_gguf

BLOCKS = 32
USUAL = {
    "block_count": BLOCKS,
    "context_length": 131072,
    "embedding_length": 2048,
    "feed_forward_length": 8192,
    "vocab_size": 65536,
    "attention.head_count": 16,
    "attention.head_count_kv": 4,
    "attention.layer_norm_rms_epsilon": 1e-5,
    "attention.layer_norm_epsilon": 1e-5,
}
WINDOW = {"attention.sliding_window": 1024}
EXPERTS = {"expert_count": 32, "expert_used_count": 4, "expert_feed_forward_length": 1024}
SHARED = {"expert_shared_count": 1, "expert_shared_feed_forward_length": 1024}
SOME_HEADS = {"attention.head_count_kv": [0, 0, 4, 0, 0, 4, 0, 0] * 4}
SCALES = dict.fromkeys(("logit_scale", "residual_scale", "embedding_scale", "attention.scale"), 1.0)
MAMBA = {
    "ssm.conv_kernel": 4,
    "ssm.inner_size": 4096,
    "ssm.state_size": 128,
    "ssm.time_step_rank": 32,
    "ssm.group_count": 8,
}
DELTA = {**MAMBA, "ssm.group_count": 16, "rope.dimension_sections": [11, 11, 10, 0]}
RWKV = {"attention.head_count": 0, "attention.head_count_kv": 0, "wkv.head_size": 64}
LATENT = {
    **EXPERTS,
    **SHARED,
    "leading_dense_block_count": 1,
    "attention.q_lora_rank": 1536,
    "attention.kv_lora_rank": 512,
    "rope.dimension_count": 64,
}
ARCHITECTURES = {
    "cohere2": {**WINDOW, **SCALES},
    "deepseek2": {  # as converted before llama.cpp had latent attention
        **LATENT,
        "attention.head_count_kv": 16,
        "attention.key_length": 192,
        "attention.value_length": 128,
    },
    "exaone4": WINDOW,
    "falcon-h1": MAMBA,
    "gemma": {"attention.key_length": 256, "attention.value_length": 256},
    "gemma2": {},
    "gemma3": {**WINDOW, "attention.sliding_window_pattern": 3},
    "gemma3n": {**WINDOW, "block_count": 30},
    "gemma4": {
        **WINDOW,
        "attention.sliding_window_pattern": [True, True, True, False] * 8,
        "attention.shared_kv_layers": 8,
        "attention.key_length": 512,
        "attention.value_length": 512,
        "attention.key_length_swa": 256,
        "attention.value_length_swa": 256,
        "embedding_length_per_layer_input": 256,
    },
    "glm4moe": {**EXPERTS, **SHARED, "nextn_predict_layers": 1, "leading_dense_block_count": 1},
    "gpt2": {"attention.head_count_kv": 16},
    "granitehybrid": {**MAMBA, **SOME_HEADS, **SCALES},
    "lfm2": {**SOME_HEADS, "shortconv.l_cache": 3},
    "llama": {**WINDOW, "expert_count": 8, "expert_used_count": 2},
    "llama4": {**EXPERTS, "interleave_moe_layer_step": 1},
    "mamba2": {**MAMBA, "attention.head_count": 32},
    "nemotron_h": {
        **MAMBA,
        **SOME_HEADS,
        "feed_forward_length": [0, 8192, 0, 8192, 0, 0, 8192, 0] * 4,
    },
    "olmo2": WINDOW,
    "phi3": WINDOW,
    "qwen2": {},
    "qwen3": {"attention.key_length": 256, "attention.value_length": 256},
    "qwen35": DELTA,
    "qwen3next": {**DELTA, **EXPERTS, **SHARED},
    "rwkv6": {**RWKV, "time_mix_extra_dim": 32, "time_decay_extra_dim": 64},
    "smallthinker": {**WINDOW, **EXPERTS, "expert_gating_func": 1},
    "starcoder2": {},
}
# llama.cpp loads these if they are there, and needs them all the same.
UNASKED = {
    "gemma4": ["attn_k.weight", "attn_v.weight", "attn_k_norm.weight"],
    **{name: ["ssm_conv1d.bias"] for name in ("falcon-h1", "granitehybrid", "nemotron_h")},
    "phi3": ["attn_qkv.weight"],
    "qwen35": ["attn_qkv.weight", "attn_gate.weight"],
    "qwen3next": ["attn_qkv.weight", "attn_gate.weight"],
    "rwkv6": ["time_mix_lerp_fused.weight"],
}
# The shapes of real small models, whose buffer is a large part of their total: the architecture,
# blocks, width, feed-forward width, vocabulary, heads, key-value heads and head size.
SMALL_MODELS = {
    "gemma3-270m": ("gemma3", 18, 640, 2048, 262144, 4, 1, 256),
    "gemma3-1b": ("gemma3", 26, 1152, 6912, 262144, 4, 1, 256),
    "llama3.2-1b": ("llama", 16, 2048, 8192, 128256, 32, 8, 64),
    "qwen2.5-0.5b": ("qwen2", 24, 896, 4864, 151936, 14, 2, 64),
    "qwen3-0.6b": ("qwen3", 28, 1024, 3072, 151936, 16, 8, 128),
    "smollm2-360m": ("llama", 32, 960, 2560, 49152, 15, 5, 64),
    "tinyllama": ("llama", 22, 2048, 5632, 32000, 32, 4, 64),
}


def write_small_model(path, name):
    architecture, blocks, width, inner, vocabulary, heads, groups, head = SMALL_MODELS[name]
    keys = {**USUAL, "block_count": blocks, "vocab_size": vocabulary}
    keys |= {"embedding_length": width, "feed_forward_length": inner}
    keys |= {"attention.head_count": heads, "attention.head_count_kv": groups}
    keys |= {"attention.key_length": head, "attention.value_length": head}
    norms = {"attn_norm": width, "ffn_norm": width}
    if architecture in ("gemma3", "qwen3"):
        norms |= {"attn_q_norm": head, "attn_k_norm": head}
    if architecture == "gemma3":
        norms |= {"post_attention_norm": width, "post_ffw_norm": width}
        keys["attention.sliding_window"] = 512
    matrices = {"attn_q": [width, heads * head], "attn_output": [heads * head, width]}
    matrices |= dict.fromkeys(("attn_k", "attn_v"), [width, groups * head])
    matrices |= {"ffn_gate": [width, inner], "ffn_up": [width, inner], "ffn_down": [inner, width]}
    block = {part: ("Q8_0" if width % 256 else "Q4_K", shape) for part, shape in matrices.items()}
    block |= {part: ("F32", [size]) for part, size in norms.items()}
    tensors = {"token_embd.weight": ("Q8_0", [width, vocabulary])}
    tensors["output_norm.weight"] = ("F32", [width])
    tensors |= {f"blk.{i}.{part}.weight": block[part] for i in range(blocks) for part in block}
    write_gguf(path, architecture, keys, tensors)


def in_each_block(name, count):
    return {re.sub(r"^blk\.\d+", f"blk.{i}", name) for i in range(count)}


def write_model(path, architecture, load):
    """Mends the file by each of llama.cpp's complaints. `load` returns what that logs."""
    keys = {**USUAL, **ARCHITECTURES[architecture]}
    count, unknown = keys["block_count"], ("F32", [1])
    names = ["output.weight", *(f"blk.0.{name}" for name in UNASKED.get(architecture, []))]
    tensors = {each: unknown for name in names for each in in_each_block(name, count)}
    if architecture in ("qwen35", "qwen3next"):  # whose every fourth block has attention instead
        for i in range(3, count, 4):
            del tensors[f"blk.{i}.attn_qkv.weight"]
    for _ in range(500):
        write_gguf(path, architecture, keys, tensors)
        log = load(path)
        if found := re.search(r"(?:missing tensor '(.*?)'|tensor '(.*?)' not found)", log):
            tensors.update(dict.fromkeys(in_each_block(found[1] or found[2], count), unknown))
        elif found := re.search(r"tensor '(.*?)' has wrong shape; expected (.*?), got", log):
            name, shape = found[1], [int(extent) for extent in found[2].split(",")]
            is_matrix = len(shape) > 1 and shape[0] % 256 == 0 and shape[1] >= 256
            alike = in_each_block(name, count) if tensors[name] is unknown else [name]
            alike = [each for each in alike if each in tensors]
            tensors.update(dict.fromkeys(alike, ("Q4_K" if is_matrix else "F32", shape)))
        elif "wrong number of tensors" in log:
            used = set(re.findall(r"(?:loading|unused) tensor (\S+)", log))
            if used >= set(tensors):
                break
            tensors = {name: tensor for name, tensor in tensors.items() if name in used}
        else:
            break
