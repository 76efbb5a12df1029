"""tonnage top, beside programs that hold shares."""

import os
import subprocess

from command import MIB, CommandTest, environment

NO_ARENAS = {
    "state": "awake",
    "awake_arenas": 0,
    "offered_arenas": 0,
    "paused_arenas": 0,
    "offered_bytes": 0,
    "paused_bytes": 0,
}


class Top(CommandTest):
    def setUp(self):
        super().setUp()
        self.where = ("-o", f"budget.shared_folder={self.folder}")

    def hold(self, budget, size, devices=1, program="train", arena=()):
        options = (
            f"backend=emu; emu.devices={devices}x1GiB; {self.where[1]};"
            f"budget.shared={budget}; budget.shared_limit=64MiB"
        )
        holder = subprocess.Popen(
            [program, options, size, *arena],
            executable=os.environ["TEST_HOLDER"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=environment(),
        )
        self.addCleanup(holder.communicate)
        self.assertEqual(holder.stdout.readline(), b"ready\n")
        return holder

    def budgets(self, *words):
        return self.report("top", *self.where, *words)["budgets"]

    def test_with_no_budget_it_says_so_and_makes_nothing(self):
        self.assertEqual(self.budgets("-o", "budget.shared=team"), [])
        self.assertIn("No shared budget is in use", self.tonnage("top", *self.where).stdout)
        self.assertEqual(list(self.folder.iterdir()), [])

    def test_it_shows_each_device_with_its_largest_holder_first(self):
        small = self.hold("team", "8MiB", devices=2)
        large = self.hold("team", "32MiB", program="serve")
        self.hold("other", "2MiB")
        budgets = self.budgets()
        self.assertEqual(
            [(each["name"], each["device"], each["held_bytes"]) for each in budgets],
            [("other", "emu:0", 2 * MIB), ("team", "emu:0", 40 * MIB), ("team", "emu:1", 8 * MIB)],
        )
        self.assertEqual(budgets[1]["limit_bytes"], 64 * MIB)
        self.assertEqual(
            budgets[1]["holders"],
            [
                {"process_id": large.pid, "program": "serve", "held_bytes": 32 * MIB, **NO_ARENAS},
                {"process_id": small.pid, "program": "train", "held_bytes": 8 * MIB, **NO_ARENAS},
            ],
        )
        self.assertEqual(self.budgets("-o", "budget.shared=other"), budgets[:1])
        table = self.tonnage("top", *self.where).stdout
        self.assertIn("team on emu:0 (Emulated GPU 0): 40 MiB of 64 MiB\n", table)
        self.assertRegex(table, rf"{large.pid} +32 MiB +serve\n")

    def test_it_shows_who_is_awake_who_has_offered_and_who_sleeps(self):
        asleep = self.hold("team", "32MiB", program="first", arena=["offered"])
        offered = self.hold("team", "16MiB", program="second", arena=["offered"])
        awake = self.hold("team", "24MiB", program="third", arena=["awake"])
        keys = ("held_bytes", *NO_ARENAS)
        self.assertEqual(
            [tuple(holder[key] for key in keys) for holder in self.budgets()[0]["holders"]],
            [
                (24 * MIB, "awake", 1, 0, 0, 0, 0),
                (16 * MIB, "offered", 0, 1, 0, 16 * MIB, 0),
                (0, "asleep", 0, 0, 1, 0, 32 * MIB),
            ],
        )
        table = self.tonnage("top", *self.where).stdout
        self.assertRegex(table, r"process +holds +offered +paused +state +program\n")
        self.assertRegex(table, rf"{awake.pid} +24 MiB +0 bytes +0 bytes +awake +third\n")
        self.assertRegex(table, rf"{offered.pid} +16 MiB +16 MiB +0 bytes +offered +second\n")
        self.assertRegex(table, rf"{asleep.pid} +0 bytes +0 bytes +32 MiB +asleep +first\n")

    def test_the_dead_are_left_out(self):
        holders = [self.hold("team", "8MiB"), self.hold("team", "16MiB")]
        for holder, left in zip(holders, ([16 * MIB], [])):
            holder.kill()
            holder.wait()
            self.assertEqual([each["held_bytes"] for each in self.budgets()], left)

    def test_a_budget_whose_ledger_was_removed_is_still_shown_once(self):
        self.hold("team", "8MiB")
        (self.folder / f"tonnage-{os.geteuid()}-team.ledger").unlink()
        self.hold("team", "16MiB")
        self.assertEqual([each["held_bytes"] for each in self.budgets()], [24 * MIB])

    def test_a_programs_name_stays_text(self):
        self.hold("team", "2MiB", program='\x1b[2J"\udcff')
        self.assertEqual(self.budgets()[0]["holders"][0]["program"], '\x1b[2J"\ufffd')
        self.assertIn('\\x1B[2J"', self.tonnage("top", *self.where).stdout)

    def test_a_damaged_ledger_and_bad_usage_exit_2(self):
        path = self.write("no ledger", f"tonnage-{os.geteuid()}-team.ledger")
        path.chmod(0o600)
        self.assert_refused(["top", *self.where], "is damaged", str(path))
        self.assert_refused(["top", "-o", "budget.shared=../x"], "a name may not")
        self.assert_refused(["top", "--device", "0"], "not a flag of top")

    def test_check_takes_no_share(self):
        self.hold("team", "64MiB")
        options = ("-o", "backend=emu; budget.shared=team; budget.shared_limit=64MiB", *self.where)
        report = self.report("check", *options, "--cases", "transfers/copy_moves_*")
        self.assertGreater(report["passed"], 0)
