"""tonnage inside another project, fetched from a git URL."""

import json
import re
import shlex

from products import FIRST_BUFFER, HERE, VENDORS, UserTest, files_in, repository, run

# tonnage's own names, FetchContent's, and what CMake's modules note of their searches.
MAY_BE_CACHED = re.compile(
    r"TONNAGE_|tonnage_|FETCHCONTENT_|GIT_EXECUTABLE|URL$|CMAKE_NUMBER_OF_MAKEFILES"
    r"|Vulkan_|OpenCL_|OPENCL_VERSION_|CMAKE_HAVE_LIBC_PTHREAD|FIND_PACKAGE_MESSAGE_DETAILS_"
)


class Project:
    def __init__(self, build, *flags):
        self.build = build
        query = build / ".cmake/api/v1/query"
        query.mkdir(parents=True)
        (query / "codemodel-v2").touch()
        self.configure(
            *("-S", HERE / "with_source", "-GNinja Multi-Config", f"-DSOURCE={FIRST_BUFFER}"),
            *("-DCMAKE_CONFIGURATION_TYPES=Debug", "-DCMAKE_C_FLAGS_DEBUG=-O0"),
            *("-DCMAKE_EXPORT_COMPILE_COMMANDS=ON", *flags),
        )

    def configure(self, *flags):
        run("cmake", *flags, "-B", self.build, cwd=HERE / "with_source")

    def make(self, *targets):
        run("cmake", "--build", self.build, "--target", *targets)

    def install(self, prefix):
        run("cmake", "--install", self.build, "--config", "Debug", "--prefix", prefix)
        return files_in(prefix)

    def cache(self):
        text = (self.build / "CMakeCache.txt").read_text().replace(str(self.build), "")
        entries = re.findall(r"^([^#/\n][^:]*):\w+=(.*)", text, flags=re.M)
        return {key: value for key, value in entries if not MAY_BE_CACHED.match(key)}

    def flags(self):
        commands = json.loads((self.build / "compile_commands.json").read_text())
        return next(shlex.split(c["command"]) for c in commands if c["file"] == str(FIRST_BUFFER))

    def targets(self):
        model = json.loads(next(self.build.glob(".cmake/api/v1/reply/codemodel-*")).read_text())
        return {target["name"] for target in model["configurations"][0]["targets"]}


class FetchContent(UserTest):
    def test_it_adds_the_library_and_its_plugins_and_the_rest_only_when_asked(self):
        before = Project(self.folder / "before")
        user = Project(self.folder / "after", f"-DURL={repository()}")

        with self.subTest("it leaks no cache setting, flag, target or test"):
            self.assertEqual(user.cache(), before.cache())
            flags = user.flags()
            flags.remove(f"-I{user.build}/_deps/tonnage-src/include")
            self.assertEqual(flags, before.flags())
            added = {
                "tonnage",
                *(f"tonnage-{n}" for n in ("core", "text", "plugins", "emu", *VENDORS)),
            }
            self.assertEqual(user.targets(), before.targets() | added)
            self.assertIn("Total Tests: 0", run("ctest", "-N", "-C", "Debug", cwd=user.build))
            self.assertEqual(list(user.build.rglob("CPack*")), [])

        with self.subTest("building the program alone builds the plugins, and it finds them"):
            user.make("program")
            self.assert_greets(user.build / "Debug/program")

        with self.subTest("it installs nothing"):
            self.assertEqual(user.install(self.folder / "alone"), {"bin/program"})

        with self.subTest("when asked, it installs what the program needs"):
            vendors_off = ("-DTONNAGE_CUDA=OFF", "-DTONNAGE_HIP=OFF")
            vendors_off += tuple(
                f"-DCMAKE_DISABLE_FIND_PACKAGE_{api}=ON" for api in ("OpenCL", "Vulkan")
            )
            user.configure("-DTONNAGE_INSTALL=ON", "-DTONNAGE_STATIC=ON", *vendors_off)
            user.make("all")
            prefix = self.folder / "together"
            user.install(prefix)
            self.assert_greets(prefix / "bin/program", LD_LIBRARY_PATH=prefix / "lib")

        with self.subTest("when asked, it builds static libraries"):
            shown = run(user.build / "Debug/registering", TONNAGE_BACKEND="emu")
            self.assertIn("emu: in use\n", shown)
            self.assertIn("greeting: hello, device\n", shown)
