"""What the tests of tonnage plan share."""

import json
import math
import os

from write_header import write_gguf, write_llama

from command import CommandTest

LOAD_MODEL = os.environ["TEST_LOAD_MODEL"]
LLAMA_CONFIG = {
    "architectures": ["LlamaForCausalLM"],
    "model_type": "llama",
    "dtype": "bfloat16",
    "hidden_size": 4096,
    "num_hidden_layers": 4,
    "num_attention_heads": 32,
    "num_key_value_heads": 8,
}


def rig(devices):
    return ("-o", "backend=emu", "-o", f"emu.devices={devices}")


def header_for(shapes, dtypes=None):
    """A safetensors header for tensors laid end to end. They are of bytes, unless `dtypes` say."""
    header, end = {}, 0
    for name, shape in shapes.items():
        dtype = dtypes[name] if dtypes else "U8"
        start, end = end, end + math.prod(shape) * int(dtype.lstrip("BFIU")) // 8
        header[name] = {"dtype": dtype, "shape": list(shape), "data_offsets": [start, end]}
    return header


def safetensors_bytes(header, data):
    text = header if isinstance(header, bytes) else json.dumps(header).encode()
    return len(text).to_bytes(8, "little") + text + data


class PlanTest(CommandTest):
    def table(self, *rows):
        lines = ["name,bytes,cost", *(",".join(map(str, row)) for row in rows)]
        return self.write("\n".join(lines) + "\n", "model.csv")

    def plan(self, model, devices="1GiB", *words, **how):
        return self.report("plan", model, *rig(devices), *words, **how)

    def output(self, model, devices, *words):
        return self.tonnage("plan", model, *rig(devices), *words).stdout

    def counts(self, *words, **how):
        return [device["layer_count"] for device in self.plan(*words, **how)["devices"]]

    def layers(self, model, **how):
        """Each layer's name and bytes. On one device, a tied head has no copy."""
        return [(row["name"], row["bytes"]) for row in self.plan(model, "1TiB", **how)["layers"]]

    def passed_over(self, model, *keys):
        report = self.plan(model, "1TiB")
        return [tuple(each[key] for key in keys) for each in report["passed_over"]]

    def assert_unreadable(self, model, *phrases):
        self.assert_refused(("plan", model, *rig("1GiB")), *phrases)

    def assert_loads(self, model, options):
        done = self.execute(LOAD_MODEL, model, options)
        self.assertIn("read back intact", done.stdout)
        return done.stdout


class ModelTest(PlanTest):
    """Writes models that have real settings, and tensors that are small or sparse."""

    def llama(self):
        write_llama(self.folder / "llama.gguf")
        return "llama.gguf"

    def gguf(self, architecture, keys, blocks=2, block=None, tied=False):
        matrix = ("F32", [4096, 256])
        tensors = {"token_embd.weight": matrix, "output_norm.weight": ("F32", [8])}
        tensors |= {} if tied else {"output.weight": matrix}
        for name, tensor in (block or {"attn_q": matrix}).items():
            tensors |= {f"blk.{i}.{name}.weight": tensor for i in range(blocks)}
        keys = {"block_count": blocks, "embedding_length": 4096, **keys}
        write_gguf(self.folder / "model.gguf", architecture, keys, tensors)
        return self.folder / "model.gguf"

    def safetensors(self, name, tensors):
        dtypes, shapes = ({key: each[i] for key, each in tensors.items()} for i in (0, 1))
        header = header_for(shapes, dtypes)
        data = bytes(max(each["data_offsets"][1] for each in header.values()))
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        return self.write(safetensors_bytes(header, data), name)

    def checkpoint(self, config, dtype="BF16", more=None, prefix=""):
        names = ["embed_tokens", "norm", *(f"layers.{i}.mlp" for i in range(4))]
        tensors = {f"{prefix}model.{name}.weight": (dtype, [64, 64]) for name in names}
        self.write(json.dumps({**LLAMA_CONFIG, **config}), "config.json")
        return self.safetensors("model.safetensors", {**tensors, **(more or {})}).parent

    def vision_language_model(self):
        """Its tower is larger than its language model."""
        tower = [f"vision_tower.vision_model.encoder.layers.{i}.mlp.weight" for i in range(5)]
        more = dict.fromkeys([*tower, "multi_modal_projector.norm.weight"], ("BF16", [64, 64]))
        config = {"model_type": "llava", "architectures": ["LlavaForConditionalGeneration"]}
        config |= {"text_config": LLAMA_CONFIG, "num_hidden_layers": 99}
        return self.checkpoint(config, more=more, prefix="language_model.")
