"""The tree that `cmake --install` makes, used after it has been moved."""

import json
import os
import shlex

from command import ROOT, CommandTest


class MovedTree(CommandTest):
    def setUp(self):
        super().setUp()
        first = self.folder / "first"
        cmake, build = os.environ["TEST_CMAKE"], os.environ["TEST_BUILD"]
        self.execute(cmake, "--install", build, "--prefix", first)
        self.tree = self.folder / "moved"
        first.rename(self.tree)

    def test_the_command_finds_the_trees_own_plugins_even_through_a_link(self):
        link = self.folder / "link"
        link.symlink_to(self.tree / "bin" / "tonnage")
        done = self.execute(link, "info", "--json", "-o", "backend=emu")
        used = [b for b in json.loads(done.stdout)["backends"] if b["available"]]
        plugin = next(self.tree.rglob("tonnage-emu.so"))
        self.assertEqual([os.path.realpath(b["path"]) for b in used], [str(plugin)])

    def test_check_runs_on_the_trees_own_plugin(self):
        words = ("check", "--json", "-o", "backend=emu", "--cases", "devices/each*")
        done = self.execute(self.tree / "bin" / "tonnage", *words)
        report = json.loads(done.stdout)
        self.assertEqual((report["passed"], report["failed"]), (4, 0))
        self.assertTrue(report["backends"][0]["path"].startswith(str(self.tree)))

    def test_the_first_program_builds_with_pkg_config_and_runs(self):
        folder = next(self.tree.rglob("tonnage.pc")).parent
        query = ("pkg-config", "--cflags", "--libs", "tonnage")
        flags = shlex.split(self.execute(*query, PKG_CONFIG_PATH=str(folder)).stdout)
        if os.environ["TEST_SANITIZE"]:
            flags.append("-fsanitize=" + os.environ["TEST_SANITIZE"])
        source = ROOT / "examples" / "first_buffer.c"
        strict = ("-std=c99", "-pedantic-errors")
        self.execute(os.environ["TEST_CC"], *strict, source, *flags, "-o", "program")
        program = self.folder / "program"
        library = {"LD_LIBRARY_PATH": str(folder.parent)}
        self.assertEqual(self.execute(program, **library).stdout, "hello, device\n")
        done = self.execute(program, code=1, TONNAGE_OPTIONS="budget=0", **library)
        self.assertIn("budget", done.stderr)
