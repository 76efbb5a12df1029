"""Arguments, standard streams, signals and the exit status pass through."""

import fcntl
import os
import select
import signal
import struct
import subprocess
import sys

from command import COMMAND, CommandTest, environment

# Prints the number of each signal that comes, and ends with SIGRTMAX. Real-time signals queue, so
# one that is sent twice shows twice.
LISTENER = """
import os, signal
wanted = {signal.SIGINT, signal.SIGTERM, signal.SIGRTMIN, signal.SIGRTMAX}
signal.pthread_sigmask(signal.SIG_BLOCK, wanted)
print(os.getpid(), flush=True)
while (number := signal.sigwait(wanted)) != signal.SIGRTMAX:
    print(int(number), flush=True)
"""


class Process(CommandTest):
    def listen(self, prepare=lambda: None, wrapper=()):
        """The command's own process, in a new group, once the listener is ready."""
        process = subprocess.Popen(
            [*wrapper, COMMAND, "run", "--", sys.executable, "-c", LISTENER],
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=environment(TMPDIR=str(self.folder)),
            preexec_fn=lambda: (os.setpgrp(), prepare()),
        )
        self.addCleanup(process.communicate, timeout=60)
        self.addCleanup(process.kill)
        process.stdout.readline()
        self.assert_passes(process, signal.SIGTERM)
        return process

    def assert_passes(self, process, number):
        os.kill(process.pid, number)
        self.assertEqual(int(process.stdout.readline()), number)

    def test_arguments_streams_and_the_status_are_the_commands_own(self):
        words = ("-o", "", "two words", "--help", "--json", "--", "$x")
        script = 'printf "[%s]" "$@"; cat; echo oops >&2; exit 7'
        how = {"code": 7, "stdin": "input", "TMPDIR": str(self.folder)}
        done = self.tonnage("run", "--", "sh", "-c", script, "sh", *words, **how)
        self.assertEqual(done.stdout, "".join(f"[{word}]" for word in words) + "input")
        self.assertRegex(done.stderr, "^oops\ntonnage: the layer saw no OpenCL call[^\n]*\n$")
        self.assertEqual(list(self.folder.iterdir()), [])

    def test_the_command_inherits_the_same_descriptors_and_signal_settings(self):
        ignoring = "import os, signal, sys; signal.signal(signal.SIGCHLD, signal.SIG_IGN);"
        start = (
            sys.executable,
            "-c",
            ignoring + "os.close(0); os.execvp(sys.argv[1], sys.argv[1:])",
        )
        for show in (("grep", "^Sig[BI]", "/proc/self/status"), ("ls", "/proc/self/fd")):
            plain = self.execute(*start, *show).stdout
            self.assertEqual(self.execute(*start, COMMAND, "run", *show).stdout, plain)

    def test_death_by_a_signal_is_passed_on_as_that(self):
        for number in (signal.SIGSEGV, signal.SIGTERM, signal.SIGKILL):
            self.tonnage("run", "sh", "-c", f"ulimit -c 0; kill -{int(number)} $$", code=-number)

    def test_a_command_that_cannot_start_gives_a_shells_status(self):
        self.assertIn("cannot run absent", self.tonnage("run", "absent", code=127).stderr)
        self.tonnage("run", self.write("text"), code=126)

    def test_a_signal_arrives_once_whether_sent_to_the_process_or_its_group(self):
        for prepare in (lambda: None, lambda: os.close(0), lambda: (os.close(0), os.close(2))):
            process = self.listen(prepare)
            self.assert_passes(process, signal.SIGINT)
            os.killpg(process.pid, signal.SIGRTMIN)
            self.assertEqual(int(process.stdout.readline()), signal.SIGRTMIN)
            os.kill(process.pid, signal.SIGRTMAX)
            self.assertEqual((process.stdout.read(), process.wait(60)), (b"", 0))

    def test_a_pipe_closes_when_the_command_closes_it(self):
        reading, writing = os.pipe()
        self.addCleanup(os.close, reading)
        script = f"import os; os.close({writing}); os.read(0, 1)"
        with subprocess.Popen(
            [COMMAND, "run", "--", sys.executable, "-c", script],
            stdin=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=environment(TMPDIR=str(self.folder)),
            pass_fds=[writing],
        ):
            os.close(writing)
            self.assertEqual(select.select([reading], [], [], 30)[0], [reading])

    def test_a_lock_that_a_wrapper_took_lasts_while_the_command_runs(self):
        for descriptor in (0, 9):
            path = self.folder / f"lock{descriptor}"
            # The kernel names another holder's lock, on byte 0, before the wrapper's.
            other = os.open(path, os.O_RDWR | os.O_CREAT)
            self.addCleanup(os.close, other)
            fcntl.fcntl(other, fcntl.F_OFD_SETLK, struct.pack("hhqqq", fcntl.F_WRLCK, 0, 0, 1, 0))
            wrapper = (
                "import fcntl, os, sys; file = os.open(sys.argv[1], os.O_RDWR);"
                f"os.dup2(file, {descriptor}); os.close(file);"
                f"fcntl.lockf({descriptor}, fcntl.LOCK_EX, 1, 10);"
                "os.execv(sys.argv[2], sys.argv[2:])"
            )
            process = self.listen(wrapper=[sys.executable, "-c", wrapper, path])
            self.assert_passes(process, signal.SIGINT)  # by now it has closed what it closes
            with self.assertRaises((BlockingIOError, PermissionError)):
                fcntl.lockf(other, fcntl.LOCK_EX | fcntl.LOCK_NB, 1, 10)

    def test_the_job_stops_and_continues(self):
        process = self.listen()
        for send in (os.kill, os.killpg):
            send(process.pid, signal.SIGTSTP)
            self.assertTrue(os.WIFSTOPPED(os.waitpid(process.pid, os.WUNTRACED)[1]))
            send(process.pid, signal.SIGCONT)
            self.assert_passes(process, signal.SIGINT)

    def test_killing_tonnage_kills_the_command(self):
        process = self.listen()
        process.kill()
        self.assertEqual(process.communicate(timeout=60)[0], b"")
