"""The MPI example, checked against the same sums in NumPy."""

import os
import re

import numpy as np

from command import CommandTest

# Open MPI 4 and 5 need leave to run as root and on fewer cores than ranks, and are kept to this
# machine's memory and loopback. MPICH ignores these.
LAUNCHER = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
    "OMPI_MCA_mpi_yield_when_idle": "1",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_btl_vader_single_copy_mechanism": "none",
    "OMPI_MCA_oob_tcp_if_include": "lo",
}


def total_heat():
    y, x = np.mgrid[:1024, :1024]
    plate = (1 + (x * x + 7 * y) % 100).astype("float32")
    for _ in range(10):
        sides, ends = plate[1:-1, :-2] + plate[1:-1, 2:], plate[:-2, 1:-1] + plate[2:, 1:-1]
        plate[1:-1, 1:-1] = 0.25 * (sides + ends)
    return plate.sum(dtype="float64")


class Mpi(CommandTest):
    def launch(self, ranks, options="", code=0):
        options = f"backend=emu; emu.hostile=on; budget.shared_folder={self.folder}; {options}"
        program = os.environ["TEST_PROGRAM"]
        return self.execute(
            os.environ["TEST_MPIRUN"], "-n", ranks, program, options, code=code, **LAUNCHER
        )

    def test_four_ranks_split_by_capacity_and_reach_the_result_of_one_process(self):
        done = self.launch(4, "log=stderr")
        self.assertNotIn("tonnage: ", done.stderr)
        output = done.stdout
        self.assertEqual(
            sorted(re.findall(r"rank (\d): (\d+) rows on emu:(\d)", output)),
            [("0", "341", "0"), ("1", "170", "1"), ("2", "341", "0"), ("3", "170", "1")],
        )
        self.assertIn(f"on 4 ranks: total heat {total_heat():.3f}; 0 cells differ", output)
        self.assertEqual(list(self.folder.iterdir()), [])

    def test_ranks_that_each_fit_the_limit_are_refused_together(self):
        done = self.launch(2, "emu.devices=12MiB", code=1)
        self.assertIn('of the shared budget "mpi_stencil" of 6 MiB, process', done.stderr)
