"""The two calls of the Hugging Face Hub that a plan makes, served from a folder on loopback."""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

TOKEN = "hf_test"


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *details):
        pass

    def reply(self, status, body=b"", length=None, **headers):
        self.send_response(status)
        for name, value in {"Content_Length": length or len(body), **headers}.items():
            self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()
        self.server.sent_bytes += len(body)
        self.wfile.write(body)

    def do_GET(self):
        self.server.paths.append(self.path)
        if found := re.match(r"/api/models/(\w+/[\w.-]+)(/revision/(\w+))?", self.path):
            self.describe(found[1], found[3])
        elif found := re.match(r"/(\w+/[\w.-]+)/resolve/c0ffee/(.*)", self.path):
            if "gated" in found[1] and TOKEN not in self.headers.get("Authorization", ""):
                self.reply(401, X_Error_Code="GatedRepo")
            else:
                self.reply(302, Location=f"/storage/{found[1]}/{found[2]}")
        elif self.path.startswith("/storage/"):
            self.send_file(self.server.folder / self.path.removeprefix("/storage/"))
        else:
            self.reply(404)

    def describe(self, name, revision):
        folder = self.server.folder / name
        if "busy" in name:
            self.reply(429)
        elif not folder.exists():
            self.reply(401, X_Error_Code="RepoNotFound")
        elif revision not in (None, "v2"):
            self.reply(404, X_Error_Code="RevisionNotFound")
        else:
            files = [str(each.relative_to(folder)) for each in folder.rglob("*") if each.is_file()]
            siblings = [{"rfilename": file} for file in [*files, *self.server.extra_files]]
            self.reply(
                200, json.dumps({"id": name, "sha": "c0ffee", "siblings": siblings}).encode()
            )

    def send_file(self, path):
        size = path.stat().st_size
        first, last = map(int, re.findall(r"\d+", self.headers["Range"]))
        with path.open("rb") as file:
            if "rangeless" in str(path):
                self.reply(200, file.read(last + 4096), length=size)
                return
            file.seek(first)
            body = file.read(last + 1 - first)
        self.reply(206, body, Content_Range=f"bytes {first}-{first + len(body) - 1}/{size}")


class MockHub(ThreadingHTTPServer):
    """A repository is a folder org/name. A few words in its name make it misbehave."""

    def __init__(self, folder):
        super().__init__(("127.0.0.1", 0), Handler)
        self.folder, self.sent_bytes, self.paths, self.extra_files = folder, 0, [], []
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def close(self):
        self.shutdown()
        self.server_close()
