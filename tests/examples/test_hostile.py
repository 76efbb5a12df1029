"""The examples under the race checker and the hostile modes."""

import os
import subprocess
import unittest
from pathlib import Path

BIN = Path(os.environ["TEST_BUILD"]) / "bin"
SOURCE = Path(__file__).parents[2] / "examples" / "missing_wait.c"


def run(options, program, *arguments):
    environment = {**os.environ, "TONNAGE_OPTIONS": options}
    command = [BIN / program, *arguments]
    return subprocess.run(command, env=environment, capture_output=True, text=True, check=False)


def site_of(call):
    lines = SOURCE.read_text().splitlines()
    return f"main (missing_wait.c:{next(n for n, x in enumerate(lines, 1) if call in x)})"


class MissingWait(unittest.TestCase):
    def test_every_run_names_both_sides_and_the_wait(self):
        expected = (
            'TONN_RACE: race on bytes 0 to 4095 of buffer "samples" (4 KiB): '
            f'tonn_submit "double" at {site_of("tonn_submit(")} writes them on stream 2, '
            f"with no order after tonn_write_async at {site_of('tonn_write_async(')}, "
            "which writes them on stream 1; between the two, call "
            "tonn_stream_wait(stream 2, stream 1); "
            f"stream 2 was made on device 0 at {site_of('&compute)')}; "
            f"stream 1 was made on device 0 at {site_of('&upload)')}\n"
        )
        for seed in range(10):
            result = run(f"emu.hostile={seed % 2};emu.seed={seed}", "missing_wait")
            self.assertEqual((result.returncode, result.stderr), (1, expected))

    def test_the_bug_is_real(self):
        options = "emu.check=off;emu.hostile=delay;emu.seed="
        outputs = [run(f"{options}{seed}", "missing_wait").stdout for seed in range(8)]
        self.assertIn("1023 of 1024 values are wrong.\n", outputs)

    def test_the_one_line_mends_it(self):
        for seed in range(4):
            result = run(f"emu.hostile=on;emu.seed={seed};log=stderr", "added_wait")
            self.assertEqual(
                (result.returncode, result.stdout, result.stderr),
                (0, "0 of 1024 values are wrong.\n", ""),
            )


class Hostile(unittest.TestCase):
    def test_the_other_examples_are_clean(self):
        for command in (
            ["first_buffer"],
            ["saxpy"],
            ["spill_cache"],
            ["stencil", "backend=emu;emu.devices=3x1GiB"],
            ["stencil", "backend=emu,opencl"],
        ):
            with self.subTest(command):
                # Left to itself, an example would take a real device, where nothing is hostile.
                backend = "" if command[1:] else "backend=emu;"
                result = run(f"{backend}emu.hostile=on;emu.seed=7;log=stderr", *command)
                self.assertEqual(result.returncode, 0, result.stderr)
                self.assertNotIn("tonnage: ", result.stderr)
