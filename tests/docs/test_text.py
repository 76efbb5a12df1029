"""What the pages say of the tree: links, names, the table of options and the list of folders."""

import json
import os
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

from options_table import PAGE, current_page
from pages import ROOT, Page, pages

COMMAND = Path(os.environ["TEST_BUILD"]) / "bin" / "tonnage"


def words_of(folder, *patterns):
    files = [file for pattern in patterns for file in folder.glob(pattern)]
    return {word for file in files for word in re.findall(r"\w+", file.read_text("latin-1"))}


class Links(unittest.TestCase):
    def test_every_link_and_anchor_resolves(self):
        self.assertEqual([(p.name, link) for p in pages() for link in p.broken_links()], [])

    def test_the_readme_links_to_every_page(self):
        linked = {ROOT / link for link in Page(ROOT / "README.md").links()}
        self.assertEqual({page.path for page in pages()} - linked, {ROOT / "README.md"})

    def test_a_missing_file_or_anchor_is_found(self):
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / "a.md"
            path.write_text(
                "# One, `two`\n# One two\n```sh\n# three\n```\n"
                '[a](#one-two) [`b`](a.md#one-two-1) [c](#three) [d](b.md) <img src="c.png">\n'
            )
            self.assertEqual(Page(path).broken_links(), ["#three", "b.md", "c.png"])


class Names(unittest.TestCase):
    def assert_known(self, pattern, known, among):
        named = {(page.name, name) for page in among for name in re.findall(pattern, page.prose)}
        self.assertTrue(named)
        self.assertEqual(sorted(pair for pair in named if pair[1] not in known), [])

    def test_the_manual_names_only_what_the_public_headers_have(self):
        manual = [page for page in pages() if page.name != "architecture.md"]
        self.assert_known(r"\b(?:tonn|TONN)_\w*[^\W_]\b", words_of(ROOT, "include/**/*.h"), manual)

    def test_the_architecture_names_only_what_the_core_has(self):
        page = Page(ROOT / "docs" / "architecture.md")
        self.assert_known(r"\btonn_\w+", words_of(ROOT, "include/**/*.h", "core/**/*.h"), [page])

    def test_cuda_has_the_names_that_the_pages_give_it(self):
        folder = Path(os.environ["TEST_CUDA_INCLUDE"])
        if not (folder / "cuda_runtime_api.h").exists():
            self.skipTest("CUDA's headers were not found")
        known = words_of(folder, "cuda_runtime_api.h", "driver_types.h")
        self.assert_known(r"\bcuda[A-Z]\w+", known, pages())


class Options(unittest.TestCase):
    def test_the_table_is_current(self):
        advice = "run: cmake --build BUILD_FOLDER --target options-table"
        self.assertEqual(PAGE.read_text().splitlines(), current_page(COMMAND).splitlines(), advice)

    def test_the_table_has_every_key(self):
        words = [COMMAND, "info", "--json", "-o", "environment=off", "-o", "backend=emu"]
        keys = [option["key"] for option in json.loads(subprocess.check_output(words))["options"]]
        section = PAGE.read_text().partition("## Keys")[2].partition("\n## ")[0]
        self.assertEqual(re.findall(r"^\| \[?`([^`]+)`", section, flags=re.M), keys)


class Tree(unittest.TestCase):
    def first_cells(self, page, heading):
        text = (ROOT / page).read_text()
        section = text.partition(f"\n## {heading}\n")[2].partition("\n## ")[0]
        cells = re.findall(r"^\| ([^|]*)", section, flags=re.M)[1:]
        return set(re.findall(r"`([^`]+)`", " ".join(cells)))

    def folders(self, parent):
        return {file.parent.name for file in ROOT.glob(f"{parent}/*/*.*")} - {"__pycache__"}

    def test_the_architecture_lists_every_source_folder(self):
        layers = self.first_cells("docs/architecture.md", "Layers")
        for parent in ("core", "tools"):
            listed = {name.partition("/")[2] for name in layers if name.startswith(f"{parent}/")}
            self.assertEqual(listed, self.folders(parent), parent)

    def test_contributing_lists_every_test_folder(self):
        self.assertEqual(self.first_cells("CONTRIBUTING.md", "Tests"), self.folders("tests"))

    def test_contributing_lists_the_steps_of_ci(self):
        steps = re.findall(r"^step_(\w+)\(", (ROOT / ".ci" / "run").read_text(), flags=re.M)
        self.assertEqual(self.first_cells("CONTRIBUTING.md", "CI"), set(steps))
