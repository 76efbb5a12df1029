"""Each public header alone, in each language and for Windows, and how the calls are marked."""

import subprocess
import tempfile
import unittest
from pathlib import Path

from interface import ROOT

STRICT = "-Werror -Wall -Wextra -Wpedantic -Wpadded -Wshadow -Wconversion -Wundef"
C99 = "-x c -std=c99 -Wstrict-prototypes"
CPP17 = "-x c++ -std=c++17 -Wold-style-cast -Wzero-as-null-pointer-constant"
MINGW = "clang --target=x86_64-w64-mingw32"  # with MinGW's own headers, from mingw-w64-x86-64-dev

PLUGIN = """
#include <tonnage/backend.h>
const tonn_backend *tonn_backend_entry(void) { return 0; }
"""
CALLER = """
#include <tonnage/tonnage.h>
int main(void) { return tonn_close(0) != TONN_OK; }
"""
LIBRARY = """
#include <tonnage/tonnage.h>
tonn_status tonn_close(tonn_context *context) { (void)context; return TONN_OK; }
"""


class Headers(unittest.TestCase):
    def compile(self, command, *files, source=None):
        words = [*f"{command} {STRICT}".split(), f"-I{ROOT}/include", *files]
        done = subprocess.run(words, input=source, capture_output=True, text=True)
        self.assertEqual(done.returncode, 0, done.stderr)
        return done.stdout

    def assembly(self, command, source):
        return self.compile(f"{command} -S -o -", "-", source=source)

    def test_each_compiles_alone_and_twice_over_with_no_warning_or_padding(self):
        with tempfile.TemporaryDirectory() as folder:
            for header in ROOT.glob("include/tonnage/*.h"):
                text = f"#include <tonnage/{header.name}>\n" * 2
                Path(folder, header.stem + ".c").write_text(text)
            sources = sorted(Path(folder).iterdir())
            self.assertIn(Path(folder, "tonnage.c"), sources)
            # Only GCC reports padding here: Clang lays out no struct that goes unused.
            for compiler in ("gcc", MINGW):
                for language in (C99, CPP17):
                    with self.subTest(compiler=compiler, language=language):
                        self.compile(f"{compiler} {language} -fsyntax-only", *sources)

    def test_the_cpp_headers_give_no_warning_with_clang_in_a_later_standard(self):
        """tests/cpp builds the same file with GCC, as C++17."""
        flags = f"-std=c++20 {STRICT} -Wno-padded -Wold-style-cast -fsyntax-only"
        folders = (f"-I{ROOT}/include", f"-isystem{ROOT}/tests", f"-isystem{ROOT}/tools/check")
        words = ["clang++", *flags.split(), *folders, ROOT / "tests/cpp/cases.cpp"]
        done = subprocess.run(words, capture_output=True, text=True)
        self.assertEqual(done.returncode, 0, done.stderr)

    def test_the_windows_compiler_takes_mingws_headers_and_not_its_own(self):
        for language in (C99, CPP17):
            self.assertIn("/_mingw.h", self.compile(f"{MINGW} {language} -M", "-", source=CALLER))

    def test_the_main_header_includes_every_other_but_the_plugins(self):
        text = self.compile(f"gcc {C99} -MM", "-", source="#include <tonnage/tonnage.h>\n")
        left_out = [h.name for h in ROOT.glob("include/tonnage/*.h") if f"/{h.name}" not in text]
        self.assertEqual(left_out, ["backend.h"])

    def test_calls_have_c_linkage_in_cpp(self):
        for header in ROOT.glob("include/tonnage/*.h"):
            text = header.read_text()
            if header.name != "types.h" and "TONN_API" in text:
                self.assertLess(text.index("TONN_BEGIN_DECLS"), text.index("TONN_API"), header)
                self.assertLess(text.rindex("TONN_API"), text.index("TONN_END_DECLS"), header)
        self.assertNotIn("_Z", self.assembly("gcc -x c++", CALLER))

    def test_on_windows_the_dll_exports_a_program_imports_and_a_static_build_does_neither(self):
        self.assertIn("-export:tonn_close", self.assembly(f"{MINGW} -x c -DTONN_BUILDING", LIBRARY))
        self.assertIn("__imp_tonn_close", self.assembly(f"{MINGW} -x c", CALLER))
        static = f"{MINGW} -x c -DTONN_STATIC"
        self.assertNotIn("-export:", self.assembly(f"{static} -DTONN_BUILDING", LIBRARY))
        self.assertNotIn("__imp_", self.assembly(static, CALLER))

    def test_on_windows_a_plugin_exports_its_entry(self):
        self.assertIn("-export:tonn_backend_entry", self.assembly(f"{MINGW} -x c", PLUGIN))
