"""The command line, and what holds for all output."""

import json
import subprocess

from command import COMMAND, CommandTest, environment


class Usage(CommandTest):
    def test_no_subcommand_replaces_the_recording_that_the_environment_names(self):
        text = "version 1\nrecorded 0.1.0\na 1 5 0\nend\n"
        trace = self.write(text)
        model = self.write("name,bytes\nx,5\n", "model.csv")
        for words in (["plan", model], ["info", "--measure"], ["info"], ["replay", trace]):
            self.tonnage(*words, TONNAGE_OPTIONS=f"backend=emu;emu.devices=2x64M;record={trace}")
            self.assertEqual(trace.read_text(), text, words)

    def test_help_lists_every_option(self):
        text = self.tonnage("help", "options").stdout
        for option in self.report("info")["options"]:
            self.assertIn(f"\n  {option['key']}: ", text)

    def test_the_overview_is_short_and_each_subcommand_has_its_own_help(self):
        overview = self.tonnage("--help").stdout
        self.assertLess(overview.count("\n"), 25)
        self.assertEqual({self.tonnage(word).stdout for word in ("-h", "help")}, {overview})
        own_flags = {"info": "--measure", "check": "--cases", "plan": "--spill", "top": "--json"}
        own_flags.update(replay="--passes", report="--output", sweep="--range", run="-o")
        for name, own in own_flags.items():
            with self.subTest(name):
                text = self.tonnage(name, "--help").stdout
                self.assertIn(f"\n  {name} ", overview)
                self.assertEqual(self.tonnage("help", name).stdout, text)
                self.assertIn(f"\nExamples:\n    tonnage {name}", text)
                shown = {flag for flag in own_flags.values() if f"\n  {flag} " in text}
                self.assertEqual(shown, {own, "-o"} | (set() if name == "run" else {"--json"}))

    def test_common_flags_may_come_before_the_subcommand(self):
        report = json.loads(self.tonnage("-o", "backend=emu", "--json", "info").stdout)
        self.assertEqual(report["devices"][0]["selector"], "emu:0")

    def test_version_is_the_librarys(self):
        version = self.report("info")["version"]
        self.assertEqual(self.tonnage("--version").stdout, f"tonnage {version}\n")

    def test_bad_usage_exits_2_and_names_the_mistake(self):
        cases = {
            "": "name a subcommand",
            "inf": '"inf" is not a subcommand',
            "info more": '"more" is one argument too many',
            "info --colour": '"--colour" is not a flag',
            "info -xy": '"-xy" is not a flag',
            "help inf": '"inf" is not a subcommand',
            "info --fit": '"--fit" is not a flag of info; see tonnage info --help',
            "check --passes 2": '"--passes" is not a flag of check',
            "top --timeout 5": '"--timeout" is not a flag of top',
            "sweep --": "needs a command",
            "sweep --most 0 true": "--most takes",
            "sweep --range 0 true": "--range takes",
            "sweep --range 5-2 true": "--range takes",
            "sweep --range -3 true": "--range takes",
            "sweep --range 1,2 true": "--range takes",
            "sweep ./absent": "cannot run ./absent: No such file",
            "info --device 0": "is not a flag of info",
            "check --device=": "--device needs a value",
            "check --timeout 0": "--timeout takes",
            "info -o": "-o needs a value",
            "info -o emu": "key=value",
            "info -o budgte=1G": "did you mean budget?",
            "info -o budget.shared=x": "budget.shared_limit",
            "replay a --output b": "is not a flag of replay",
            "report -o a.html": "needs a trace",
            "report a": "needs -o FILE.html",
            "report a -o b -o c": "both name the page",
            "report a -o budget=1G.html": "could be an option or the page",
            "report a -o - --json": "cannot share",
            "report a -o --json": "needs a file",
            "replay": "needs a trace",
            "replay a b": '"b" is one argument too many',
            "replay a --passes 0": "--passes takes",
            "replay a --passes 2x": "--passes takes",
            "replay a --passes 4294967297": "--passes takes",
        }
        for line, phrase in cases.items():
            with self.subTest(line):
                self.assert_refused(line.split(), phrase)

    def test_a_file_may_be_named_like_a_flag_after_two_dashes(self):
        self.write("a 1 1 0\n", "--fit")
        self.assertIn("--fit", self.tonnage("replay", "--", "--fit").stdout)

    def test_a_failed_write_is_an_error(self):
        for words in (["info"], ["info", "--json"], ["--help"]):
            with self.subTest(words), open("/dev/full", "wb") as full:
                done = subprocess.run(
                    [COMMAND, *words],
                    stdout=full,
                    stderr=subprocess.PIPE,
                    env=environment(),
                    check=False,
                )
                self.assertEqual(done.returncode, 2)
                self.assertIn(b"cannot write", done.stderr)

    def test_no_file_takes_the_place_of_a_closed_standard_stream(self):
        trace = self.write("version 1\nrecorded 0.1.0\ndevice 0 4096 none 0\na 1 5 0\nend\n")
        closing = ("sh", "-c", '"$@" <&- >&-', "sh", COMMAND)
        for words in (["replay", trace], ["report", trace, "--json"], ["sweep", "true"]):
            with self.subTest(words):
                said = self.execute(*closing, *words, code=2).stderr
                self.assertIn("cannot write to standard output", said)
        said = self.execute(*closing, "replay", "-", code=2).stderr
        self.assertIn("standard input:1: cannot read", said)
        listing = f"readlink /proc/$PPID/fd/0 /proc/$PPID/fd/1 > {self.folder}/held"
        self.execute(*closing, "sweep", "--", "sh", "-c", listing, code=2)
        self.assertEqual((self.folder / "held").read_text().split(), ["/dev/null"] * 2)

    def test_odd_bytes_in_a_name_break_neither_json_nor_the_terminal(self):
        name = 'é\x1b[2J\n"\udcff\u009b\udced\udca0\udc80.trace'
        shown = 'é\\x1B[2J\\x0A"'
        self.assert_refused(["replay", name], shown + "\\xFF\\xC2\\x9B\\xED\\xA0\\x80")
        self.write("a 1 1 0\n", name)
        self.assertIn(shown, self.tonnage("replay", name).stdout)
        self.assertEqual(
            self.report("replay", name)["trace"],
            'é\x1b[2J\n"\ufffd\u009b\ufffd\ufffd\ufffd.trace',
        )
