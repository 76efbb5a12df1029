#!/usr/bin/env python3
"""Converts a PyTorch memory snapshot, from torch.cuda.memory._dump_snapshot, into a trace for
`tonnage replay` and `tonnage report`. It needs no PyTorch, and runs no code from the pickle."""

from __future__ import annotations

import argparse
import base64
import gc
import gzip
import io
import json
import os
import pickletools
import re
import stat
import sys
import tempfile
import warnings
import zipfile
import zlib
from collections.abc import Iterator
from typing import IO, Any, NamedTuple

MAX_SNAPSHOT_BYTES = 1 << 30
MAX_LABEL_BYTES = 1023
MAX_BLOCK_BYTES = 1 << 50
LAST_DEVICE = 65535  # that a trace can name

CONSTANTS = {"NONE": None, "NEWTRUE": True, "NEWFALSE": False, "EMPTY_TUPLE": ()}
TUPLES = {"TUPLE1": 1, "TUPLE2": 2, "TUPLE3": 3}
LITERALS = {"BININT", "BININT1", "BININT2", "LONG1", "BINFLOAT", "BINUNICODE", "SHORT_BINUNICODE"}
LITERALS |= {"BINBYTES", "SHORT_BINBYTES", "INT", "LONG", "FLOAT", "UNICODE"}
CLASSES = {"GLOBAL", "STACK_GLOBAL", "INST", "EXT1", "EXT2", "EXT4"}

PICKLE_START = re.compile(rb"\x80|\([dl]|[]}][q(]")  # only protocols from 2 on have a mark
JSON_START = re.compile(rb"(\xef\xbb\xbf)?\s*[{[]|\xff\xfe|\xfe\xff")
PICKLE_IN_PAGE = re.compile(rb'"base64": ?"([A-Za-z0-9+/=]*)"')

PYTHON_FILE = re.compile(r"\.(py|ipynb)$|^<")
LIBRARY_FILE = re.compile(
    r"(site|dist)-packages/|/lib/python\d|/torchinductor_|^<(frozen|eval_with_key)"
)
TORCH_FILE = re.compile(r"(^|/)torch/")
ESCAPED_BYTE = re.compile(rb'[^!-~]|[%#,;"]')


class SnapshotError(Exception):
    """Why the snapshot cannot be converted, as a message for the user."""


class Block(NamedTuple):
    size: int
    stream: int
    label: str


class Entry(NamedTuple):
    action: str
    address: int
    block: Block
    place: str


def add_items(target: Any, opcode: str, items: list[Any]) -> None:
    if opcode.startswith("APPEND"):
        target.extend(items)
    elif isinstance(target, dict) and len(items) % 2 == 0:
        # Only text is hashed: a nested tuple would overflow the stack, or take for ever.
        target.update(pair for pair in zip(items[::2], items[1::2]) if isinstance(pair[0], str))
    else:
        raise ValueError("items without a dictionary")


def unpickle(data: bytes) -> Any:
    """Builds plain data, in time and memory proportional to the file. pickle.Unpickler does not,
    even when it refuses every class: ten bytes can make it fill gigabytes."""
    stack: list[Any] = []
    outer_stacks: list[list[Any]] = []
    memo: dict[int, Any] = {}
    value: Any
    for opcode, value, _ in pickletools.genops(data):
        name = opcode.name
        if name in ("LONG_BINGET", "BINGET", "GET"):
            stack.append(memo[value])
        elif name in LITERALS:
            stack.append(value)
        elif name in ("MEMOIZE", "BINPUT", "LONG_BINPUT", "PUT"):
            memo[len(memo) if value is None else value] = stack[-1]
        elif name == "MARK":
            outer_stacks.append(stack)
            stack = []
        elif name in ("EMPTY_DICT", "EMPTY_LIST"):
            stack.append({} if name == "EMPTY_DICT" else [])
        elif name in ("DICT", "LIST"):
            items, stack = stack, outer_stacks.pop()
            stack.append({} if name == "DICT" else [])
            add_items(stack[-1], "SETITEMS" if name == "DICT" else "APPENDS", items)
        elif name in ("SETITEMS", "APPENDS"):
            items, stack = stack, outer_stacks.pop()
            add_items(stack[-1], name, items)
        elif name in ("SETITEM", "APPEND"):
            items = [stack.pop() for _ in range(2 if name == "SETITEM" else 1)]
            add_items(stack[-1], name, items[::-1])
        elif name == "TUPLE":
            items, stack = stack, outer_stacks.pop()
            stack.append(tuple(items))
        elif name in TUPLES:
            stack.append(tuple([stack.pop() for _ in range(TUPLES[name])][::-1]))
        elif name in CONSTANTS:
            stack.append(CONSTANTS[name])
        elif name in CLASSES:
            raise SnapshotError(
                "the pickle names a class or a function, but a snapshot is plain data"
            )
        elif name not in ("PROTO", "FRAME", "STOP"):
            raise SnapshotError(f"the pickle has the instruction {name}, which no snapshot has")
    return stack.pop()


