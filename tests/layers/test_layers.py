"""ci/layers.py finds each kind of wrong dependency, in small trees made for the purpose."""

import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

SCRIPT = Path(__file__).parents[2] / "ci" / "layers.py"


def function(name, body=""):
    return f"void {name}(void)\n{{\n{body}\n}}\n"


def faults(files):
    with tempfile.TemporaryDirectory() as root:
        for name, text in files.items():
            path = Path(root, name)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)
        result = subprocess.run([sys.executable, SCRIPT], cwd=root, capture_output=True, text=True)
    assert (result.returncode != 0) == bool(result.stderr)
    return result.stderr


class Layers(unittest.TestCase):
    def test_a_tree_that_depends_one_way_passes(self):
        files = {
            "core/stream/a.c": '#include "pool/pool.h"\n' + function("a", "b(); /* a */"),
            "core/pool/b.c": function("b", 'puts("a"); self->a(); /* a */'),
        }
        self.assertEqual(faults(files), "")

    def test_an_include_of_a_later_folder_fails(self):
        files = {"core/pool/a.c": '#include "stream/stream.h"\n'}
        self.assertIn("core/stream is above core/pool", faults(files))

    def test_an_include_of_a_private_header_fails(self):
        files = {"core/work/a.c": '#include "pool/fast.h"\n'}
        self.assertIn("private to core/pool", faults(files))

    def test_a_folder_with_no_place_fails(self):
        self.assertIn("core/misc has no place", faults({"core/misc/a.c": ""}))

    def test_a_relative_include_fails(self):
        self.assertIn("relative path", faults({"tools/top/a.c": '#include "../common/b.h"\n'}))

    def test_folders_that_include_each_other_fail(self):
        files = {"tools/a/a.h": '#include "b/b.h"\n', "tools/b/b.h": '#include "a/a.h"\n'}
        self.assertIn("tools/a includes tools/b", faults(files))

    def test_files_that_call_each_other_fail_even_through_an_inline_function(self):
        files = {
            "core/pool/a.c": function("a", "b();"),
            "core/pool/b.c": function("b", "between();"),
            "core/pool/c.h": "static inline " + function("between", "a();"),
        }
        self.assertIn("core/pool/b.c calls core/pool/a.c", faults(files))
