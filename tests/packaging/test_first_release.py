"""The first release's examples, built with its headers and run unchanged on today's library."""

import json
import shlex
import struct
import subprocess
import sys
import unittest

from products import ROOT, SCRATCH, UserTest, library_folder, run, tree

RELEASE = "66120f27b37c1c1cf5967b933141898c9a57f67a"
OLD = SCRATCH / "first-release"
EXAMPLES = OLD / "examples"
# These keep Open MPI to this machine's memory and loopback.
LOCAL_MPI = {
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_btl_vader_single_copy_mechanism": "none",
    "OMPI_MCA_oob_tcp_if_include": "lo",
}


def git_output(*words):
    return subprocess.run(["git", *words], cwd=ROOT, capture_output=True, text=True).stdout.strip()


def setUpModule():
    """Only a tree with no full history may skip. In a full clone, a missing commit is an error."""
    if git_output("rev-parse", "--show-toplevel") != str(ROOT):
        raise unittest.SkipTest(f"this is no git checkout, so it lacks commit {RELEASE:.7}")
    is_shallow = git_output("rev-parse", "--is-shallow-repository") == "true"
    if is_shallow and git_output("cat-file", "-t", RELEASE) != "commit":
        raise unittest.SkipTest(f"this shallow clone lacks commit {RELEASE:.7}")
    OLD.mkdir()
    folders = ("include", "examples", "tools/models", "core")  # load_model needs the last two
    run("git", "archive", f"--output={OLD}.tar", RELEASE, *folders, cwd=ROOT)
    run("tar", "-xf", f"{OLD}.tar", "-C", OLD)


class Examples(UserTest):
    def build(self, name, *words, compiler="gcc"):
        flags = ("-std=c11", "-D_GNU_SOURCE", "-g", f"-I{OLD}/include", "-Wl,--no-undefined")
        linking = (f"-L{library_folder()}", "-ltonnage", "-ldl", "-o", self.folder / name)
        run(compiler, *flags, *words, *linking, cwd=EXAMPLES)
        return self.folder / name

    def build_module(self, name, *words):
        return self.build(name, "-shared", "-fPIC", *words)

    def start(self, *words, **variables):
        """With PoCL, and with the modules that the test has built."""
        paths = f"{library_folder()}:{self.folder}"
        drivers = {"OCL_ICD_VENDORS": "pocl.icd", "HOME": self.folder}
        return run(*words, LD_LIBRARY_PATH=paths, **drivers, **variables)

    def test_first_buffer(self):
        program = self.build("first_buffer", "first_buffer.c")
        self.assertEqual(self.start(program), "hello, device\n")
        self.assertEqual(self.start(program, TONNAGE_BACKEND="emu"), "hello, device\n")

    def test_spill_cache(self):
        shown = self.start(self.build("spill_cache", "spill_cache.c"), TONNAGE_BACKEND="emu")
        self.assertIn("with 0 wrong words", shown)

    def test_missing_wait_is_still_caught(self):
        report = self.start(self.build("missing_wait", "missing_wait.c"), fails=True)
        self.assertIn("TONN_RACE", report)

    def test_opencl_port(self):
        shown = self.start(self.build("opencl_port", "opencl_port.c", "-lOpenCL"))
        self.assertRegex(shown, r"The sum is [1-9]\d*\.")

    def test_matmul(self):
        shown = self.start(self.build("matmul", "matmul.c", "-lclblast", "-lOpenCL"))
        self.assertIn(": 0 cells are wrong", shown)

    def test_stencil(self):
        self.build_module("stencil-emu.so", "stencil/kernel_cpu.c")
        self.build_module("stencil-opencl.so", "stencil/kernel_opencl.c", "-lOpenCL")
        shown = self.start(self.build("stencil", "stencil/main.c"), "backend=emu,opencl")
        self.assertNotIn("left out", shown)
        self.assertRegex(shown, r"on [2-9] devices: .*; 0 cells differ")

    def test_mpi_stencil(self):
        self.build_module("stencil-emu.so", "stencil/kernel_cpu.c")
        program = self.build("mpi_stencil", "mpi/main.c", compiler="mpicc")
        mpirun = ("mpirun", "--allow-run-as-root", "--oversubscribe", "-n", "2")
        options = f"backend=emu; budget.shared_folder={self.folder}"
        shown = self.start(*mpirun, program, options, **LOCAL_MPI)
        self.assertRegex(shown, r"on 2 ranks: .*; 0 cells differ")

    def test_load_model(self):
        readers = [*OLD.glob("tools/models/*.c"), OLD / "core/config/text_load.c"]
        jansson = shlex.split(run("pkg-config", "--cflags", "--libs", "jansson"))
        folders = (f"-I{OLD}/tools", f"-I{OLD}/core")
        program = self.build("load_model", "load_model.c", *folders, *readers, *jansson)
        header = json.dumps({"h.0.weight": {"dtype": "U8", "shape": [8], "data_offsets": [0, 8]}})
        model = self.folder / "model.safetensors"
        model.write_bytes(struct.pack("<Q", len(header)) + header.encode() + b"weights!")
        self.assertIn("were read back intact", self.start(program, model, "backend=emu"))

    def test_pytorch_allocator_loads(self):
        """Its calls need a card, so this only checks that every symbol binds."""
        library = self.build_module("libtonnage-pytorch.so", "pytorch_allocator.c")
        script = "import ctypes, os, sys; ctypes.CDLL(sys.argv[1], os.RTLD_NOW).tonnage_torch_alloc"
        self.start(sys.executable, "-c", script, library)

    def test_outside_backend_is_refused_with_the_upgrade_step(self):
        self.build_module("tonnage-ram.so", "backend/ram.c")
        words = (tree() / "bin/tonnage", "check", "-o", "backend=ram")
        refusal = self.start(*words, fails=True, TONNAGE_BACKEND_PATH=self.folder)
        self.assertIn("ABI 1", refusal)
        self.assertIn("docs/backends.md#upgrading-from-abi-1", refusal)
