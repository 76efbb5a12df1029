"""Reads the Markdown pages: their blocks, prose and anchors."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Optional

ROOT = Path(__file__).resolve().parents[2]
FENCE = re.compile(r"( *)(```+|~~~+)\s*(.*)")


@dataclass
class Block:
    place: str  # FILE:LINE of its fence
    language: str
    text: str
    mark: str  # the comment on the line above it
    above: Optional["Block"]


class Page:
    def __init__(self, path):
        self.path = path
        self.name = path.name
        self.blocks = []
        prose = []
        lines = enumerate(path.read_text().splitlines(), 1)
        for number, line in lines:
            fence = FENCE.fullmatch(line)
            if not fence:
                prose.append(line)
                continue
            place = f"{self.name}:{number}"
            indent, bar, language = fence.groups()
            text = ""
            for _, inner in lines:
                if inner.strip() == bar:
                    break
                text += inner[len(indent) :] + "\n"
            else:
                raise ValueError(f"{place}: the block never ends")
            mark = re.fullmatch(r" *<!-- (.*) -->", prose[-1] if prose else "")
            above = self.blocks[-1] if self.blocks else None
            self.blocks.append(Block(place, language, text, mark[1] if mark else "", above))
            prose.append("")
        self.prose = "\n".join(prose)

    def anchors(self):
        """As GitHub makes them."""
        found = []
        for heading in re.findall(r"^#+ (.*)", self.prose, flags=re.M):
            stem = anchor = re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-")
            repeats = 0
            while anchor in found:
                repeats += 1
                anchor = f"{stem}-{repeats}"
            found.append(anchor)
        return found

    def links(self):
        text = re.sub(r"`[^`\n]*`", "", self.prose)
        return re.findall(r"\]\(([^)\s]+)", text) + re.findall(r'(?:src|href)="([^"]+)"', text)

    def broken_links(self):
        broken = []
        for link in self.links():
            if re.match(r"https?://", link):
                continue
            name, _, anchor = link.partition("#")
            target = self.path.parent / name if name else self.path
            if not target.exists() or (anchor and anchor not in Page(target).anchors()):
                broken.append(link)
        return broken


def pages():
    return [Page(path) for path in sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])]
