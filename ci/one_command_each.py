"""Keeps the first command for each file in a compile_commands.json, and prints the files."""

import json
import sys
from pathlib import Path

database = Path(sys.argv[1])
commands = {entry["file"]: entry for entry in reversed(json.loads(database.read_text()))}
database.write_text(json.dumps(list(commands.values())))
print(*sorted(commands), sep="\n")
