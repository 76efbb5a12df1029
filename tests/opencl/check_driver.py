"""check_driver.py COMMAND DRIVER: runs `tonnage check` for ci/opencl, and judges its report.

The command passes with any skips and on any driver, so this also checks both."""

import json
import re
import subprocess
import sys
from typing import Any

# The start of its name in the report, and how many devices it has.
DRIVERS = {
    "rusticl": ("rusticl ", 1),
    "pocl": ("Portable Computing Language 7.", 2),
    "intel": ("Intel(R) OpenCL ", 1),
}
EXPECTED_SKIPS = [
    r"lacks TONN_CAN_(POINT|KEEP_ADDRESSES|MANAGE|SEND)$",
    r"^the backend opencl captures no graphs$",
    r"shares the host's memory, so no arena yields$",
    r"does not report free memory of its own$",
    r"does not run work asynchronously$",
    r"^one buffer can take all of ",
    r"^other programs may need the memory of ",
    r"^the free memory of .* is unknown",
    r"^the case needs two devices$",
    r'^the clock of the driver "rusticl ',
    r'the driver "rusticl 22[.\d]*" refuses the size of a value',
]


def faults(report: dict[str, Any], name: str, device_count: int) -> list[str]:
    found = [
        f"{each['case']}: {each['message']}\n{each['output'] or ''}" for each in report["failures"]
    ]
    drivers = [device["driver"] for device in report["devices"]]
    if [driver.startswith(name) for driver in drivers] != [True] * device_count:
        reasons = {backend["name"]: backend["reason"] for backend in report["backends"]}
        found.append(
            f"wanted {device_count} of {name}*, and found {drivers}: {reasons.get('opencl')}"
        )
    for skip in report["skips"]:
        if not any(re.search(pattern, skip["reason"]) for pattern in EXPECTED_SKIPS):
            found.append(f"{skip['count']} skipped: {skip['reason']}")
    return found


def main(command: str, driver: str) -> int:
    words = [command, "check", "-o", "backend=opencl", "--json"]
    done = subprocess.run(words, stdout=subprocess.PIPE, check=False)
    if not done.stdout:
        return 1  # the command has said why
    report = json.loads(done.stdout)
    found = faults(report, *DRIVERS[driver])
    for fault in found:
        print(f"FAILED: {fault}")
    counts = ", ".join(f"{report[word]} {word}" for word in ("passed", "failed", "skipped"))
    for name in {device["driver"] for device in report["devices"]}:
        print(f"{name}: {counts}")
    return 1 if found or done.returncode else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
