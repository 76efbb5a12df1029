"""A program and a plugin that were built when the structs were shorter, on today's library."""

import json
import re
import shutil

from products import HERE, ROOT, UserTest, library_folder, pkg_config, run, tree

SIZED_STRUCT = re.compile(r"(struct (\w+) {)(\s+\w+ struct_size;.*?)(\n})", flags=re.S)


class OlderStructs(UserTest):
    def older_headers(self, source):
        """Ends each struct that has a size at the last member that `source` uses, if it uses any.
        Gives the flag for these headers, and the names of the structs that got shorter."""
        used = set(re.findall(r"(?:\.|->)(\w+)", source.read_text())) - {"struct_size"}
        shortened = set()

        def shorten(struct):
            members = struct[3].split(";")[:-1]
            names = [re.search(r"\(\*(\w+)|(\w+)(?:\[.*\])?$", m) for m in members]
            kept = [i + 1 for i, name in enumerate(names) if used & set(name.groups())]
            if not kept or kept[-1] == len(members):
                return struct[0]
            shortened.add(struct[2])
            return struct[1] + ";".join(members[: kept[-1]]) + ";" + struct[4]

        include = shutil.copytree(tree() / "include", self.folder / source.stem)
        for header in include.glob("tonnage/*.h"):
            code = re.sub(r"/\*.*?\*/", "", header.read_text(), flags=re.S)
            header.write_text(SIZED_STRUCT.sub(shorten, code))
        return f"-I{include}", shortened

    def test_an_older_program_runs_on_todays_plugin_and_on_an_older_one_that_passes_check(self):
        source, program = HERE / "older_program.c", self.folder / "program"
        include, shortened = self.older_headers(source)
        passed = set(re.findall(r"SIZED\((tonn_\w+)", source.read_text()))
        self.assertLessEqual(passed, shortened)
        run("gcc", include, source, *pkg_config("--libs", "tonnage"), "-o", program)

        example = ROOT / "examples" / "backend"
        include, shortened = self.older_headers(example / "ram.c")
        self.assertLessEqual({"tonn_backend", "tonn_driver_device_info"}, shortened)
        plugin = ("-shared", "-fPIC", HERE / "older_plugin.c", "-o", self.folder / "tonnage-ram.so")
        run("gcc", include, f"-I{example}", *plugin)

        paths = {"LD_LIBRARY_PATH": library_folder(), "TONNAGE_BACKEND_PATH": self.folder}
        for name in ("emu", "ram"):
            shown = run(program, f"backend={name}", **paths)
            self.assertEqual(shown, f"greeting on {name}: hello, device, 14 bytes\n")
        words = ("check", "--json", "-o", "backend=ram")
        report = json.loads(run(tree() / "bin/tonnage", *words, **paths))
        self.assertGreater(report["passed"], report["skipped"])
