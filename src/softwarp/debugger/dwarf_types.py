"""From DWARF's entries to the types of C."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from softwarp.abi.kernels import LOCAL_WINDOW, SHARED_WINDOW
from softwarp.debugger import c_types
from softwarp.debugger.c_types import Array, CType, Kind, Member, Pointer, Record, Scalar
from softwarp.errors import DebuggerError, Error

WINDOWS = {6: LOCAL_WINDOW, 8: SHARED_WINDOW}  # by NVIDIA's address classes
_KINDS = {2: Kind.BOOLEAN, 4: Kind.FLOAT, 5: Kind.SIGNED, 6: Kind.SIGNED}  # by encoding
_RECORDS = ("structure_type", "class_type", "union_type")
_MOST_ORIGINS = 8  # damaged ones may go round in a circle
TYPE_TAGS = ("base_type", "typedef", "enumeration_type", *_RECORDS)


@contextmanager
def reading() -> Iterator[None]:
    """The library reads entries when they are first used, and raises many kinds if they are bad."""
    try:
        yield
    except Error:
        raise
    except Exception as error:
        raise DebuggerError(f"the debugging information is damaged: {error!r}") from None


def tag_of(entry: Any) -> str:
    return str(entry.tag).removeprefix("DW_TAG_")


def holder_of(entry: Any, name: str) -> Any:
    """The entry that has the attribute: itself, what it is an instance of, or None."""
    for _ in range(_MOST_ORIGINS):
        if f"DW_AT_{name}" in entry.attributes:
            return entry
        if not (origin := {"DW_AT_abstract_origin", "DW_AT_specification"} & {*entry.attributes}):
            break
        entry = entry.get_DIE_from_attribute(origin.pop())
    return None


@reading()
def attribute(entry: Any, name: str, default: Any = None) -> Any:
    holder = holder_of(entry, name)
    value = holder.attributes[f"DW_AT_{name}"].value if holder else default
    return value.decode(errors="replace") if isinstance(value, bytes) else value


@reading()
def type_of(entry: Any) -> CType:
    """Of a variable or a member, or what a type is derived from."""
    holder = holder_of(entry, "type")
    return described_by(holder.get_DIE_from_attribute("DW_AT_type")) if holder else c_types.VOID


@reading()
def described_by(entry: Any) -> CType:
    tag, name, size = tag_of(entry), attribute(entry, "name", ""), attribute(entry, "byte_size", 0)
    if name in c_types.HALVES:
        return c_types.HALVES[name]
    if tag == "base_type" and size in (1, 2, 4, 8):
        return Scalar(name, size, _KINDS.get(attribute(entry, "encoding"), Kind.UNSIGNED))
    if tag == "enumeration_type":
        values = {attribute(c, "const_value"): attribute(c, "name") for c in entry.iter_children()}
        base = type_of(entry)
        return Scalar(name, size, base.kind if isinstance(base, Scalar) else Kind.SIGNED, values)
    if tag in ("pointer_type", "reference_type", "rvalue_reference_type"):
        window = WINDOWS.get(attribute(entry, "address_class"), 0)
        return Pointer(type_of(entry), tag != "pointer_type", window)
    if tag == "array_type":
        type_ = type_of(entry)
        for bounds in reversed([*entry.iter_children()]):
            count = attribute(bounds, "count", attribute(bounds, "upper_bound", -1) + 1)
            type_ = Array(type_, count if 0 <= count < 1 << 31 else 0)
        return type_
    if tag in _RECORDS:
        return Record(name or "{...}", size, partial(_members, entry))
    if tag in ("typedef", "const_type", "volatile_type", "restrict_type"):
        return type_of(entry)
    return Record(name or tag.removesuffix("_type"), size)


@reading()
def _members(record: Any) -> list[Member]:
    """Numba gives a variable that has had several types a variant for each."""
    for part in record.iter_children():
        if tag_of(part) == "variant_part":
            discriminant = _member(part.get_DIE_from_attribute("DW_AT_discr"))
            return [
                _member(entry)._replace(tag=(discriminant, attribute(variant, "discr_value")))
                for variant in part.iter_children()
                for entry in variant.iter_children()
            ]
    return [
        _member(entry)
        for entry in record.iter_children()
        if tag_of(entry) in ("member", "inheritance") and not attribute(entry, "declaration")
    ]


def _member(entry: Any) -> Member:
    type_, offset = type_of(entry), attribute(entry, "data_member_location", 0)
    if isinstance(offset, list):  # an expression that adds one number
        offset = unsigned_number(offset[1:])
    name, width = attribute(entry, "name", ""), attribute(entry, "bit_size")
    if not width:
        return Member(name, type_, offset)
    if (start := attribute(entry, "data_bit_offset")) is not None:
        offset, lowest = start // (8 * type_.size) * type_.size, start % (8 * type_.size)
    else:  # it counts from the highest bit
        lowest = (
            8 * attribute(entry, "byte_size", type_.size) - attribute(entry, "bit_offset") - width
        )
    return Member(name, type_, offset, range(lowest, lowest + width))


def unsigned_number(groups: list[int]) -> int:
    """From LEB128."""
    return sum((group & 0x7F) << 7 * i for i, group in enumerate(groups))
