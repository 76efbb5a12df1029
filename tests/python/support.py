"""What the package's tests share."""

import ctypes
import os
import signal
import subprocess
import sys
import textwrap
import threading
import time
import unittest
from pathlib import Path

import tonnage

MIB = 1 << 20
PACKAGE = Path(tonnage.__file__).parent
LIBC = ctypes.CDLL(None)
LIBRARY = ctypes.CDLL("libtonnage.so.0")  # the one that the package has loaded

# A shell ignores SIGINT in its background jobs, and Python then installs no handler.
signal.signal(signal.SIGINT, signal.default_int_handler)


class Gate:
    """Holds up a stream until it is opened, with a host function that needs no GIL."""

    all = []  # their semaphores must outlast the waits

    def __init__(self, stream):
        self.semaphore = (ctypes.c_uint64 * 8)()
        Gate.all.append(self)
        LIBC.sem_init(self.semaphore, 0, 0)
        status = LIBRARY.tonn_stream_call(
            ctypes.c_void_p(stream.handle), LIBC.sem_wait, self.semaphore
        )
        assert status == 0, status

    def open(self):
        LIBC.sem_post(self.semaphore)

    def __enter__(self):
        return self

    def __exit__(self, *details):
        self.open()


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.001)


class Background(threading.Thread):
    """Runs a function on another thread, and hands over its result or its exception."""

    def __init__(self, function):
        super().__init__(daemon=True)
        self.function, self.value, self.error = function, None, None
        self.start()

    def run(self):
        try:
            self.value = self.function()
        except Exception as error:
            self.error = error

    def result(self):
        self.join(60)
        assert not self.is_alive(), "the thread is stuck"
        if self.error:
            raise self.error
        return self.value


def press_ctrl_c_in(function_name):
    """Sends SIGINT once the main thread has stayed for a while in a function of that name."""

    def is_there():
        frame = sys._current_frames()[threading.main_thread().ident]
        return frame.f_code.co_name == function_name

    def press():
        until(is_there)
        time.sleep(0.05)
        os.kill(os.getpid(), signal.SIGINT)

    return Background(press)


def run_python(code, status=0, **environment):
    """Runs code in a new interpreter, which must end with `status` and print no error."""
    prelude = "import os, sys, numpy, tonnage\nfrom support import *\n"
    path = os.pathsep.join([str(Path(__file__).parent), os.environ.get("PYTHONPATH", "")])
    done = subprocess.run(
        [sys.executable, "-c", prelude + textwrap.dedent(code)],
        env={**os.environ, "PYTHONPATH": path, **environment},
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert (done.returncode, done.stderr) == (status, ""), (
        f"status {done.returncode}\n{done.stderr}"
    )
    return done.stdout


class OnDevice(unittest.TestCase):
    options = "backend=emu; emu.devices=2x64MiB"

    def setUp(self):
        self.context = tonnage.open(self.options)
        self.addCleanup(self.context.close)
        self.device = self.context.device(0)
        self.stream = self.device.stream

    def live(self):
        return self.device.stats().live_bytes
