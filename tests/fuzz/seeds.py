"""Writes a fuzzer's first inputs: seeds.py TARGET FOLDER."""

import json
import struct
import sys
from pathlib import Path

TOP = Path(__file__).resolve().parents[2]

OPTIONS = [
    "backend=cuda,emu;fallback=emu;devices=1,cuda:0,0000:3b:00.0\nbackend.path=/a:/b,/c",
    "budget=80%;pool.reserve=1.5 GiB,512MB;pool.decay=1.5s;pool.remap=off;emu.devices=2x24GiB,8G",
    "budget=cuda:1=free-1GiB,1=.5T;budget.named=weights=8GiB,model/cache=25%",
    "pool.reserve=GPU-01234567-89ab-cdef-0123-456789abcdef=4096 bytes;fault.allocation=7",
    "devices=GPU-0f1e,0x21544ce42504164,MIG-GPU-0f1e2d3c/1/0,02ff74a1-0000-1000-8015-44ce42504164",
    "emu.hostile=delay,guard;emu.lose_device=1@100,0;emu.take_memory=0=5%@9;emu.corrupt_link=0>1",
    "budget.shared=job;budget.shared_limit=3b:00.0=12.5%;budget.shared_folder='/tmp';log=stderr",
]
CONFIG = """version = 1
budget = "6GiB" ; a comment
[emu]
devices: 2x8GiB # another
[tonnage]
devices = 0, emu:1
"""
TABLES = [
    'sep=;\nMy model;;\nLayer;Size (bytes);Cost\n"a ""b""";1.024;0,5\nb;2 048;1,5\nTotal;3.072\n',
    "#,cost,name,bytes\n1,.5,embed,2.048E+03\n# a note\n2,1e3,head,4KiB\n,,,6144\n",
    "a\t1\nb\t2\n",
]
NVIDIA = """$ nvidia-smi topo -m
\t\x1b[4mGPU0\tGPU1\tGPU2\tNIC0\tCPU Affinity\tNUMA Affinity\x1b[0m
GPU0\t X \tNV4\tSYS\tPXB\t0-15\t0
GPU1\tNV4\t X \tPHB\tSYS\t0-15\t0
GPU2\tSYS\tPHB\t X \tSYS\t16-31\t1
NIC0\tPXB\tSYS\tSYS\t X
$ nvidia-smi topo -p2p r
\tGPU0\tGPU1\tGPU2
GPU0\tX\tOK\tCNS
GPU1\tOK\tX\tNS
GPU2\tCNS\tNS\tX
"""
AMD = """==== Weight between two GPUs ====
     GPU0 GPU1
GPU0 0    15
GPU1 15   0
==== Link Type between two GPUs ====
     GPU0 GPU1
GPU0 0    XGMI
GPU1 XGMI 0
GPU[0] : (Topology) Numa Node: 0
"""
AMD_SMI = """ACCESS TABLE:
0000:0c:00.0 0001:0c:00.0
0000:0c:00.0 ENABLED DISABLED
0001:0c:00.0 N/A ENABLED
0000:0c:00.0 0001:0c:00.0
0000:0c:00.0 SELF XGMI
0001:0c:00.0 PCIE SELF
ATOMICS TABLE:
0000:0c:00.0 0001:0c:00.0
0000:0c:00.0 SELF 64,32
0001:0c:00.0 N/A SELF
"""
AMD_SMI_LISTS = [
    "".join(f"GPU: {n}\n LINK_TYPE:\n  GPU_0: XGMI\n  GPU_1: PCIE\n" for n in (0, 1)),
    '[{"gpu": 0, "links": [{"gpu": 0, "link_status": "ENABLED", "link_type": "SELF"}]}]',
]
RMM_OLDEST = """A title
Event Type;Device ID;Address;Stream;Size (bytes);Location
Alloc;1;0xa0;0;80;/src/a.cu:85
Alloc;0;0xa0;0x2;8;
Free;0;0xa0;0;0;"a;b"
"""
PROFILE = "[tonnage-machine]\nversion = 1\n[device 0]\ntotal_bytes = 1G\n[end]\n"
TENSORS = [
    "model.embed_tokens.weight",
    "model.layers.0.mlp.weight",
    "vision.blocks.10.bias",
    "lm_head.weight",
]


def samples(*patterns):
    """The first lines of the project's own files."""
    paths = [path for pattern in patterns for path in sorted(TOP.glob(pattern))]
    assert paths, f"no sample matches {patterns}"
    return ["".join(path.read_text("utf-8").splitlines(True)[:50]) for path in paths]


def texts(*contents):
    return [*(text.encode() for text in contents), contents[0].encode("utf-16")]


def folder(files):
    """As weights.c takes one."""
    return b"".join(b"\n==%s\n%s" % (name.encode(), content) for name, content in files.items())


def safetensors(names):
    header = {
        name: {"dtype": "F16", "shape": [1, 2], "data_offsets": [4 * i, 4 * i + 4]}
        for i, name in enumerate(names)
    }
    return json.dumps({"__metadata__": {"a": "b"}, **header}).encode() + bytes(1 + 4 * len(names))


CONFIG_JSON = {
    "architectures": ["LlamaForCausalLM"],
    "model_type": "llama",
    "dtype": "float32",
    "hidden_size": 8,
    "num_hidden_layers": 1,
    "num_attention_heads": 2,
    "tie_word_embeddings": True,
}
MORE_CONFIG_JSON = [
    {"layer_types": ["sliding_attention"], "sliding_window": 4, "limit": float("inf")},
    {"model_type": "mamba2", "per_layer_config": {"0": {"state_size": 4}}},
    {"model_type": "llava", "text_config": {**CONFIG_JSON, "kv_lora_rank": 4}},
]


