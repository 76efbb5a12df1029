"""The installed tree, from its archives and after a move, through CMake and pkg-config."""

import json
import os
import re
import shutil
import sys
from pathlib import Path

from products import (
    BUILT_IN,
    FIRST_BUFFER,
    HERE,
    ROOT,
    VENDORS,
    VERSION,
    UserTest,
    dynamic,
    exported,
    library_folder,
    pkg_config,
    run,
    tree,
    vulkan_driver,
)

sys.path.append(str(ROOT / "tests" / "abi"))
from interface import declarations, soname  # noqa: E402

REGISTERING = HERE / "registering.c"
STATIC = ["static", "static-emu", *(f"static-{vendor}" for vendor in VENDORS)]


def listed(program, options, **variables):
    lines = run(program, TONNAGE_OPTIONS=options, **variables).splitlines()
    return dict(line.split(": ", 1) for line in lines)


class FindPackage(UserTest):
    def configure(self, *flags, source=FIRST_BUFFER, language="C", fails=False):
        settings = {"CMAKE_PREFIX_PATH": tree(), "SOURCE": source, "LANGUAGE": language}
        flags += tuple(f"-D{key}={value}" for key, value in settings.items())
        project = ("-S", HERE / "with_package", "-B", self.folder, "-GNinja")
        return " ".join(run("cmake", *project, *flags, fails=fails).split())

    def build(self, *flags, **how):
        self.configure(*flags, **how)
        run("cmake", "--build", self.folder)
        return self.folder / "program"

    def test_a_cpp_project_runs_on_the_shared_library(self):
        flags = ("-DCMAKE_CXX_STANDARD=17", "-DCMAKE_CXX_FLAGS=-Wall -Wextra -Wpedantic -Werror")
        example = shutil.copy(ROOT / "examples" / "saxpy.cpp", self.folder)
        program = self.build(f"-DWANTED={VERSION}", *flags, source=example, language="CXX")
        self.assertIn(soname(), dynamic(program, "NEEDED"))
        self.assertEqual(run(program, TONNAGE_BACKEND="emu"), "12\n14\n16\n18\n")
        self.assertIn("budget", run(program, fails=True, TONNAGE_OPTIONS="backend=emu;budget=0"))

    def test_an_older_version_is_met_and_a_newer_one_is_not(self):
        major, minor, _ = map(int, VERSION.split("."))
        self.configure(f"-DWANTED={major}")
        for newer in (f"{major}.{minor + 1}", f"{major + 1}"):
            self.assertIn(f"version: {VERSION}", self.configure(f"-DWANTED={newer}", fails=True))

    def test_all_backends_link_into_one_program_and_each_asks_its_own_driver(self):
        flags = ("-DCOMPONENTS=" + ";".join(STATIC), "-DCMAKE_C_FLAGS=-DWITH_VENDORS")
        program = self.build(*flags, source=REGISTERING)
        self.assertFalse([n for n in dynamic(program, "NEEDED") if re.search("tonnage|cudart", n)])
        lines = listed(program, "fallback=emu")
        self.assertEqual((lines["emu"], lines["greeting"]), ("in use", "hello, device"))
        for vendor, words in {"cuda": "(?i)cuda", "hip": "(?i)hip", "opencl": "OpenCL"}.items():
            self.assertRegex(lines[vendor], words)
            self.assertNotIn(".so", lines[vendor])
        lines = listed(program, "backend=opencl", OCL_ICD_VENDORS="pocl.icd", HOME=self.folder)
        self.assertEqual((lines["opencl"], lines["greeting"]), ("in use", "hello, device"))
        lavapipe = vulkan_driver(next(Path("/usr/share/vulkan/icd.d").glob("lvp_icd*.json")))
        self.assertIn("only when there is no other", listed(program, "fallback=emu")["vulkan"])
        lines = listed(program, "backend=vulkan", HOME=self.folder, **lavapipe)
        self.assertEqual((lines["vulkan"], lines["greeting"]), ("in use", "hello, device"))

    def test_a_component_that_cannot_be_used_is_named_with_the_reason(self):
        self.assertIn(
            "static-x: it is not installed", self.configure("-DCOMPONENTS=static-x", fails=True)
        )
        for api in ("OpenCL", "Vulkan"):
            component = f"static-{api.lower()}"
            flags = (f"-DCOMPONENTS={component}", f"-DCMAKE_DISABLE_FIND_PACKAGE_{api}=ON")
            self.assertIn(f"{component}: {api} was not found", self.configure(*flags, fails=True))


