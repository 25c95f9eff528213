"""What a code object's note says of its kernels: YAML in version 2, and MessagePack later."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from softwarp.abi.kernels import MAX_ARGUMENT_SIZE, align_up
from softwarp.gcn3.code_object import CodeObject

_YAML_NOTE, _PACKED_NOTE = (b"AMD", 10), (b"AMDGPU", 32)


class Argument(NamedTuple):
    name: str
    kind: str  # such as "by_value" or "hidden_global_offset_x"
    type: str  # as the source spells it, if it is told
    offset: int
    size: int
    pointee_align: int


class Description(NamedTuple):
    arguments: list[Argument]
    max_threads: int | None
    required_block: list[int] | None
    prints: bool


def descriptions(code: CodeObject) -> dict[str, Description]:
    """By the kernels' symbols."""
    for key, read in ((_PACKED_NOTE, _from_packed), (_YAML_NOTE, _from_yaml)):
        if note := code.notes.get(key):
            try:
                return dict(read(note.content))
            except Exception as error:  # of the two libraries, or from a value of another type
                cause = f"the note of metadata is damaged: {type(error).__name__}: {error}"
                raise code.damaged(note.file_offset, cause) from None
    return {}


def _number(value: Any, limit: int = MAX_ARGUMENT_SIZE) -> int:
    if not (isinstance(value, int) and 0 <= value <= limit):
        raise ValueError(f"a size or offset is not from 0 to {limit:,}")
    return value


def _text(value: Any) -> str:
    return str(value) if isinstance(value, str | int | float) else ""


def _description(arguments: list[Argument], most: Any, block: Any, prints: Any) -> Description:
    required = [_number(size) for size in (*block, 1, 1)[:3]] if block and any(block) else None
    return Description(arguments, _number(most or 0) or None, required, bool(prints))


def _from_packed(note: bytes) -> Iterator[tuple[str, Description]]:
    import msgpack

    whole = msgpack.unpackb(note)
    for kernel in whole["amdhsa.kernels"]:
        arguments = [
            Argument(
                _text(a.get(".name")), _text(a[".value_kind"]), _text(a.get(".type_name")),
                _number(a[".offset"]), _number(a[".size"]), _number(a.get(".pointee_align", 1)),
            )
            for a in kernel.get(".args", ())
        ]  # fmt: skip
        sizes = kernel.get(".max_flat_workgroup_size"), kernel.get(".reqd_workgroup_size")
        symbol = kernel[".symbol"].removesuffix(".kd")
        yield symbol, _description(arguments, *sizes, whole.get("amdhsa.printf"))


def _from_yaml(note: bytes) -> Iterator[tuple[str, Description]]:
    import yaml

    whole = yaml.safe_load(note.rstrip(b"\0"))
    for kernel in whole.get("Kernels", ()):
        arguments, end = [], 0
        for a in kernel.get("Args", ()):
            kind = re.sub(r"(?<!^)(?=[A-Z])", "_", a["ValueKind"]).lower()
            offset = _number(align_up(end, _number(a["Align"])))
            end = offset + _number(a["Size"])
            name = _text(a.get("Name"))
            type_ = _text(a.get("TypeName"))
            align = a.get("PointeeAlign", 1)
            arguments.append(Argument(name, kind, type_, offset, end - offset, _number(align)))
        most = kernel.get("CodeProps", {}).get("MaxFlatWorkGroupSize")
        block = kernel.get("Attrs", {}).get("ReqdWorkGroupSize")
        yield _text(kernel["Name"]), _description(arguments, most, block, whole.get("Printf"))
