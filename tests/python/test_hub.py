"""tonnage.plan and the command, on local files and on a mock of the Hub."""

import json
import os
import runpy
import socket
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from unittest import mock

import tonnage
from mock_hub import TOKEN, MockHub

WRITER = runpy.run_path(str(Path(__file__).resolve().parents[2] / "examples" / "write_header.py"))
CONFIG = {"model_type": "llama", "hidden_size": 64, "num_hidden_layers": 2}


def safetensors(path, name, nbytes=1 << 30):
    entry = {"dtype": "U8", "shape": [nbytes], "data_offsets": [0, nbytes]}
    header = json.dumps({"__metadata__": {"long": "x" * 100_000}, name: entry}).encode()
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:
        file.write(len(header).to_bytes(8, "little") + header)
        file.truncate(8 + len(header) + nbytes)


class Hub(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        self.hub = MockHub(self.folder)
        self.addCleanup(self.hub.close)
        settings = {"HF_ENDPOINT": self.hub.url, "HF_HOME": folder.name, "HF_TOKEN": ""}
        settings |= {"HF_HUB_OFFLINE": "0", "HF_HUB_DISABLE_TELEMETRY": "1", "no_proxy": "*"}
        self.enter(mock.patch.dict(os.environ, settings))
        # huggingface_hub reads its settings when it is imported, so each test imports it anew.
        for name in [name for name in sys.modules if name.startswith("huggingface_hub")]:
            del sys.modules[name]

    def enter(self, patch):
        patch.start()
        self.addCleanup(patch.stop)

    def sharded(self, name):
        folder = self.folder / name
        shards = {f"model.layers.{i}.weight": f"part-{i}.safetensors" for i in range(2)}
        for tensor, file in {**shards, "other": "consolidated.safetensors"}.items():
            safetensors(folder / file, tensor)
        (folder / "model.safetensors.index.json").write_text(json.dumps({"weight_map": shards}))
        (folder / "config.json").write_text(json.dumps(CONFIG))
        return folder

    def assert_same_plan(self, name, path):
        remote, local = (tonnage.plan(each, ["24GiB"], context=8192) for each in (name, path))
        for key in ("model_bytes", "cache_bytes", "largest_context", "devices", "layers"):
            self.assertEqual(remote[key], local[key])
        return remote

    def test_only_the_config_and_the_headers_are_fetched(self):
        plan = self.assert_same_plan("org/m@v2", self.sharded("org/m"))
        self.assertEqual((plan["model"], plan["cache_bytes"]), ("org/m", 2 * 8192 * 128 * 2))
        self.assertLess(self.hub.sent_bytes, 300_000)
        self.assertNotIn("consolidated", " ".join(self.hub.paths))
        self.assert_same_plan("hf://org/rangeless", self.sharded("org/rangeless"))

    def test_a_gguf_is_chosen_by_its_quantization_or_its_name(self):
        folder = self.folder / "org/g"
        (folder / "big").mkdir(parents=True)
        WRITER["write_llama"](folder / "m-Q4_K_M.gguf")
        keys = {"words": [f"word {i}" for i in range(20_000)], "nested": [[1, 2], [3]]}
        for file in ("big/m.Q8_0.gguf", "m-IQ8_0.gguf", "mmproj-Q8_0.gguf"):
            WRITER["write_gguf"](folder / file, "x", keys, {"blk.0.w": ("Q8_0", [4096, 4096])})
        self.assert_same_plan("org/g", folder / "m-Q4_K_M.gguf")
        for name in ("org/g:q8_0", "org/g/big", "org/g/big/m.Q8_0.gguf"):
            plan = self.assert_same_plan(name, folder / "big")
            self.assertEqual(plan["model"], "org/g/big/m.Q8_0.gguf")
        with self.assertRaisesRegex(ValueError, "name one.*m-Q4_K_M.gguf"):
            tonnage.plan("org/g:Q2_K", ["24GiB"])
        os.truncate(folder / "m-IQ8_0.gguf", 200_000)
        with self.assertRaisesRegex(ValueError, "damaged"):
            tonnage.plan("org/g:IQ8_0", ["24GiB"])

    def test_a_pipeline_gets_one_variant_of_each_component(self):
        folder = self.folder / "org/p"
        for file in ("unet/d.safetensors", "unet/d.fp16.safetensors", "vae/d.fp16.safetensors"):
            safetensors(folder / file, "blocks.0.weight", 1 << 20 + len(file) % 4)
        index = {"unet": ["a", "B"], "vae": ["a", "C"], "scheduler": ["a", "D"], "_name": "E"}
        (folder / "model_index.json").write_text(json.dumps(index))
        self.assertEqual(self.assert_same_plan("org/p", folder)["file_count"], 2)

    def test_each_failure_says_what_to_do(self):
        self.sharded("org/gated")
        (self.folder / "org/empty").mkdir()
        for name, error, phrase in (
            ("org/gated", tonnage.UnavailableError, "gated: accept its terms.*HF_TOKEN"),
            ("org/absent", ValueError, "org/absent was not found"),
            ("org/gated@v9", ValueError, "no such revision"),
            ("org/gated/x.gguf", ValueError, "lacks x.gguf"),
            ("org/empty", ValueError, "no safetensors or GGUF"),
            ("org/busy", tonnage.UnavailableError, "429"),
        ):
            with self.subTest(name), self.assertRaisesRegex(error, phrase):
                tonnage.plan(name, ["24GiB"])
        os.environ["HF_TOKEN"] = TOKEN
        self.assertTrue(tonnage.plan("org/gated", ["24GiB"])["fits"])
        self.hub.extra_files = ["../outside.gguf"]
        with self.assertRaisesRegex(ValueError, "outside its folder"):
            tonnage.plan("org/empty", ["24GiB"])

    def test_a_mistyped_path_is_not_sent_anywhere(self):
        for path in ("absent", "folder/absent.gguf", "./org/m", f"{self.folder}/absent"):
            with self.assertRaisesRegex(ValueError, "cannot open it"):
                tonnage.plan(path, ["24GiB"])
        self.assertEqual(self.hub.paths, [])

    def command(self, *words):
        words = [sys.executable, "-m", "tonnage", "plan", "-o", "emu.devices=2GiB", *words]
        return subprocess.run(words, capture_output=True, text=True, timeout=120)

    def test_the_command_takes_a_name_and_keeps_its_exit_status(self):
        self.sharded("org/m")
        done = self.command("org/m", "--json")
        self.assertEqual((done.returncode, json.loads(done.stdout)["model"]), (1, "org/m"))
        with socket.socket() as closed:
            closed.bind(("127.0.0.1", 0))
            os.environ["HF_ENDPOINT"] = f"http://127.0.0.1:{closed.getsockname()[1]}"
            done = self.command("org/m")
        self.assertEqual((done.returncode, done.stdout), (2, ""))
        self.assertRegex(done.stderr, r"^tonnage: org/m .* the Hub cannot be reached: .*\n$")