class PkgConfig(UserTest):
    def build(self, source, *flags):
        run("gcc", "-std=c99", "-pedantic-errors", source, *flags, "-o", self.folder / "program")
        return self.folder / "program"

    def test_the_first_program_runs_on_the_shared_library(self):
        self.assertEqual(pkg_config("--modversion", "tonnage"), [VERSION])
        program = self.build(FIRST_BUFFER, *pkg_config("--cflags", "--libs", "tonnage"))
        self.assert_greets(program, LD_LIBRARY_PATH=library_folder())

    def test_a_wholly_static_program_runs_and_says_how_to_get_another_backend(self):
        flags = pkg_config("--static", "--cflags", "--libs", "tonnage-emu")
        self.assertIn("-DTONN_STATIC", flags)
        program = self.build(REGISTERING, "-static", *flags)
        self.assertEqual(dynamic(program, "NEEDED"), [])
        self.assertEqual(listed(program, "backend=emu")["greeting"], "hello, device")
        self.assertIn("tonn_backend_register", run(program, fails=True, TONNAGE_BACKEND="cuda"))

    def test_each_static_backend_names_the_libraries_that_it_needs(self):
        names = [f"tonnage-{name}" for name in (*VENDORS, "emu")]
        cuda = os.environ.get("CUDAToolkit_ROOT", "/usr/local/cuda")  # noqa: SIM112
        flags = [f"-L{cuda}/lib64", f"-L{cuda}/lib", *pkg_config("--cflags", "--libs", *names)]
        program = self.build(
            REGISTERING, "-DWITH_VENDORS", f"-Wl,-rpath,{library_folder()}", *flags
        )
        self.assertEqual(listed(program, "fallback=emu")["emu"], "in use")

    def test_an_exception_unwinds_through_the_static_libraries(self):
        flags = pkg_config("--static", "--cflags", "--libs", "tonnage-opencl", "tonnage-emu")
        flags = ["-l:libtonnage.a" if flag == "-ltonnage" else flag for flag in flags]
        program = self.folder / "program"
        run("g++", HERE / "throwing.cpp", "-o", program, *flags)
        drivers = {"OCL_ICD_VENDORS": "/etc/OpenCL/vendors/pocl.icd"}
        for backend, outcome in (("opencl", "caught\n"), ("emu", "reported\n")):
            self.assertEqual(run(program, backend, TONNAGE_BACKEND=backend, **drivers), outcome)

    def test_a_library_that_links_the_static_one_exports_none_of_its_calls(self):
        flags = pkg_config("--static", "--cflags", "--libs", "tonnage")
        flags[flags.index("-ltonnage")] = "-l:libtonnage.a"
        library = self.build(FIRST_BUFFER, "-shared", "-fPIC", "-Wl,--no-undefined", *flags)
        self.assertEqual(exported(library), {"main"})


class Contents(UserTest):
    def test_the_library_has_the_soname_and_exports_just_the_calls_of_its_headers(self):
        library = library_folder() / soname()
        self.assertEqual(dynamic(library, "SONAME"), [soname()])
        symbols = [symbol.partition("@@") for symbol in exported(library)]
        declared = {re.search(r"(\w+)\(", call)[1] for call in declarations(tree() / "include")}
        self.assertEqual({name for name, _, _ in symbols}, declared)
        self.assertEqual({version.split("_")[0] for _, _, version in symbols}, {"TONNAGE"})

    def test_each_backend_has_one_global_symbol_and_the_core_only_its_own_prefix(self):
        folder = library_folder()
        for name in (*VENDORS, "emu"):
            self.assertEqual(
                exported(folder / f"tonnage/tonnage-{name}.so"), {"tonn_backend_entry"}
            )
            self.assertEqual(exported(folder / f"libtonnage-{name}.a"), {f"tonn_backend_{name}"})
        self.assertEqual({name[:5] for name in exported(folder / "libtonnage.a")}, {"tonn_"})

    def test_no_file_names_a_folder_of_the_machine_that_built_it(self):
        for file in tree().rglob("*"):
            if file.is_file():
                content = file.read_bytes()
                self.assertNotIn(bytes(BUILT_IN), content, file)
                if content.startswith(b"\x7fELF"):
                    paths = ":".join(dynamic(file, "RUNPATH") + dynamic(file, "RPATH"))
                    self.assertRegex(paths, r"^(\$ORIGIN[^:]*)?$", file)

    def test_the_man_page_is_sound_and_says_what_the_help_does(self):
        page = tree() / "share/man/man1/tonnage.1"
        run("mandoc", "-Tlint", "-Wwarning", page)
        shown = re.sub(".\b", "", run("mandoc", "-Tascii", "-Owidth=999", page))
        self.assertIn(f"tonnage {VERSION}", shown.splitlines()[-1])
        # Headings are indented less than the text, and the footer not at all.
        body = re.findall(r"^ {4,}(.*)", shown.partition("SYNOPSIS")[2], flags=re.M)
        overview = run(tree() / "bin/tonnage", "--help")
        topics = [*re.findall(r"^  ([a-z]+)  ", overview, flags=re.M), "options"]
        pages = [overview, *(run(tree() / "bin/tonnage", "help", topic) for topic in topics)]
        self.assertEqual(" ".join(body).split(), " ".join(pages).replace("usage:", "").split())
        headings = re.findall(r"^([A-Z]+)$", shown, flags=re.M)
        self.assertEqual(headings, ["NAME", "SYNOPSIS", *map(str.upper, topics)])


class OwnBackend(UserTest):
    def test_the_example_builds_on_the_installed_headers_and_passes_check(self):
        source = shutil.copytree(ROOT / "examples" / "backend", self.folder / "backend")
        build = self.folder / "build"
        run("cmake", "-S", source, "-B", build, "-GNinja", f"-DCMAKE_PREFIX_PATH={tree()}")
        run("cmake", "--build", build)
        self.assertEqual(dynamic(build / "tonnage-ram.so", "NEEDED"), ["libc.so.6"])
        words = ("check", "--json", "-o", "backend=ram")
        report = json.loads(run(tree() / "bin/tonnage", *words, TONNAGE_BACKEND_PATH=build))
        self.assertEqual(report["failed"], 0)
        self.assertGreater(report["passed"], report["skipped"])
