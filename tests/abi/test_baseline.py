"""The check of the ABI: what it lets through, and what it stops."""

import re
import shutil
import tempfile
import unittest
from pathlib import Path

from interface import BASELINE, ROOT, breaks, describe

# Each is a header, a pattern in it, and what takes its place.
GROWTH = [
    ("pool.h", r"} tonn_stats;", r"uint64_t newer;\n\g<0>"),
    ("submit.h", r"} tonn_launch;", r"tonn_view newer;\n\g<0>"),
    ("backend.h", r"} tonn_backend;", r"void (*newer)(void);\n\g<0>"),
    ("status.h", r"TONN_OK = 0,", r"\g<0> TONN_NEWER = 99,"),
    ("status.h", r"TONN_END_DECLS", r"TONN_API int tonn_newer(void);\n\g<0>"),
    ("status.h", r"TONN_END_DECLS", r"#define TONN_NEWER_LIMIT 3\n\g<0>"),
]
# The same, by a word that the report must hold.
BREAKS = {
    "wedged": ("pool.h", r"uint64_t peak_live_bytes;", r"uint64_t wedged;\n\g<0>"),
    "last_but_one": ("backend.h", r"uint64_t \w+;.*\n} tonn_driver_device_info", r"uint64_t "
                     r"last_but_one;\n\g<0>"),
    "live_bytes": ("pool.h", r"uint64_t live_bytes;", r"double live_bytes;"),
    "renamed": ("pool.h", r"uint64_t budget_bytes;", r"uint64_t renamed;"),
    "reserved_bytes": ("pool.h", r"uint64_t reserved_bytes;", r""),
    "tonn_view": ("submit.h", r"} tonn_view;", r"uint64_t newer;\n\g<0>"),  # it has no size
    "tonn_launch": ("submit.h", r"void \*native_stream;", r"void *first;\n\g<0>"),
    "tonn_backend_host": ("backend.h", r"tonn_status \(\*fail\)\(", r"\g<0>int first, "),
    "TONN_TIMEOUT": ("status.h", r"TONN_TIMEOUT = 8", r"TONN_TIMEOUT = 88"),
    "TONN_WRITES": ("submit.h", r"TONN_WRITES = [^,\n]*", r"TONN_WRITES = 64"),
    "TONN_NO_LIMIT": ("budget.h", r"TONN_NO_LIMIT UINT64_MAX", r"TONN_NO_LIMIT UINT32_MAX"),
    "tonn_stream_sync": ("stream.h", r"TONN_API tonn_status tonn_stream_sync.*", r""),
    "tonn_close": ("context.h", r"tonn_close\(tonn_context \*context", r"\g<0>, int how"),
}  # fmt: skip


class Check(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.current = describe(ROOT / "include")

    def report_after(self, *edits):
        with tempfile.TemporaryDirectory() as folder:
            shutil.copytree(ROOT / "include" / "tonnage", Path(folder, "tonnage"))
            for header, pattern, replacement in edits:
                path = Path(folder, "tonnage", header)
                text, count = re.subn(pattern, replacement, path.read_text(), count=1)
                self.assertEqual(count, 1, f"{header} no longer has {pattern}")
                path.write_text(text)
            return breaks(self.current, describe(Path(folder)))

    def test_the_headers_keep_to_the_baseline(self):
        report = breaks(BASELINE.read_text(), self.current)
        self.assertFalse(report, f"\n{report}If that is meant, run: ci/abi --renew")

    def test_the_baseline_has_no_path_and_no_private_type(self):
        text = BASELINE.read_text()
        self.assertEqual(set(re.findall(r"path='([^']*)'", text)), {"stub.c"})
        self.assertRegex(text, r"<class-decl name='tonn_context'[^>]*is-declaration-only='yes'")

    def test_additions_and_growth_at_the_end_pass(self):
        self.assertEqual(self.report_after(*GROWTH), "")

    def test_every_other_change_fails_even_beside_growth(self):
        for word, edit in BREAKS.items():
            with self.subTest(word):
                self.assertIn(word, self.report_after(edit, *GROWTH))
