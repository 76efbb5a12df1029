"""What is installed: the commands, the plugins, the types, and the manual's code."""

import inspect
import json
import pickle
import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import tonnage
import tonnage.pyopencl
from support import PACKAGE, run_python

ROOT = Path(__file__).resolve().parents[2]
SCRIPTS = Path(sys.executable).parent
PROGRAM = PACKAGE / "bin" / "tonnage"


def run(*words, **how):
    return subprocess.run(words, capture_output=True, text=True, timeout=120, **how)


@unittest.skipUnless((SCRIPTS / "tonnage").exists(), "pip has not installed the package here")
class Installed(unittest.TestCase):
    def test_the_command_has_every_plugin_and_reads_and_writes_json(self):
        backends = json.loads(run(SCRIPTS / "tonnage", "info", "--json").stdout)["backends"]
        built = {each["name"] for each in backends if each["path"]}
        self.assertLessEqual({"cuda", "emu", "opencl", "vulkan"}, built)
        with tempfile.NamedTemporaryFile(suffix=".safetensors") as file:
            header = b'{"layers.0.w": {"dtype": "F32", "shape": [64], "data_offsets": [0, 256]}}'
            file.write(len(header).to_bytes(8, "little") + header + bytes(256))
            file.flush()
            done = run(SCRIPTS / "tonnage", "plan", file.name, "-o", "backend=emu", "--json")
        self.assertEqual(json.loads(done.stdout)["layers"][0]["bytes"], 256)

    def test_the_converter_is_a_command(self):
        history = [{"action": "alloc", "addr": 0, "size": 9, "stream": 0}]
        with tempfile.NamedTemporaryFile() as file:
            pickle.dump({"segments": [], "device_traces": [history]}, file)
            file.flush()
            self.assertIn("\na 0 9 0\n", run(SCRIPTS / "tonnage-from-pytorch", file.name).stdout)

    def test_nothing_is_looked_for_where_it_was_built(self):
        for path in (PROGRAM, *PACKAGE.rglob("*.so*")):
            dynamic = run("readelf", "--dynamic", path).stdout
            for folders in re.findall(r"path: \[(.*)\]", dynamic):
                self.assertNotIn(tempfile.gettempdir() + "/", folders, path)
        self.assertIn(str(PACKAGE), re.search("libjansson.*", run("ldd", PROGRAM).stdout)[0])


class Command(unittest.TestCase):
    def test_its_output_and_status_are_the_programs_own(self):
        command = [sys.executable, "-m", "tonnage"]
        self.assertEqual(run(*command, "nosuch").returncode, 2)
        self.assertIn(tonnage.__version__, run(*command, "--version").stdout)

    def test_the_program_inherits_nothing_of_pythons(self):
        def seen(*through):
            script = "grep SigIgn /proc/self/status; env"
            return run(*through, "-c", script, env={"PYTHONPATH": str(PACKAGE.parent)}).stdout

        code = "from tonnage import _command; _command.PROGRAM = '/bin/sh'; _command.main()"
        self.assertEqual(seen(sys.executable, "-B", "-c", code), seen("/bin/sh"))

    def test_importing_the_package_does_not_import_numpy(self):
        done = run(sys.executable, "-c", "import sys, tonnage; print('numpy' in sys.modules)")
        self.assertEqual(done.stdout, "False\n")


class Documented(unittest.TestCase):
    def test_the_stub_is_current(self):
        with tempfile.TemporaryDirectory() as folder:
            stub = Path(folder, "stub.pyi")
            run(sys.executable, "-m", "nanobind.stubgen", "-m", "tonnage._native", "-o", stub)
            advice = "build the target python-stub, as CONTRIBUTING.md says"
            self.assertEqual((PACKAGE / "_native.pyi").read_text(), stub.read_text(), advice)
        self.assertTrue((PACKAGE / "py.typed").exists())

    def test_every_public_class_function_and_method_has_a_docstring(self):
        for module in (tonnage, tonnage.pyopencl):
            for name in module.__all__:
                value = getattr(module, name)
                self.assertTrue(value.__doc__, name)
                for key, member in vars(value).items() if inspect.isclass(value) else ():
                    if key[0] != "_" and (callable(member) or isinstance(member, property)):
                        self.assertTrue(member.__doc__, f"{name}.{key}")

    def test_the_code_in_the_manual_runs(self):
        for page in ("README.md", "docs/python.md"):
            marked = r"<!-- not run: ci/python runs it -->\n```python\n(.*?)```"
            blocks = re.findall(marked, (ROOT / page).read_text(), re.DOTALL)
            self.assertTrue(blocks, page)
            run_python("\n".join(blocks))
