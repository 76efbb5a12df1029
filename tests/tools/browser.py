"""Drives headless Chromium over its DevTools pipe. It can reach no host and no bus."""

import base64
import fcntl
import json
import os
import shutil
import subprocess
import tempfile

FLAGS = (
    "--headless",
    "--remote-debugging-pipe",
    "--no-sandbox",  # which cannot start as root, or in most containers
    "--no-first-run",
    "--log-level=3",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-dev-shm-usage",
    "--disable-gpu",
    "--hide-scrollbars",
)


def find_browser():
    """Ubuntu's chromium is a snap, which sees neither the pipe nor the tests' files."""
    found = (shutil.which(name) for name in ("chromium", "google-chrome"))
    return next((path for path in found if path and not path.startswith("/snap/")), None)


class Browser:
    def __init__(self, program):
        self.home = tempfile.TemporaryDirectory()
        its_input, commands = os.pipe()
        answers, its_output = os.pipe()
        ends = [fcntl.fcntl(end, fcntl.F_DUPFD, 5) for end in (its_input, its_output)]
        buses = {f"DBUS_{kind}_BUS_ADDRESS": "disabled:" for kind in ("SESSION", "SYSTEM")}
        redirected = f'exec "$@" 3<&{ends[0]} 4>&{ends[1]}'
        self.process = subprocess.Popen(
            ["bash", "-c", redirected, "-", program, *FLAGS, f"--user-data-dir={self.home.name}"],
            pass_fds=ends,
            env={"PATH": os.environ["PATH"], "HOME": self.home.name, **buses},
            stdin=subprocess.DEVNULL,
        )
        for end in (its_input, its_output, *ends):
            os.close(end)
        self.commands, self.answers = open(commands, "wb"), open(answers, "rb", buffering=0)  # noqa: SIM115
        self.unread, self.events, self.session = b"", [], {}
        tab = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True, **tab)
        for domain in ("Page", "Network", "Log"):
            self.call(f"{domain}.enable")

    def close(self):
        self.commands.close()  # at which it exits
        self.process.wait(60)
        self.answers.close()
        shutil.rmtree(self.home.name, ignore_errors=True)  # its children may still be writing
        self.home.cleanup()

    def receive(self):
        while b"\0" not in self.unread:
            more = self.answers.read(1 << 20)
            if not more:
                raise EOFError("the browser has exited")
            self.unread += more
        text, _, self.unread = self.unread.partition(b"\0")
        message = json.loads(text)
        if "method" in message:
            self.events.append(message)
        return message

    def call(self, method, **params):
        command = {"id": 1, "method": method, "params": params, **self.session}
        self.commands.write(json.dumps(command).encode() + b"\0")
        self.commands.flush()
        while "id" not in (answer := self.receive()):
            pass
        if "error" in answer:
            raise RuntimeError(f"{method}: {answer['error']}")
        return answer["result"]

    def seen(self, method):
        """The parameters of each such event since the page was opened."""
        return [event["params"] for event in self.events if event["method"] == method]

    def open(self, path, width=1100, height=1200, scheme="light"):
        size = {"width": width, "height": height}
        self.call("Emulation.setDeviceMetricsOverride", deviceScaleFactor=1, mobile=False, **size)
        preference = {"name": "prefers-color-scheme", "value": scheme}
        self.call("Emulation.setEmulatedMedia", features=[preference])
        self.events.clear()
        self.call("Page.navigate", url=path.as_uri())
        while not self.seen("Page.loadEventFired"):
            self.receive()

    def evaluate(self, expression):
        answer = self.call("Runtime.evaluate", expression=expression, returnByValue=True)
        if "exceptionDetails" in answer:
            raise RuntimeError(answer["result"]["description"])
        return answer["result"].get("value")

    def screenshot(self):
        return base64.b64decode(self.call("Page.captureScreenshot")["data"])