def read_all(file: IO[bytes] | gzip.GzipFile, stated_bytes: int = 0) -> bytes:
    data = b"" if stated_bytes > MAX_SNAPSHOT_BYTES else file.read(MAX_SNAPSHOT_BYTES + 1)
    if max(stated_bytes, len(data)) > MAX_SNAPSHOT_BYTES:
        raise SnapshotError("the file passes the limit of 1 GiB; record with a smaller max_entries")
    return data


def unzip(data: bytes) -> bytes:
    """The pickle in an archive from torch.save, or an archive's only file."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        members = [each for each in archive.infolist() if not each.filename.endswith("/")]
        members = [each for each in members if not each.filename.startswith("__MACOSX/")]
        members = [each for each in members if each.filename.endswith("/data.pkl")] or members
        if len(members) != 1:
            raise SnapshotError(
                f"the zip archive holds {len(members)} files; unzip it, and name one"
            )
        if members[0].compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise SnapshotError("the zip archive is not compressed with deflate; unzip it first")
        with archive.open(members[0]) as file:
            return read_all(file, members[0].file_size)


def unpack(data: bytes) -> bytes:
    """Takes off one layer of gzip or zip, and then the page that _memory_viz draws around it."""
    try:
        if data.startswith(b"\x1f\x8b"):
            data = read_all(gzip.GzipFile(fileobj=io.BytesIO(data)))
        elif data.startswith(b"PK"):
            data = unzip(data)
        in_page = data[:256].lstrip().startswith(b"<") and PICKLE_IN_PAGE.search(data)
        return base64.b64decode(in_page[1]) if in_page else data
    except (OSError, EOFError, ValueError, RuntimeError, zipfile.BadZipFile, zlib.error) as error:
        raise SnapshotError("the file is damaged, cut short or encrypted") from error


def load(path: str) -> tuple[Any, int]:
    """The file's data, and its length."""
    with open(0 if path == "-" else path, "rb") as file:
        data = unpack(read_all(file, os.fstat(file.fileno()).st_size))
    is_pickle = PICKLE_START.match(data)
    if not is_pickle and not JSON_START.match(data):
        raise SnapshotError(
            "the file is not a pickle, nor JSON or a page that holds a memory snapshot"
        )
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # of odd escapes in a damaged pickle's strings
            return unpickle(data) if is_pickle else json.loads(data), len(data)
    except (ValueError, LookupError, AttributeError, RecursionError) as error:
        raise SnapshotError(
            f"the {'pickle' if is_pickle else 'JSON'} is damaged or cut short"
        ) from error


def number(record: dict[str, Any], key: str, place: str, default: int | None = None) -> int:
    value = record.get(key, default)
    least = -(1 << 63) if key in ("stream", "addr", "address") else 0  # pointers may be signed
    if type(value) is not int or not least <= value < 1 << 64:
        kind = "a whole number" if least else "a whole number, not negative,"
        raise SnapshotError(f'{place} needs "{key}", {kind} of at most 64 bits')
    return value


def text(record: dict[str, Any], key: str, place: str) -> str:
    value = record.get(key)
    if not isinstance(value, str):
        raise SnapshotError(f'{place} needs "{key}", as text')
    return value


