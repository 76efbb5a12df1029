"""What the tests share: a repository of the working tree, and the packages built from it once.

All of it lies outside the checkout, and the packages' source and build folders are gone before any
test uses them.
"""

import atexit
import os
import re
import shlex
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
HERE = Path(__file__).resolve().parent
FIRST_BUFFER = ROOT / "examples" / "first_buffer.c"
VERSION = re.search(r'TONN_VERSION "(.*)"', (ROOT / "include/tonnage/types.h").read_text())[1]
VENDORS = ("cuda", "hip", "opencl", "vulkan")

SCRATCH = Path(tempfile.mkdtemp(prefix="tonnage-packaging-")).resolve()
atexit.register(shutil.rmtree, SCRATCH)
BUILT_IN = SCRATCH / "source"


def vulkan_driver(manifest):
    """The variables that make it the only one, for old loaders and new."""
    return {"VK_ICD_FILENAMES": manifest, "VK_DRIVER_FILES": manifest}


def run(*words, fails=False, cwd=SCRATCH, **variables):
    """Gives a program's output, or with `fails` its errors. It sees no GPU and no user's option."""
    kept = {k: v for k, v in os.environ.items() if not k.startswith(("TONNAGE_", "GIT_"))}
    hidden = {"CUDA_VISIBLE_DEVICES": "-1", "HIP_VISIBLE_DEVICES": "-1", "OCL_ICD_VENDORS": SCRATCH}
    hidden.update(vulkan_driver(SCRATCH / "no-driver.json"))
    done = subprocess.run(
        words,
        cwd=cwd,
        env={**kept, **hidden, "LC_ALL": "C", **variables},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=900,
    )
    if done.returncode < 0 or bool(done.returncode) != fails:
        command = shlex.join(map(str, words))
        raise AssertionError(f"{command} gave {done.returncode}:\n{done.stdout}{done.stderr}")
    return done.stderr if fails else done.stdout


def once(make):
    """As functools.cache, but a failure fails one test, and skips the others that need this."""
    outcomes = []

    def made():
        if not outcomes:
            outcomes.append(None)
            outcomes[0] = make()
        if outcomes[0] is None:
            raise unittest.SkipTest(f"{make.__name__}() failed in an earlier test")
        return outcomes[0]

    return made


@once
def repository():
    """Its URL. It has the changes that are not yet committed, too."""
    folder = SCRATCH / "repository"
    run("git", "init", "--quiet", "--initial-branch=main", folder)
    git = ("git", f"--git-dir={folder}/.git", f"--work-tree={ROOT}")
    run(*git, "add", "--all", cwd=ROOT)
    settings = ("-c", "user.name=test", "-c", "user.email=", "-c", "commit.gpgsign=false")
    run(*git, *settings, "commit", "--quiet", "--no-verify", "--message=The working tree")
    return folder.as_uri()


@once
def packages():
    """The folder of packages. Beside it, `installed` is what `cmake --install` gave."""
    run("git", "clone", "--quiet", repository(), BUILT_IN)
    required = ("-DTONNAGE_CUDA=ON", "-DTONNAGE_HIP=ON", "-DTONNAGE_WERROR=ON")
    quickest = ("-GNinja", "-DCMAKE_BUILD_TYPE=None")
    run("cmake", "--preset", "package", *required, *quickest, cwd=BUILT_IN)
    run("cmake", "--build", "--preset", "package", cwd=BUILT_IN)
    run("cmake", "--install", BUILT_IN / "build-package", "--prefix", SCRATCH / "installed")
    folder = (BUILT_IN / "build-package" / "packages").rename(SCRATCH / "packages")
    shutil.rmtree(BUILT_IN)
    return folder


def unpack_archives(folder, pattern="*"):
    """Gives the one folder that the archives make."""
    folder.mkdir()
    for archive in packages().glob(f"{pattern}.tar.gz"):
        run("tar", "-xf", archive, "-C", folder)
    (top,) = folder.iterdir()
    return top


@once
def tree():
    """Every archive, unpacked and then moved."""
    return unpack_archives(SCRATCH / "unpacked").rename(SCRATCH / "moved tree")


def pkg_config(*words, prefix=None):
    folder = next((prefix or tree()).rglob("tonnage.pc")).parent
    return shlex.split(run("pkg-config", *words, PKG_CONFIG_PATH=folder))


def library_folder(prefix=None):
    return next((prefix or tree()).rglob("libtonnage.so.*")).parent


def files_in(folder):
    return {str(p.relative_to(folder)) for p in folder.rglob("*") if not p.is_dir()}


def dynamic(file, tag):
    """An ELF file's dynamic entries with that tag, such as NEEDED."""
    return re.findall(rf"\({tag}\).*\[(.*)\]", run("readelf", "--dynamic", file))


def exported(file):
    """The global symbols that a shared library or an archive defines."""
    which = "--extern-only" if file.suffix == ".a" else "--dynamic"
    lines = run("nm", "--defined-only", which, file).splitlines()
    names = {words[2] for words in map(str.split, lines) if len(words) == 3 and words[1] != "A"}
    # The compiler's own weak symbol, in any code that has cleanups to run on an exception.
    return names - {"DW.ref.__gcc_personality_v0"}


class UserTest(unittest.TestCase):
    def setUp(self):
        self.folder = Path(tempfile.mkdtemp(dir=SCRATCH))

    def assert_greets(self, program, **variables):
        """`program` is first_buffer.c, which allocates, writes and reads."""
        self.assertEqual(run(program, TONNAGE_BACKEND="emu", **variables), "hello, device\n")
        refusal = run(program, fails=True, TONNAGE_OPTIONS="backend=emu;budget=0", **variables)
        self.assertIn("budget", refusal)
