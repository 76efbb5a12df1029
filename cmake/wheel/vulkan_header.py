"""Writes vulkan/vulkan.h into a folder, with Khronos's own registry and generator, and beside it
the source of a library that has the loader's functions in name only, to link against."""

import re
import sys
from importlib.resources import files
from pathlib import Path
from xml.etree import ElementTree

from vulkan_object.cgenerator import CGeneratorOptions, COutputGenerator
from vulkan_object.reg import Registry
from vulkan_object.vkconventions import VulkanConventions

# What vk_platform.h gives on 64-bit Linux.
PLATFORM = """#pragma once
#include <stddef.h>
#include <stdint.h>
#define VKAPI_ATTR
#define VKAPI_CALL
#define VKAPI_PTR
"""


def main(folder: Path) -> None:
    headers = folder / "vulkan"
    headers.mkdir(parents=True, exist_ok=True)
    (headers / "vk_platform.h").write_text(PLATFORM)
    path = str(files("vulkan_object") / "vk.xml")
    # These need the headers of window systems or of video codecs.
    left_out = [
        each.attrib["name"]
        for each in ElementTree.parse(path).iterfind("extensions/extension")
        if "platform" in each.attrib or "_video_" in each.attrib["name"]
    ]
    options = CGeneratorOptions(
        conventions=VulkanConventions(),
        directory=str(headers),
        filename="vulkan_core.h",
        apiname="vulkan",
        versions=".*",
        emitversions=".*",
        defaultExtensions="vulkan",
        removeExtensions=f"({'|'.join(left_out)})$",
        emitExtensions=".*",
        apicall="VKAPI_ATTR ",
        apientry="VKAPI_CALL ",
        apientryp="VKAPI_PTR *",
    )
    registry = Registry(COutputGenerator(diagFile=None, warnFile=None), options)
    registry.loadFile(path)
    registry.apiGen()
    (headers / "vulkan.h").write_text('#include "vulkan_core.h"\n')
    names = re.findall(r"VKAPI_CALL (vk\w+)\(", (headers / "vulkan_core.h").read_text())
    (folder / "loader.c").write_text("".join(f"void {name}(void) {{}}\n" for name in names))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