class Reader:
    """Checks the shape of what it reads. A pickle can name one list many times, so `records_left`,
    the file's length, bounds the records visited: a real snapshot spends bytes on each."""

    def __init__(self, records_left: int) -> None:
        self.records_left = records_left
        self.labels: dict[int, str] = {}  # by the identity of a list of frames
        self.frames: dict[int, tuple[int, str]] = {}  # by the identity of a frame

    def items(self, value: Any, place: str, kind: type = dict) -> Iterator[tuple[Any, str]]:
        if not isinstance(value, (list, tuple)):
            raise SnapshotError(f"{place} is not a list")
        self.records_left -= len(value)
        if self.records_left < 0:
            raise SnapshotError(
                "the pickle names the same records over and over, which no snapshot does"
            )
        for index, item in enumerate(value):
            if not isinstance(item, kind):
                wanted = "dictionary" if kind is dict else "list"
                raise SnapshotError(f"{place}[{index}] is not a {wanted}")
            yield item, f"{place}[{index}]"

    def rate_frame(self, frame: dict[str, Any], place: str) -> tuple[int, str]:
        """How far a frame is from the user's own code, and the label that it would give."""
        if id(frame) not in self.frames:
            path = text(frame, "filename", place)[-4096:].replace("\\", "/")
            function = text(frame, "name", place)[:MAX_LABEL_BYTES]
            self.frames[id(frame)] = (4, "")  # C++ frames are the allocator's own
            if PYTHON_FILE.search(path):
                distance = 2 * bool(LIBRARY_FILE.search(path)) + bool(TORCH_FILE.search(path))
                site = f"{path.rpartition('/')[2]}:{number(frame, 'line', place)}"
                self.frames[id(frame)] = (distance, label_field(f"{function} ({site})"))
        return self.frames[id(frame)]

    def label(self, record: dict[str, Any], place: str) -> str:
        frames = record.get("frames")
        if not frames:
            return ""
        if id(frames) not in self.labels:
            rated = (self.rate_frame(*each) for each in self.items(frames, f"{place}.frames"))
            # The innermost frame comes first, and so wins a tie.
            self.labels[id(frames)] = min(rated, key=lambda pair: pair[0])[1]
        return self.labels[id(frames)]

    def live_blocks(self, segment: dict[str, Any], place: str) -> Iterator[tuple[int, Block]]:
        address = number(segment, "address", place)
        stream = number(segment, "stream", place, 0)
        for block, where in self.items(segment.get("blocks"), f"{place}.blocks"):
            address = number(block, "address", where, address)
            size = number(block, "size", where)
            if text(block, "state", where) != "inactive":
                # Older versions keep the request and its frames in a list of the block's own.
                history = self.items(block.get("history", ()), f"{where}.history")
                origin, where = next(history, (block, where))
                key = "requested_size" if origin is block else "real_size"
                asked = number(origin, key, where, size)
                yield address, Block(asked, stream, self.label(origin, where))
            address += size

    def entries(self, history: Any, place: str) -> Iterator[Entry]:
        for entry, where in self.items(history, place):
            action = text(entry, "action", where)
            if action in ("alloc", "oom", "free_requested", "free_completed"):
                address = 0 if action == "oom" else number(entry, "addr", where)
                label = "" if action.startswith("free") else self.label(entry, where)
                block = Block(number(entry, "size", where), number(entry, "stream", where), label)
                yield Entry(action, address, block, where)


def label_field(label: str) -> str:
    label = label.replace("\0", "?")  # a trace's labels are C strings
    whole = label.encode(errors="replace")[:MAX_LABEL_BYTES].decode(errors="ignore").encode()
    return " label=" + ESCAPED_BYTE.sub(lambda byte: b"%%%02X" % byte[0][0], whole).decode()


def events_of(history: list[Entry], at_end: dict[int, Block]) -> list[Entry]:
    """Keeps one of each block's two frees: the completed one, when its memory could be reused,
    unless the recording skipped those."""
    completed = any(entry.action == "free_completed" for entry in history)
    latest = {entry.address: entry for entry in history if entry.action != "oom"}

    def counts(entry: Entry) -> bool:
        pending = entry.address in at_end and latest.get(entry.address) is entry
        return entry.action != "free_requested" or not (completed or pending)

    return list(filter(counts, history))


def live_at_start(events: list[Entry], at_end: dict[int, Block]) -> dict[int, Block]:
    """Undoes the history, which may have begun late or been cut by max_entries."""
    live = dict(at_end)
    for event in reversed(events):
        if event.action == "alloc":
            live.pop(event.address, None)
        elif event.action != "oom":
            live[event.address] = event.block
    return live


