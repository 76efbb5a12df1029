"""Copies the header of a weight file on the Hub into a sparse file of the same size."""

from __future__ import annotations

import struct
from pathlib import Path

from ._errors import InvalidArgumentError, UnavailableError

TIMEOUT_SECONDS = 20
FIRST_BYTES = 64 << 10
MOST_BYTES = 256 << 20  # the command's own limit on a header
GGUF_STRING, GGUF_ARRAY = 8, 9
GGUF_VALUE_BYTES = {0: 1, 1: 1, 2: 2, 3: 2, 4: 4, 5: 4, 6: 4, 7: 1, 10: 8, 11: 8, 12: 8}


class RemoteFile:
    """The start of a file, which grows by range requests as it is read."""

    def __init__(self, repository: str, revision: str | None, file: str) -> None:
        import huggingface_hub

        self.name = f"{repository}/{file}"
        self.start = bytearray()
        self.size = 0
        self._url = huggingface_hub.hf_hub_url(repository, file, revision=revision)
        self._fetch(FIRST_BYTES)

    def _fetch(self, end: int) -> None:
        from huggingface_hub import get_session, hf_raise_for_status
        from huggingface_hub.utils import build_hf_headers  # type: ignore[attr-defined]

        headers = {"Range": f"bytes={len(self.start)}-{end - 1}", "Accept-Encoding": "identity"}
        with get_session().stream(
            "GET",
            self._url,
            headers=build_hf_headers() | headers,
            timeout=TIMEOUT_SECONDS,
            follow_redirects=True,
        ) as response:
            if response.is_error:
                response.read()
                hf_raise_for_status(response)
            size = response.headers.get("Content-Range", "").rpartition("/")[2]
            if response.status_code != 206:  # the server sends the whole file
                self.start.clear()
                size = response.headers.get("Content-Length", "")
            for piece in response.iter_bytes():
                self.start += piece
                if len(self.start) > end:
                    break
        if not size.isdigit() and len(self.start) >= end:
            raise UnavailableError(f"the server does not give the size of {self.name}")
        self.size = int(size) if size.isdigit() else len(self.start)

    def need(self, end: int) -> None:
        if end <= len(self.start):
            return
        if end > min(self.size, MOST_BYTES):
            raise InvalidArgumentError(f"{self.name} is damaged, or its header is over 256 MiB")
        # GGUF does not state the length of its header, so each request reads half as much again.
        self._fetch(min(max(end, len(self.start) * 3 // 2), self.size))
        if len(self.start) < end:
            raise UnavailableError(f"the server sent only part of the header of {self.name}")


class _GgufHeader:
    """Walks over a header, only to find its end. The command checks it."""

    def __init__(self, file: RemoteFile) -> None:
        file.need(8)
        self.file, self.at = file, 8
        self.order = "<" if file.start[4] else ">"

    def number(self, form: str) -> int:
        start, self.at = self.at, self.at + struct.calcsize(form)
        self.file.need(self.at)
        return int(struct.unpack_from(self.order + form, self.file.start, start)[0])

    def skip(self, kind: int, count: int = 1, depth: int = 0) -> None:
        if kind in GGUF_VALUE_BYTES:
            self.at += count * GGUF_VALUE_BYTES[kind]
            return
        if kind not in (GGUF_STRING, GGUF_ARRAY) or depth > 8:
            raise InvalidArgumentError(f"the header of {self.file.name} is damaged")
        self.file.need(self.at + 8 * count)
        for _ in range(count):
            inner = self.number("I") if kind == GGUF_ARRAY else 0
            self.skip(inner, self.number("Q"), depth + 1)

    def find_end(self) -> int:
        tensor_count, key_count = self.number("Q"), self.number("Q")
        self.file.need(self.at + 13 * key_count + 24 * tensor_count)  # the least that they take
        for _ in range(key_count):
            self.skip(GGUF_STRING)
            self.skip(self.number("I"))
        for _ in range(tensor_count):
            self.skip(GGUF_STRING)
            extents = self.number("I")
            self.at += 8 * extents + 12  # then its type and its offset
        return self.at


def copy_header(file: RemoteFile, path: Path) -> None:
    """A file that holds no weights is copied whole."""
    if path.suffix == ".safetensors":
        file.need(8 + int.from_bytes(file.start[:8], "little"))
    elif path.suffix != ".gguf":
        file.need(file.size)
    elif file.start.startswith(b"GGUF"):
        file.need(_GgufHeader(file).find_end())
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("wb") as copy:
            copy.write(file.start)
            copy.truncate(file.size)
    except OSError as error:
        message = f"cannot write a sparse file at {path}: {error.strerror}; set TMPDIR elsewhere"
        raise UnavailableError(message) from error
