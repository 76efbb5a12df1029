"""Whether a kernel's arguments have its parameters' types.

The C API compares only sizes, so it would let a kernel read a tensor of float64 as floats. The
types come from the source's text. Whatever a macro or a typedef could change is left unchecked.
"""

from __future__ import annotations

import re
from typing import Any, NamedTuple

from ._errors import InvalidArgumentError
from ._native import Buffer
from ._tensor import Tensor, extent_of

_DTYPES = {
    **{"char": "int8", "short": "int16", "int": "int32", "long": "int64"},
    **{"uchar": "uint8", "ushort": "uint16", "uint": "uint32", "ulong": "uint64"},
    **{"half": "float16", "float": "float32", "double": "float64"},
}
# What else a parameter of a type takes, besides the integer of the other sign.
_ALSO = {"float32": ("complex64",), "float64": ("complex128",), "int16": ("float16", "bfloat16")}
_QUALIFIERS = {"global", "constant", "const", "restrict", "volatile"}


class Parameter(NamedTuple):
    text: str
    dtype: str
    is_pointer: bool
    is_written: bool


def _parse(text: str, macros: set[str]) -> Parameter | None:
    before, star, _ = text.partition("*")
    words = [word.lstrip("_") for word in before.split()]
    types = [word for word in (words if star else words[:-1]) if word not in _QUALIFIERS]
    name = "".join(types).replace("unsigned", "u")
    if name not in _DTYPES or macros.intersection(text.replace("*", " ").split()) or "[" in text:
        return None
    is_written = bool(star) and not {"const", "constant"}.intersection(words)
    return Parameter(" ".join(text.split()), _DTYPES[name], bool(star), is_written)


def parameters_of(kernel: str, source: str, defines: str) -> list[Parameter | None]:
    """None stands for an unknown type. The list is empty if the declaration is in doubt."""
    source = re.sub(r"/\*.*?\*/|//[^\n]*", " ", source, flags=re.DOTALL)
    macros = set(re.findall(r"(?:#\s*define\s+|-D)(\w+)", f"{source} {defines}"))
    # With two mentions, an #if may choose the one that this cannot read.
    mentions = re.findall(rf"\b{re.escape(kernel)}\b", source)
    found = re.search(rf"\bvoid\s+{re.escape(kernel)}\s*\(([^()#\\]*)\)", source)
    if len(mentions) != 1 or not found:
        return []
    return [_parse(each, macros) for each in found[1].split(",")]


def _suits(dtype: str, parameter: Parameter) -> bool:
    wanted = parameter.dtype.removeprefix("u")
    takes_bytes = parameter.is_pointer and wanted == "int8"
    is_flag = (dtype, wanted) == ("bool", "int8")
    return takes_bytes or is_flag or dtype.removeprefix("u") in (wanted, *_ALSO.get(wanted, ()))


def check_arguments(kernel: str, parameters: list[Parameter | None], values: Any) -> None:
    if len(parameters) != len(values):  # which the C API reports
        return
    for position, (parameter, value) in enumerate(zip(parameters, values, strict=True)):
        is_memory = isinstance(value, (Buffer, Tensor))
        if parameter is None or value is None:
            continue
        subject = f"argument {position} of {kernel}, `{parameter.text}`,"
        if is_memory != parameter.is_pointer:
            wanted = "tensor or a buffer" if parameter.is_pointer else f"numpy.{parameter.dtype}"
            raise InvalidArgumentError(f"{subject} takes a {wanted}")
        if parameter.is_written and extent_of(value)[0].readonly:
            raise InvalidArgumentError(f"{subject} is not const, but the memory is read-only")
        if isinstance(value, (Buffer, bytes)):
            continue
        dtype = value._element.name if is_memory else value.__array__().dtype.name
        if not _suits(dtype, parameter):
            raise InvalidArgumentError(f"{subject} takes {parameter.dtype}, and not {dtype}")
