"""How the text spells enumerations and mnemonics, in both directions."""

import re
from collections.abc import Iterable
from enum import IntEnum
from functools import cache
from typing import Any, TypeVar

from softwarp.hsail import enumerations as brig
from softwarp.hsail.entries import Modifiers
from softwarp.hsail.enumerations import Kind
from softwarp.hsail.forms import KINDS, implied
from softwarp.hsail.opcodes import Opcode
from softwarp.hsail.types import Type

Member = TypeVar("Member", bound=IntEnum)

_IRREGULAR = {
    "RELAXED": "rlx", "SC_ACQUIRE": "scacq", "SC_RELEASE": "screl", "SC_ACQUIRE_RELEASE": "scar",
    "WORKITEM": "wi", "WAVEFRONT": "wave", "WORKGROUP": "wg", "AMD_GCN": "region",
    "AMD_GCN_REGIONALLOC": "amd_gcn_region_alloc", "AMD_GCN_ATOMICNORET": "amd_gcn_atomicNoRet",
    "AMD_GCN_APPEND": "amd_gcn_atomic_append", "AMD_GCN_CONSUME": "amd_gcn_atomic_consume",
}  # fmt: skip
_DIRECTIONS = {"NEAR": "near", "ZERO": "zero", "PLUS": "up", "MINUS": "down", "DEFAULT": "default"}

# The modifiers of each kind, in their order. `v` is the length of a vector operand.
_ORDER = {
    Kind.INST_ADDR: "segment type",
    Kind.INST_ATOMIC: "operation segment order scope equiv type",
    Kind.INST_BASIC: "type",
    Kind.INST_BR: "width type",
    Kind.INST_CMP: "compare ftz pack type source_type",
    Kind.INST_CVT: "ftz round type source_type",
    Kind.INST_IMAGE: "v geometry equiv type image_type coord_type",
    Kind.INST_LANE: "v width type source_type",
    Kind.INST_MEM: "v segment align const equiv width type",
    Kind.INST_MEM_FENCE: "order scope",
    Kind.INST_MOD: "ftz round pack type",
    Kind.INST_QUERY_IMAGE: "geometry image_query type image_type",
    Kind.INST_QUERY_SAMPLER: "sampler_query type",
    Kind.INST_QUEUE: "segment order type",
    Kind.INST_SEG: "segment type",
    Kind.INST_SEG_CVT: "segment nonull type source_type",
    Kind.INST_SIGNAL: "operation order type signal_type",
    Kind.INST_SOURCE_TYPE: "v type source_type",
}


def spell(member: IntEnum) -> str:
    name = member.name
    if isinstance(member, brig.Round) and member:
        words = name.split("_")
        direction = next(_DIRECTIONS[word] for word in words if word in _DIRECTIONS)
        suffix = "i" * ("INTEGER" in words) + "_sat" * ("SAT" in words)
        return "s" * ("SIGNALING" in words) + direction + suffix
    if isinstance(member, brig.Pack):
        name = name.replace("SAT", "_SAT")
    if isinstance(member, brig.Width | brig.Alignment):
        word = "all" if name == "ALL" else name.rpartition("_")[2]
        return f"{'width' if isinstance(member, brig.Width) else 'align'}({word})"
    return _IRREGULAR.get(name) or name.lower().removeprefix("geometry_")


def spellings(members: Iterable[Member]) -> dict[str, Member]:
    unspelt = ("NONE", "UNDEF")
    return {spell(member): member for member in members if member.name not in unspelt}


TYPES = spellings(type_ for type_ in Type if not type_.is_array)
_WORDS: dict[str, dict[str, Any]] = {
    **dict.fromkeys(("type", "source_type", "image_type", "coord_type", "signal_type"), TYPES),
    **{flag: {flag: True} for flag in ("ftz", "const", "nonull")},
    "v": {f"v{length}": length for length in (2, 3, 4)},
    "equiv": {f"equiv({number})": number for number in range(256)},
    "segment": spellings([*brig.Segment][2:]),
    "round": spellings([*brig.Round][2:]),
    "operation": spellings(brig.AtomicOperation),
    "order": spellings(brig.MemoryOrder),
    "scope": spellings(brig.MemoryScope),
    "width": spellings(brig.Width),
    "align": spellings(brig.Alignment),
    "compare": spellings(brig.CompareOperation),
    "pack": spellings(brig.Pack),
    "geometry": spellings(brig.ImageGeometry),
    "image_query": spellings(brig.ImageQuery),
    "sampler_query": spellings(brig.SamplerQuery),
}
_OPCODES = spellings(Opcode)
# AMD's older tools wrote `gcn_min` and `amd_rdimagelod`.
_OPCODES |= {re.sub("^amd_(?=gcn)|mipmap_", "", word): opcode for word, opcode in _OPCODES.items()}


def integer(text: str) -> int | None:
    """A constant as C writes it."""
    if not re.fullmatch("0[xX][0-9a-fA-F]{1,64}|0[0-7]{0,64}|[1-9][0-9]{0,64}", text):
        return None
    return int(text, 16 if text[1:2] in ("x", "X") else 8 if text[0] == "0" else 10)


def _take(parts: list[str], words: dict[str, Any]) -> Any:
    """Removes the longest run of first parts that is a word."""
    for count in range(min(len(parts), 4), 0, -1):
        if (word := "_".join(parts[:count])) in words:
            del parts[:count]
            return words[word]
    return None


def _plainly(found: re.Match[str]) -> str:
    number = integer(word := found[1].strip())
    return f"({word if number is None else number})"


@cache
def parse_mnemonic(text: str) -> tuple[Modifiers, int] | str:
    """With the length of its vector, or else the part that is not understood."""
    parts = re.sub(r"\s*\((.*?)\)", _plainly, text).split("_")
    if (opcode := _take(parts, _OPCODES)) is None:
        return parts[0]
    taken = {name: _take(parts, _WORDS[name]) for name in _ORDER[KINDS[opcode]].split()}
    if parts:
        return "_" + parts[0]
    spelt = {name: value for name, value in taken.items() if value is not None}
    length = spelt.pop("v", 1)
    if opcode is Opcode.MEMFENCE:
        spelt["group_scope"] = spelt.get("scope", brig.MemoryScope.NONE)
    return Modifiers(opcode, **implied(Modifiers(opcode, **spelt)) | spelt), length


def has_length(opcode: Opcode) -> bool:
    return _ORDER[KINDS[opcode]].startswith("v ")


@cache
def mnemonic(given: Modifiers, length: int = 1) -> str:
    unspelt = Modifiers._field_defaults | implied(given) | {"v": 1}
    parts = [spell(given.opcode)]
    for name in _ORDER[KINDS[given.opcode]].split():
        value = length if name == "v" else getattr(given, name)
        if value != unspelt[name]:
            word = next((word for word, known in _WORDS[name].items() if known == value), None)
            parts.append(word or (spell(value) if isinstance(value, IntEnum) else f"v{value}"))
    return "_".join(parts)
