"""Every block of every page, and the test's own power to fail."""

import tempfile
import unittest
from pathlib import Path

from pages import Page, pages
from reader import Broken, Reader


class Blocks(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        home = tempfile.TemporaryDirectory()
        cls.addClassCleanup(home.cleanup)
        cls.reader = Reader(Path(home.name))

    def test_each_block_does_what_its_page_says(self):
        blocks = [block for page in pages() for block in page.blocks]
        self.assertTrue(blocks)
        for block in blocks:
            with self.subTest(block.place):
                self.reader.check(block)

    def test_a_broken_block_fails(self):
        cases = [
            ("", "c", "tonn_stream_synch(stream);", "implicit"),
            ("", "c", 'tonn_budget_remove(device, "absent");', "a call failed"),
            ("", "sh", "tonnage info -o bugdet=1GiB && true\ntrue", "did you mean budget"),
            ("", "yaml", "- run: |\n    tonnage sweep --mots 1\n    true", "is not a flag"),
            ("", "console", "$ tonnage --version\ntonnage 0.0", "the page shows"),
            ("", "python", "print()", "nothing says how"),
            ("not run", "sh", "true", "does not know the mark"),
            ("input to: TONNAGE_CONFIG=$BLOCK tonnage info", "ini", "budget = 1,5GiB", "ambiguous"),
            ("printed by: echo one two", "text", "one ... three", "the page shows"),
            ("excerpt of: examples/first_buffer.c", "c", "tonn_shut(context);", "the page shows"),
        ]
        path = self.reader.home / "broken.md"
        for mark, language, text, complaint in cases:
            comment = f"<!-- {mark} -->" if mark else ""
            path.write_text(f"{comment}\n```{language}\n{text}\n```\n")
            with self.subTest(text), self.assertRaisesRegex(Broken, complaint):
                self.reader.check(Page(path).blocks[0])