def safetensors_folders():
    shards = {f"m-{n + 1}-of-2.safetensors": TENSORS[n::2] for n in (0, 1)}
    files = {name: safetensors(part) for name, part in shards.items()}
    index = {"weight_map": {tensor: name for name, part in shards.items() for tensor in part}}
    header, _, data = safetensors(TENSORS[:2]).partition(b"\0")
    return [
        folder({"model.safetensors": safetensors(TENSORS)}),
        folder({"blob": struct.pack("<Q", len(header)) + header + data}),
        folder({"overlap": safetensors(TENSORS[:2]).replace(b"[4, 8]", b"[2, 6]")}),
        folder(files),
        folder({"m.fp16.safetensors": safetensors(TENSORS), "m.safetensors": safetensors(TENSORS)}),
        *(
            folder({"config.json": json.dumps({**CONFIG_JSON, **more}).encode(), **files})
            for more in MORE_CONFIG_JSON
        ),
        folder({"model.safetensors.index.json": json.dumps(index).encode(), **files}),
    ]


def gguf(names, order="<", **numbers):
    def pack(form, *values):
        return struct.pack(order + form, *values)

    def string(text):
        return pack("Q", len(text)) + text.encode()

    head = b"GGUF" + pack("IQQ", 3, len(names), 2 + len(numbers))
    head += string("general.alignment") + pack("II", 4, 8)
    head += string("tokens") + pack("IIQIQ", 9, 9, 1, 8, 2) + string("a") + string("bc")
    for key, number in numbers.items():
        head += string(key if "." in key else key.replace("_", "."))
        if isinstance(number, str):
            head += pack("I", 8) + string(number)
        elif isinstance(number, list):
            head += pack(f"IIQ{len(number)}H", 9, 2, len(number), *number)
        else:
            head += pack("IH", 2, number)
    for i, name in enumerate(names):
        head += string(name) + pack("IQQIQ", 2, 32, 1, (2, 99)[i % 2], 24 * i)
    return head + bytes(-len(head) % 8 + 24 * len(names))


def gguf_shape(architecture):
    keys = {"block_count": 2, "embedding_length": 32, "attention.head_count": 2}
    keys |= {"attention.head_count_kv": [0, 1], "attention.sliding_window": 4, "ssm.state_size": 4}
    named = {f"{architecture}.{key}": value for key, value in keys.items()}
    return {"general.architecture": architecture, **named}


def gguf_folders():
    names = ["token_embd.weight", "blk.0.ffn.weight", "blk.1.ffn.weight", "output.weight"]
    parts = {
        f"m-0000{n + 1}-of-00002.gguf": gguf(
            names[n::2], split_no=n, split_count=2, split_tensors_count=4
        )
        for n in (0, 1)
    }
    shaped = [
        folder({"m.gguf": gguf(names, **gguf_shape(name)), "mmproj.gguf": gguf(names[:1])})
        for name in ("gemma3", "jamba")
    ]
    plain = [folder({"m.gguf": gguf(names)}), folder({"m": gguf(names[:2], ">")}), folder(parts)]
    return plain + shaped


def ledger_patches():
    """A word over each of those that lead up to the third slot, as ledger.c takes patches."""
    return [struct.pack("<HBQ", offset, 8, 1 << 29) for offset in range(0, 912, 8)]


def messages():
    """One descriptor and a message for the receiver of message.c, which mends the checksum."""
    device = (b"cuda", b"01234567-89ab-cdef-0123-456789abcdef", b"0000:3b:00.0")
    return [
        struct.pack("=B16sIIQQQ32s40s16sQ", 1, b"tonnage buffer\n", 1, flags, 7, *sizes, *device, 0)
        for flags, sizes in ((0, (1, 2 << 20)), (1, (80 << 30, 80 << 30)))
    ]


SEEDS = {
    "options": lambda: [text.encode() for text in OPTIONS],
    "config": lambda: texts(
        CONFIG, *(text.replace(";", "\n") for text in OPTIONS), *samples("tests/faults/*.ini")
    ),
    "table": lambda: texts(*TABLES, *samples("examples/*.csv")),
    "safetensors": safetensors_folders,
    "gguf": gguf_folders,
    "topology": lambda: texts(
        NVIDIA, AMD, AMD_SMI, *AMD_SMI_LISTS, *samples("tests/topology/samples/*.txt")
    ),
    "profile": lambda: texts(
        PROFILE, *samples("tests/topology/samples/*.ini", "tests/faults/machine.txt")
    ),
    "trace": lambda: texts(
        "a 1 4096 0\na 2 512 7 # a note\nf 1 7\n",
        "a 1 1 0\nf 1 0\nf 1 0\n",
        'sep=;\n"a";1;4096.0;0\nf;1;0;\n',
        "arena 0 1\na 3 0 0 max=9 arena=1\nresize 3 9 0\noffer 0 1\nyield 0 1\nf 3 0\nresume 0 1\n",
        RMM_OLDEST,
        "1,1:00,allocate,0xa0,8,0x2\n2,1:00,allocate failure,(nil),9,0\n2,1:00,free,0xa0,8,0x",
        *samples("examples/*.trace", "tests/tools/samples/*.trace", "tests/tools/samples/*.csv"),
    ),
    "ledger": ledger_patches,
    "message": messages,
    "source": lambda: texts(*samples("tools/check/kernels/*.cl")),
}

if __name__ == "__main__":
    target, corpus = sys.argv[1], Path(sys.argv[2])
    corpus.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(SEEDS[target]()):
        (corpus / f"seed-{number}").write_bytes(seed)
