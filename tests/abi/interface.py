"""The binary interface that a set of headers declares, and how it differs from an earlier one.

It is read from a stub of the library, made from the headers alone. So it has no private type, and
has those that only plugins and callbacks see, and the constants that travel as plain integers.
Run as a program, this checks the headers against the baseline or renews it.
"""

import argparse
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from xml.etree import ElementTree

ROOT = Path(__file__).resolve().parents[2]
BASELINE = Path(__file__).with_name("baseline.xml")


def code_of(include: Path) -> str:
    """All the headers, without their comments."""
    text = "".join(path.read_text() for path in sorted(include.glob("tonnage/*.h")))
    return re.sub(r"/\*.*?\*/", "", text, flags=re.S)


def declarations(include: Path, mark: str = "TONN_API") -> list[str]:
    return re.findall(rf"^(?:{mark})\s+([^;]*);", code_of(include), flags=re.M)


def stub_source(include: Path) -> str:
    code = code_of(include)
    types = re.findall(r"^} (\w+);", code, flags=re.M)
    types += re.findall(r"^(struct \w+) {", code, flags=re.M)
    types += re.findall(r"^typedef [^;{]*?\(\*(\w+)\)", code, flags=re.M)
    constants = re.findall(r"^#define (TONN_\w+) +[-(\d]", code, flags=re.M)
    constants += re.findall(r"^#define (TONN_\w+) +(?:U?INT|SIZE_)", code, flags=re.M)
    for body in re.findall(r"^enum {(.*?)}", code, flags=re.M | re.S):
        constants += re.findall(r"(?:^|,)\s*(\w+)", body)

    lines = [f"#include <tonnage/{path.name}>" for path in sorted(include.glob("tonnage/*.h"))]
    lines += [f"{call} {{}}" for call in declarations(include, "TONN_API|TONN_EXPORT")]
    lines += [f"{name} *tonn_type_{name.split()[-1]};" for name in types]
    values = ", ".join(f"value_of_{name} = {name}" for name in sorted(constants))
    lines.append(f"enum constants {{ {values} }} tonn_constants;")
    return "\n".join(lines) + "\n"


def soname() -> str:
    found = re.search(r"TONNAGE_SOVERSION (\d+)", (ROOT / "CMakeLists.txt").read_text())
    return f"libtonnage.so.{found[1]}"


def describe(include: Path) -> str:
    """In libabigail's XML, with nothing of this machine or of where a declaration stands."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "stub.c").write_text(stub_source(include))
        linking = ["-Xlinker", f"--version-script={ROOT}/cmake/symbols.map"]
        linking += [f"-Wl,-soname,{soname()}"]
        compiling = ["gcc", "-w", "-g", "-shared", "-fPIC", f"-I{include}", "stub.c", "-o", "stub"]
        subprocess.run(compiling + linking, cwd=folder, check=True)
        left_out = "architecture corpus-path comp-dir-path show-locs elf-needed parameter-names"
        flags = [f"--no-{name}" for name in left_out.split()] + ["--type-id-style", "hash"]
        return subprocess.check_output(["abidw", *flags, "stub"], cwd=folder, text=True)


def member_names(struct: ElementTree.Element) -> list[str]:
    return [member.get("name") for member in struct.iter("var-decl")]


def without_growth(new: str, old: str) -> str:
    """Takes out new enumerators, and new members past the old end of a struct that has a size.

    abidiff's own suppression for members at the end would also hide changes in the middle.
    """
    tree, before = ElementTree.fromstring(new), ElementTree.fromstring(old)
    enumerators = {enumerator.get("name") for enumerator in before.iter("enumerator")}
    for enum in tree.iter("enum-decl"):
        for enumerator in enum.findall("enumerator"):
            if enumerator.get("name") not in enumerators:
                enum.remove(enumerator)

    sized = {
        struct.get("name"): struct
        for struct in before.iter("class-decl")
        if member_names(struct)[:1] == ["struct_size"]
    }
    for struct in tree.iter("class-decl"):
        earlier = sized.get(struct.get("name"))
        if earlier is None:
            continue
        names, end = member_names(earlier), earlier.get("size-in-bits")
        added = struct.findall("data-member")[len(names) :]
        if (
            added
            and member_names(struct)[: len(names)] == names
            and int(added[0].get("layout-offset-in-bits")) >= int(end)
        ):
            for member in added:
                struct.remove(member)
            struct.set("size-in-bits", end)
    # libabigail knows its format by this quoting of the first tag.
    return ElementTree.tostring(tree, encoding="unicode").replace('"', "'")


def enumerator_values(description: str) -> dict[str, str]:
    found = ElementTree.fromstring(description).iter("enumerator")
    return {enumerator.get("name"): enumerator.get("value") for enumerator in found}


def changed_values(old: str, new: str) -> str:
    """abidiff overlooks such a change if other enumerators have both values."""
    now = enumerator_values(new)
    return "".join(
        f"{name} was {value}, and is {now.get(name, 'gone')}\n"
        for name, value in enumerator_values(old).items()
        if now.get(name) != value
    )


def breaks(old: str, new: str) -> str:
    """A report of what `new` changed or removed; empty if it only added."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "old").write_text(old)
        Path(folder, "new").write_text(without_growth(new, old))
        # To abidiff a member's new name is harmless, but it may stand for a new meaning.
        flags = ["--no-default-suppression", "--no-added-syms", "--harmless"]
        done = subprocess.run(
            ["abidiff", *flags, "old", "new"], cwd=folder, capture_output=True, text=True
        )
    if done.returncode & 3:
        raise RuntimeError(f"abidiff failed: {done.stderr}")
    return (done.stdout if done.returncode else "") + changed_values(old, new)


def main() -> int:
    parser = argparse.ArgumentParser(prog="ci/abi", description="Checks the headers' ABI.")
    parser.add_argument("--renew", action="store_true", help="make it the baseline instead")
    renew = parser.parse_args().renew
    current = describe(ROOT / "include")
    if renew:
        BASELINE.write_text(current)
        return 0
    report = breaks(BASELINE.read_text(), current)
    if report:
        print(f"{report}This breaks the ABI. If that is meant, run: ci/abi --renew")
        return 1
    print("The ABI keeps to the baseline.")
    return 0


if __name__ == "__main__":
    sys.exit(main())
