"""The types that a kernel's parameters have in its source, where its module tells them."""

import re
from collections.abc import Iterable

from softwarp.abi.protocol import KERNEL_TYPE_MARK, Parameter
from softwarp.worker.demangle import demangle

_NOTED = re.compile(rf"{KERNEL_TYPE_MARK} ([\w$.]+) (_ZTS\w+)".encode())


def noted_in(contents: Iterable[bytes]) -> dict[str, str]:
    """The mangled type of each kernel that softwarp compiled from source."""
    return {
        kernel.decode(): type_.decode()
        for content in contents
        for kernel, type_ in _NOTED.findall(content)
    }


def annotate(parameters: list[Parameter], mangled: str) -> None:
    """From the kernel's symbol, or from its type."""
    types = _parameter_types(demangle(mangled))
    if len(types) == len(parameters):  # a compiler may drop an empty struct, or split a large one
        for parameter, type_ in zip(parameters, types, strict=True):
            parameter["declared"] = type_


def _parameter_types(signature: str) -> list[str]:
    """Those within its last parentheses."""
    types: list[str] = []
    depth, end = 0, len(signature) - 1
    for position in reversed(range(len(signature) if signature.endswith(")") else 0)):
        character = signature[position]
        depth += (character in ")>]}") - (character in "(<[{")
        if depth == 0 or (depth == 1 and character == ","):
            types.insert(0, signature[position + 1 : end].strip())
            end = position
        if depth == 0:
            break
    return types