class Trace:
    def __init__(self) -> None:
        self.lines = ["# From a PyTorch memory snapshot.", "version 1"]
        self.streams: dict[tuple[int, int], int] = {}
        self.block_count = 0

    def stream(self, device: int, block: Block) -> int:
        if device > LAST_DEVICE:
            raise SnapshotError(f"device {device} passes the limit of {LAST_DEVICE}")
        key = (device, block.stream)
        if key not in self.streams:
            self.streams[key] = len(self.streams)
            self.lines.append(f"stream {self.streams[key]} {device}")
        return self.streams[key]

    def allocate(self, device: int, block: Block) -> str | None:
        """Returns the line that frees the block. A trace has no empty blocks."""
        if block.size == 0:
            return None
        if block.size > MAX_BLOCK_BYTES:
            raise SnapshotError(f"a block of {block.size} bytes passes the limit of 1 PiB")
        stream, block_id = self.stream(device, block), self.block_count
        self.block_count += 1
        self.lines.append(f"a {block_id} {block.size} {stream}{block.label}")
        return f"f {block_id} {stream}"

    def add_device(self, device: int, history: list[Entry], at_end: dict[int, Block]) -> None:
        events = events_of(history, at_end)
        early = sorted(live_at_start(events, at_end).items())
        if early:
            self.lines.append(f"# Live on device {device} before its history: {len(early)} blocks.")
        frees = {address: self.allocate(device, block) for address, block in early}
        for action, address, block, place in events:
            if action == "oom":
                if block.size:
                    stream = self.stream(device, block)
                    size = min(block.size, MAX_BLOCK_BYTES)  # a program may ask for any size
                    self.lines.append(f"refused {size} {stream}{block.label}")
            elif (action == "alloc") == (address in frees):
                verb = "allocates" if action == "alloc" else "frees"
                raise SnapshotError(
                    f"{place} {verb} address {address:#x} twice in a row, so the history has gaps; "
                    "record it without skip_actions"
                )
            elif action == "alloc":
                frees[address] = self.allocate(device, block)
            elif line := frees.pop(address):
                self.lines.append(line)


def convert(snapshot: Any, length: int) -> tuple[bytes, bool]:
    """The trace, and whether the snapshot had a history."""
    if isinstance(snapshot, list):  # as torch.cuda.memory_snapshot gives
        snapshot = {"segments": snapshot}
    if not isinstance(snapshot, dict) or "segments" not in snapshot:
        raise SnapshotError(
            'the file has no "segments", so it is not a memory snapshot; '
            "torch.cuda.memory._dump_snapshot writes one"
        )
    reader = Reader(length)
    at_end: dict[int, dict[int, Block]] = {}
    for segment, place in reader.items(snapshot["segments"], "segments"):
        blocks = at_end.setdefault(number(segment, "device", place, 0), {})
        blocks.update(reader.live_blocks(segment, place))
    lists = reader.items(snapshot.get("device_traces", ()), "device_traces", list)
    histories = {device: list(reader.entries(*each)) for device, each in enumerate(lists)}
    trace = Trace()
    for device in sorted({*at_end, *histories}):
        trace.add_device(device, histories.get(device, []), at_end.get(device, {}))
    if not trace.streams:
        raise SnapshotError(
            "the snapshot holds no allocation; "
            "call torch.cuda.memory._record_memory_history() before the work"
        )
    return "\n".join([*trace.lines, "end", ""]).encode(), any(histories.values())


def save(trace: bytes, path: str) -> None:
    """A regular file is replaced whole or left as it was."""
    exists = os.path.exists(path)
    if path == "-" or (exists and not os.path.isfile(path)):
        with open(1 if path == "-" else path, "wb") as file:
            file.write(trace)
        return
    path = os.path.realpath(path)
    umask = os.umask(0o077)
    mode = stat.S_IMODE(os.stat(path).st_mode) if exists else 0o666 & ~umask
    descriptor, temporary = tempfile.mkstemp(prefix=".tonnage-", dir=os.path.dirname(path))
    try:
        with open(descriptor, "wb") as file:
            file.write(trace)
            file.flush()
            os.fchmod(descriptor, mode)
            os.fsync(descriptor)
        os.replace(temporary, path)
    except BaseException:
        os.unlink(temporary)
        raise


def main() -> int:
    parser = argparse.ArgumentParser(prog="tonnage-from-pytorch", description=__doc__)
    parser.add_argument("snapshot", help="a pickle or JSON, up to 1 GiB; - is standard input")
    parser.add_argument("-o", dest="trace", default="-", help="the default is standard output")
    arguments = parser.parse_args()
    source, target = arguments.snapshot, arguments.trace

    def say(path: str, message: object) -> None:
        if sys.stderr:  # if it is closed, print would fall back on standard output
            print(f"{parser.prog}: {path}: {message}", file=sys.stderr)

    gc.disable()  # nothing becomes garbage, and the collector would scan it all many times
    step = (source, "cannot read the snapshot")
    try:
        replaces = "-" not in (source, target) and os.path.exists(target)
        if replaces and os.path.samefile(source, target):
            raise SnapshotError("the trace would replace the snapshot; give -o another name")
        trace, has_history = convert(*load(source))
        step = (target, "cannot write the trace")
        save(trace, target)
    except SnapshotError as error:
        say(source, error)
    except OSError as error:
        say(step[0], f"{step[1]}: {error.strerror}")
    except MemoryError:
        say(source, "the host has no memory left for the snapshot")
    else:
        if not has_history:
            say(source, "the snapshot has no history, so the trace has only its live blocks")
        return 0
    return 2


if __name__ == "__main__":
    sys.exit(main())
