"""A build on a machine that has a compiler and CMake, and no pkg-config."""

import os

from command import ROOT, CommandTest


class BareBuild(CommandTest):
    def test_check_works_and_the_rest_says_what_to_install(self):
        cmake, build = os.environ["TEST_CMAKE"], self.folder / "build"
        settings = {
            "CMAKE_C_COMPILER": os.environ["TEST_CC"],
            "CMAKE_BUILD_TYPE": "None",  # the quickest to compile
            "CMAKE_DISABLE_FIND_PACKAGE_PkgConfig": "ON",
            "CMAKE_DISABLE_FIND_PACKAGE_OpenCL": "ON",
            "CMAKE_DISABLE_FIND_PACKAGE_Vulkan": "ON",
            "TONNAGE_CUDA": "OFF",
            "TONNAGE_HIP": "OFF",
        }
        flags = [f"-D{key}={value}" for key, value in settings.items()]
        done = self.execute(cmake, "-S", ROOT, "-B", build, *flags)
        self.assertRegex(done.stdout, "has check, but not info, .* or --json")
        self.execute(cmake, "--build", build, "--parallel", 2)
        self.assertTrue((build / "tools" / "trace" / "libtonnage-trace.a").exists())

        command = build / "bin" / "tonnage"
        self.assertNotIn(b"libjansson.so", command.read_bytes())
        words = ("check", "-o", "backend=emu", "--cases", "transfers/copy_moves_*")
        self.assertIn("\n2 passed, 0 failed", self.execute(command, *words).stdout)
        config = self.write("budget = 1GiB\n", "tonnage.ini")
        self.assertIn("2 passed", self.execute(command, *words, TONNAGE_CONFIG=config).stdout)
        for flag in ("--help", "--version"):
            self.assertIn("tonnage", self.execute(command, flag).stdout)
        readers = (("plan", "-"), ("replay", "-"), ("report", "-", "-o", "-"))
        for refused in (("info",), ("top",), *readers, (*words, "--json")):
            done = self.execute(command, *refused, code=2)
            self.assertIn("libjansson-dev", done.stderr)
            self.assertEqual(done.stdout, "")
