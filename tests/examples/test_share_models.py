"""Three model processes on a device that holds two."""

import os
import subprocess
import tempfile
import unittest
from pathlib import Path

PROGRAM = Path(os.environ["TEST_BUILD"]) / "bin" / "share_models"
REQUESTS = (0, 1, 2, 1, 0, 0, 2, 1)


def expected_lines() -> list[str]:
    """A model that is asleep takes the place of the one that has been idle longest."""
    on_device = [1, 2]
    lines = []
    for model in REQUESTS:
        was = "on the device" if model in on_device else "asleep"
        lines.append(f"model {model} was {was}: 4194304 of 4194304 weights are right")
        on_device = [each for each in on_device if each != model][-1:] + [model]
    return lines


class ShareModels(unittest.TestCase):
    def test_the_longest_idle_sleeps_and_every_weight_survives(self) -> None:
        # With no backend named it finds PoCL, whose memory is unified, and emulates instead.
        for option in ("backend=emu; pool.remap=off", "fallback=emu"):
            with self.subTest(option), tempfile.TemporaryDirectory() as folder:
                options = f"{option}; budget.shared_folder={folder}"
                ran = subprocess.run(
                    [PROGRAM],
                    env={**os.environ, "TONNAGE_OPTIONS": options},
                    capture_output=True,
                    text=True,
                    check=False,
                )
                self.assertEqual((ran.returncode, ran.stderr), (0, ""))
                self.assertEqual(ran.stdout.splitlines(), expected_lines())
                self.assertEqual(os.listdir(folder), [])
