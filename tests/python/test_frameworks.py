"""The adapters for PyTorch and CuPy, with the fakes and the cases in tests/frameworks."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).parents[2]
CASES = ROOT / "tests" / "frameworks"


@unittest.skipUnless(os.environ.get("TEST_CUDA_STANDIN"), "TEST_CUDA_STANDIN is not set")
class Frameworks(unittest.TestCase):
    def run_python(self, *arguments, backend="cuda", status=0, **environment):
        standin = Path(os.environ["TEST_CUDA_STANDIN"]).resolve().with_name(backend)
        path = [CASES / "fakes", CASES, *filter(None, [os.environ.get("PYTHONPATH")])]
        environment.update(PYTHONPATH=os.pathsep.join(map(str, path)), LD_LIBRARY_PATH=standin)
        done = subprocess.run(
            [sys.executable, "-X", "faulthandler", *arguments],
            env={**os.environ, **environment},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=120,
        )
        self.assertEqual(done.returncode, status, done.stdout)
        return done.stdout

    def check_cases(self, name, backend="cuda"):
        """Nothing may follow the verdict, though the process then exits with memory in use."""
        self.assertRegex(self.run_python(CASES / name, backend=backend), r"\nOK\n\Z")

    def test_as_pytorchs_whole_allocator(self):
        self.check_cases("whole_cases.py")

    def test_as_a_mem_pool(self):
        self.check_cases("pool_cases.py")

    def test_as_cupys_allocator(self):
        self.check_cases("cupy_cases.py")

    def test_both_frameworks_built_for_rocm(self):
        self.check_cases("cupy_cases.py", "hip")

    def test_a_machine_with_no_card_is_told_why(self):
        code = "import tonnage.torch; tonnage.torch.install()"
        printed = self.run_python("-c", code, status=1, STANDIN_DEVICES="none")
        self.assertRegex(printed, "UnavailableError: .*cuda.*cudaErrorNoDevice")

    def test_the_examples_run_outside_the_checkout(self):
        wanted = {"sleeping_model.py": "same output", "one_budget.py": "CuPy was refused"}
        with tempfile.TemporaryDirectory() as folder:
            for name, words in wanted.items():
                self.assertIn(words, self.run_python(shutil.copy(ROOT / "examples" / name, folder)))

    def test_the_manuals_blocks_run(self):
        page = (ROOT / "docs" / "frameworks.md").read_text()
        blocks = re.findall(r"^```python\n(.*?)^```", page, re.DOTALL | re.MULTILINE)
        self.assertTrue(blocks)
        for block in blocks:
            self.assertEqual(self.run_python("-c", block), "")
