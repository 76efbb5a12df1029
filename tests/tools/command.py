"""Runs the tonnage command for a test. ctest sets the TEST_* variables."""

import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

COMMAND = os.environ["TEST_COMMAND"]
ROOT = Path(__file__).resolve().parents[2]
MIB = 1 << 20
GIB = 1 << 30


def environment(**added):
    """This process's environment, without the user's own options."""
    kept = {k: v for k, v in os.environ.items() if not k.startswith("TONNAGE_")}
    return {**kept, **added}


class CommandTest(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name).resolve()

    def write(self, content, name="test.trace"):
        path = self.folder / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def execute(self, *words, code=0, stdin="", **variables):
        """Runs a program. Its output must be UTF-8, and its exit status `code`."""
        done = subprocess.run(
            [str(word) for word in words],
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            env=environment(**variables),
            cwd=self.folder,
            timeout=500,
            check=False,
        )
        self.assertEqual(done.returncode, code, done.stderr or done.stdout[-4000:])
        return done

    def tonnage(self, *words, **how):
        return self.execute(COMMAND, *words, **how)

    def report(self, *words, **how):
        return json.loads(self.tonnage(*words, "--json", **how).stdout)

    def assert_refused(self, words, *phrases, **how):
        done = self.tonnage(*words, code=2, **how)
        self.assertEqual(done.stdout, "")
        for phrase in phrases:
            self.assertIn(phrase, done.stderr)
