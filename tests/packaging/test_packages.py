"""The .deb and .tar.gz packages: what each holds and needs, and the main job run from them."""

import json
import re

from products import (
    FIRST_BUFFER,
    ROOT,
    SCRATCH,
    VENDORS,
    VERSION,
    UserTest,
    dynamic,
    files_in,
    library_folder,
    packages,
    pkg_config,
    run,
    tree,
    unpack_archives,
)

TRACE = ROOT / "examples" / "gpt2-train.trace"
RUNTIME = f"libtonnage0 (= {VERSION})"
BASE = ("libtonnage0", "libtonnage-dev", "tonnage")


def deb(name):
    return next(packages().glob(f"{name}_{VERSION}_*.deb"))


def field(name, key):
    return run("dpkg-deb", "--field", deb(name), key).strip()


def trace_figures():
    """Its number of events and its peak of live bytes, by plain sums."""
    events = re.findall(r"^([af]) (\d+) (\d+)", TRACE.read_text(), flags=re.M)
    sizes, live, peak = {}, 0, 0
    for kind, name, size in events:
        live += sizes.setdefault(name, int(size)) if kind == "a" else -sizes.pop(name)
        peak = max(peak, live)
    return len(events), peak


class Packages(UserTest):
    def backends(self, prefix):
        report = json.loads(run(prefix / "bin/tonnage", "info", "--json"))
        return {backend["name"]: backend for backend in report["backends"]}

    def assert_does_the_job_with_no_vendor(self, prefix):
        report = json.loads(run(prefix / "bin/tonnage", "replay", TRACE, "--json"))
        self.assertEqual((report["events"], report["peak_live_bytes"]), trace_figures())
        self.assertEqual([n for n, b in self.backends(prefix).items() if b["path"]], ["emu"])
        flags = pkg_config("--cflags", "--libs", "tonnage", prefix=prefix)
        run("gcc", FIRST_BUFFER, *flags, "-o", self.folder / "program")
        self.assert_greets(self.folder / "program", LD_LIBRARY_PATH=library_folder(prefix))

    def unpack_debs(self, folder, *names):
        for name in names:
            run("dpkg-deb", "--extract", deb(name), self.folder / folder)
        return self.folder / folder / "usr"

    def test_the_main_archive_does_the_job_alone(self):
        prefix = unpack_archives(self.folder / "main", f"tonnage-{VERSION}-*")
        self.assert_does_the_job_with_no_vendor(prefix)

    def test_the_main_debs_do_the_job_alone(self):
        self.assert_does_the_job_with_no_vendor(self.unpack_debs("root", *BASE))

    def test_each_vendors_package_adds_its_plugin_and_no_more(self):
        for vendor in VENDORS:
            name = f"tonnage-{vendor}"
            files = {f"lib/tonnage/{name}.so", f"share/doc/{name}/copyright"}
            if vendor == "opencl":
                files.add("lib/tonnage/opencl-layer.so")
            self.assertEqual(files_in(self.unpack_debs(vendor, name)), files)
            self.assertEqual(files_in(unpack_archives(self.folder / name, f"{name}-*")), files)

    def test_the_vendors_plugins_load_and_cuda_holds_its_runtime(self):
        backends = self.backends(tree())
        for vendor in VENDORS:
            self.assertTrue(backends[vendor]["path"].startswith(str(tree())))
            self.assertNotIn("does not load", backends[vendor]["reason"])
        self.assertNotIn("cudart", " ".join(dynamic(backends["cuda"]["path"], "NEEDED")))

    def test_the_debs_hold_each_installed_file_once_as_the_archives_do(self):
        names = [file.name.split("_")[0] for file in packages().glob("*.deb")]
        files = sorted(f for name in names for f in files_in(self.unpack_debs(name, name)))
        copyrights = {f"share/doc/{name}/copyright" for name in names}
        self.assertEqual(files, sorted(files_in(SCRATCH / "installed") | copyrights))
        self.assertEqual(files, sorted(files_in(tree())))

    def test_each_deb_depends_on_what_it_links_and_on_no_other_vendor(self):
        expected = {
            "libtonnage0": {"libc6", "libgcc-s1"},
            "libtonnage-dev": set(),
            "tonnage": {"libc6", "libjansson4"},
            "tonnage-cuda": {"libc6", "libgcc-s1"},
            "tonnage-hip": {"libc6", "libgcc-s1", "libamdhip64"},
            "tonnage-opencl": {"libc6", "libgcc-s1", "ocl-icd-libopencl1"},
            "tonnage-vulkan": {"libc6", "libgcc-s1", "libvulkan1"},
        }
        self.assertEqual(len(list(packages().glob("*.deb"))), len(expected))
        for name, wanted in expected.items():
            with self.subTest(name):
                depends = field(name, "Depends").split(", ")
                self.assertEqual(RUNTIME in depends, name != "libtonnage0")
                others = {re.sub(r"-\d+$", "", d.split()[0]) for d in depends if d != RUNTIME}
                self.assertEqual(others, wanted)
                compiler = "clang (>= 1:14)" if name == "libtonnage0" else ""
                self.assertEqual(field(name, "Recommends"), compiler)
                self.assertRegex(field(name, "Maintainer"), "^.+ <.+@.+>$")

    def test_the_librarys_deb_runs_ldconfig_and_tells_other_packages_what_to_depend_on(self):
        control = ("dpkg-deb", "--info", deb("libtonnage0"))
        self.assertEqual(run(*control, "triggers"), "activate-noawait ldconfig\n")
        self.assertEqual(run(*control, "shlibs"), f"libtonnage 0 libtonnage0 (>= {VERSION})\n")

    def test_a_cuda_plugin_on_the_shared_runtime_is_not_packaged(self):
        run("cmake", "-S", ROOT, "-B", self.folder, "-GNinja", "-DTONNAGE_CUDA=ON")
        self.assertIn("TONNAGE_CUDA_STATIC=ON", run("cpack", cwd=self.folder, fails=True))
