"""The valid forms of each opcode: its kind of record, its modifiers and its operands.

An operand is written `role`, or `role:type` if its type is not the instruction's, and then `*N` if
it is a vector. The type is one of HSAIL's, or the name of the field that holds it.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from enum import StrEnum
from functools import cache
from itertools import product
from typing import Any, NamedTuple

from softwarp.hsail.entries import Modifiers
from softwarp.hsail.enumerations import (
    Alignment,
    AtomicOperation,
    CompareOperation,
    ImageGeometry,
    ImageQuery,
    Kind,
    MemoryOrder,
    MemoryScope,
    Pack,
    Round,
    SamplerQuery,
    Segment,
    Width,
)
from softwarp.hsail.opcodes import Opcode
from softwarp.hsail.types import Type


class Role(StrEnum):
    DESTINATION = "d"
    SOURCE = "s"  # a register, a constant or WAVESIZE
    REGISTER = "r"
    IMMEDIATE = "i"  # a constant or WAVESIZE
    CONSTANT = "c"
    NO_WAVESIZE = "n"  # a register or a constant
    ADDRESS = "a"
    LABEL = "label"
    LABELS = "labels"
    FUNCTION = "function"
    FUNCTIONS = "functions"
    SIGNATURE = "signature"
    ARGUMENTS = "arguments"
    FBARRIER = "fbarrier"
    FBARRIER_OR_REGISTER = "f"


class Slot(NamedTuple):
    role: Role
    type: Type
    lengths: tuple[int, ...]  # 1 is no vector


class Form(NamedTuple):
    operands: str
    allowed: Mapping[str, Collection[object]]  # any other field must have its default

    def first_mismatch(self, given: Modifiers) -> int:
        """The index of a field; past the last if the form fits."""
        for index, (name, default) in enumerate(Modifiers._field_defaults.items(), 1):
            if given[index] not in self.allowed.get(name, (default,)):
                return index
        return len(given)


KINDS: dict[Opcode, Kind] = {}
_FORMS: dict[Opcode, list[Form]] = defaultdict(list)


@cache
def nearest_form(given: Modifiers) -> tuple[Form, str | None]:
    """With the field that does not fit it, if any."""
    form = max(_FORMS[given.opcode], key=lambda form: form.first_mismatch(given))
    return form, (*Modifiers._fields, None)[form.first_mismatch(given)]


@cache
def slots(given: Modifiers) -> tuple[Slot, ...]:
    found = []
    pattern = r"(\w+)(?::(\w+))?(?:\*(\d+))?"
    for role, name, lengths in re.findall(pattern, nearest_form(given)[0].operands):
        type_ = getattr(given, name or "type", None)
        type_ = Type[name.upper()] if type_ is None else type_
        found.append(Slot(Role(role), type_, tuple(map(int, lengths or "1"))))
    return tuple(found)


def implied(given: Modifiers) -> dict[str, Any]:
    """What the text leaves out, for an instruction of these types."""
    allowed = nearest_form(given)[0].allowed
    found = {name: next(iter(allowed[name])) for name in ("round", "width") if name in allowed}
    if "align" in allowed:
        found["align"] = Alignment.ALIGN_1
    if "segment" in allowed:
        found["segment"] = _UNSPELT_SEGMENTS.get(given.opcode, Segment.FLAT)
    if given.opcode in _UNSPELT_TYPE:
        found["type"] = Type.B32
    return found


def _define(opcodes: str, kind: str, types: Iterable[Type], operands: str, **allowed: Any) -> None:
    for name in opcodes.split():
        opcode = Opcode[name.upper().replace("GCN_", "AMD_GCN_").replace("MIP_", "AMD_MIPMAP_")]
        KINDS[opcode] = Kind[f"INST_{kind.upper()}"]
        _FORMS[opcode].append(Form(operands, {"type": [*types] or [Type.NONE], **allowed}))


def _types(pattern: str) -> list[Type]:
    return [type_ for type_ in Type if re.fullmatch(pattern, str(type_))]


def _members(kind: Any, names: str) -> list[Any]:
    return [kind[name.upper()] for name in names.split()]


def _widths(default: Width) -> list[Width]:
    return [default, *[*Width][1:]]


_UNSPELT_SEGMENTS = {
    Opcode.ALLOCA: Segment.PRIVATE,
    Opcode.AMD_GCN_APPEND: Segment.AMD_GCN,
    Opcode.AMD_GCN_CONSUME: Segment.AMD_GCN,
}
_UNSPELT_TYPE = _members(Opcode, "amd_gcn_madu amd_gcn_mads amd_gcn_mqsad4 amd_gcn_regionalloc")

_EITHER = (False, True)
_U32, _U64, _B1, _B32, _F32 = [Type.U32], [Type.U64], [Type.B1], [Type.B32], [Type.F32]
_INTEGERS, _WORDS, _UNSIGNED = _types("[us](32|64)"), _types("[us]32"), _types("u(32|64)")
_BITS, _FLOATS, _PACKED = _types("b(32|64)"), _types(r"f\d+"), _types(r".\d+x\d+")
_PACKED_INTEGERS, _PACKED_FLOATS = _types(r"[us]\d+x\d+"), _types(r"f\d+x\d+")
_HANDLES, _SIGNALS = _types("..img|samp"), _types("sig..")
_ONE, _TWO = _members(Pack, "p s"), _members(Pack, "pp ps sp ss")
_FLOAT_ROUNDING = [*Round][1:6]
_INTEGER_ROUNDING = [Round.INTEGER_ZERO, *[*Round][6:]]
_ORDERS, _SCOPES = [*MemoryOrder][1:], [*MemoryScope][2:]
_ACQUIRES = _members(MemoryOrder, "relaxed sc_acquire")
_RELEASES = _members(MemoryOrder, "relaxed sc_release")
_ANY_EQUIV = range(256)


def _define_arithmetic() -> None:
    saturating = _TWO + _members(Pack, "ppsat pssat spsat sssat")
    _define("add sub mul div max min mulhi", "mod", _INTEGERS, "d s s")
    _define("add sub mul", "mod", _PACKED_INTEGERS, "d s s", pack=saturating)
    _define("max min mulhi", "mod", _PACKED_INTEGERS, "d s s", pack=_TWO)
    _define("abs neg", "mod", _types("s(32|64)"), "d s")
    _define("abs neg", "mod", _types(r"s\d+x\d+"), "d s", pack=_ONE)
    _define("mad", "mod", _INTEGERS, "d s s s")
    flushes, rounds = {"ftz": _EITHER}, {"ftz": _EITHER, "round": _FLOAT_ROUNDING}
    for opcodes, operands, modifiers in (
        ("add sub mul div", "d s s", rounds), ("max min", "d s s", flushes),
        ("copysign", "d s s", {}), ("fract sqrt", "d s", rounds),
        ("ceil floor rint trunc", "d s", flushes), ("abs neg", "d s", {}),
    ):  # fmt: skip
        packs = _ONE if operands == "d s" else _TWO
        _define(opcodes, "mod", _FLOATS, operands, **modifiers)
        _define(opcodes, "mod", _PACKED_FLOATS, operands, pack=packs, **modifiers)
    _define("mad fma", "mod", _FLOATS, "d s s s", **rounds)
    _define("rem carry borrow", "basic", _INTEGERS, "d s s")
    _define("mul24 mul24hi", "basic", _WORDS, "d s s")
    _define("mad24 mad24hi", "basic", _WORDS, "d s s s")
    _define("class", "source_type", _B1, "d s:source_type n:u32", source_type=_FLOATS)
    _define("nsin ncos nlog2 nexp2", "basic", _F32, "d s")
    _define("nsqrt nrsqrt nrcp", "basic", _FLOATS, "d s")
    _define("nfma", "basic", _FLOATS, "d s s s")


def _define_bits() -> None:
    _define("shl shr", "basic", _INTEGERS + _PACKED_INTEGERS, "d s s:u32")
    _define("and or xor", "basic", _B1 + _BITS, "d s s")
    _define("not", "basic", _B1 + _BITS, "d s")
    _define("popcount", "source_type", _U32, "d s:source_type", source_type=_BITS)
    _define("firstbit lastbit", "source_type", _U32, "d s:source_type", source_type=_INTEGERS)
    _define("bitmask", "basic", _BITS, "d s:u32 s:u32")
    _define("bitselect", "basic", _BITS, "d s s s")
    _define("bitrev", "basic", _BITS, "d s")
    _define("bitextract", "basic", _INTEGERS, "d s s:u32 s:u32")
    _define("bitinsert", "basic", _INTEGERS, "d s s s:u32 s:u32")
    _define("bitalign bytealign", "basic", _B32, "d s s s")
    _define("lerp", "basic", [Type.U8X4], "d s s s")
    differences, bytes_ = "d s:source_type s:source_type s", [Type.U8X4]
    _define("sad", "source_type", _U32, differences, source_type=_types("u32|u8x4|u16x2"))
    _define("sadhi", "source_type", [Type.U16X2], differences, source_type=bytes_)
    _define("packcvt", "source_type", bytes_, "d" + " s:f32" * 4, source_type=_F32)
    _define("unpackcvt", "source_type", _F32, "d s:u8x4 c:u32", source_type=bytes_)


def _define_movement() -> None:
    _define("mov", "basic", _types("b(1|32|64|128)") + _INTEGERS + _FLOATS, "d s")
    _define("mov", "basic", _HANDLES + _SIGNALS, "d r")
    _define("cmov", "basic", _B1 + _BITS, "d s:b1 s s")
    for whole, part in ((Type.B64, Type.B32), (Type.B128, Type.B32), (Type.B128, Type.B64)):
        count = whole.bits // part.bits
        _define("combine", "source_type", [whole], f"d s:{part}*{count}", source_type=[part])
        _define("expand", "source_type", [part], f"d*{count} s:{whole}", source_type=[whole])
    narrow = [type_ for type_ in _PACKED if type_.bits < 128]
    _define("shuffle", "basic", narrow, "d s s c:b32")
    _define("unpacklo unpackhi", "basic", narrow, "d s s")
    for packed in _PACKED:
        is_widened = packed.family != "f" and packed.element.bits < 32
        part = Type[f"{packed.family.upper()}32"] if is_widened else packed.element
        _define("cmov", "basic", [packed], f"d s:{packed.unsigned} s s")
        _define("pack", "source_type", [packed], f"d s s:{part} s:u32", source_type=[part])
        _define("unpack", "source_type", [part], f"d s:{packed} s:u32", source_type=[packed])


def _define_comparison_and_conversion() -> None:
    for source in _B1 + _BITS + _INTEGERS + _FLOATS + _PACKED:
        _define(
            "cmp", "cmp", [source.unsigned] if source.is_packed else _B1 + _INTEGERS + _FLOATS,
            "d s:source_type s:source_type", source_type=[source],
            compare=[*CompareOperation][: {"b": 2, "f": None}.get(source.family, 6)],
            pack=[Pack.PP if source.is_packed else Pack.NONE], ftz=(False, source.family == "f"),
        )  # fmt: skip
    for to, source in product(_types(r"b1|[usf]\d+"), repeat=2):
        families = to.family + source.family
        if to.bits == source.bits and families.count("f") != 1:
            continue
        rounding = [Round.NONE]
        if families in ("fu", "fs") or (families == "ff" and to.bits < source.bits):
            rounding = _FLOAT_ROUNDING
        elif families in ("uf", "sf"):
            rounding = _INTEGER_ROUNDING
        _define(
            "cvt", "cvt", [to], "d s:source_type", source_type=[source], round=rounding,
            ftz=(False, source.family == "f"),
        )  # fmt: skip


def _define_memory() -> None:
    def segments(names: str) -> list[Segment]:
        return _members(Segment, names)

    values = _types(r"[usf]\d+|b128")
    access = {"align": [*Alignment][1:], "equiv": _ANY_EQUIV}
    load = {"width": _widths(Width.WIDTH_1), **access}
    anything, writable = values + _HANDLES + _SIGNALS, segments("flat global group private spill")
    _define("ld", "mem", anything, "d*1234 a", segment=[*Segment][1:4], const=_EITHER, **load)
    _define("ld", "mem", anything, "d*1234 a", segment=[*Segment][4:9], **load)
    _define("st", "mem", values + _SIGNALS, "s*1234 a", segment=writable, **access)
    _define("st", "mem", anything, "s*1234 a", segment=[Segment.ARG], **access)
    _define("gcn_ld", "mem", values, "d*1234 a", segment=[Segment.AMD_GCN], **load)
    _define("gcn_st", "mem", values, "s*1234 a", segment=[Segment.AMD_GCN], **access)
    _define("alloca", "mem", _U32, "d s", segment=[Segment.PRIVATE], align=access["align"])
    _define("lda", "addr", _UNSIGNED, "d a", segment=[*Segment][1:7])
    _define("nullptr", "seg", _UNSIGNED, "d", segment=segments("flat group private kernarg"))
    converts, windows = {"source_type": _UNSIGNED, "nonull": _EITHER}, segments("group private")
    _define("ftos stof", "seg_cvt", _UNSIGNED, "d s:source_type", segment=windows, **converts)
    windows = [Segment.GLOBAL, *windows]
    _define("segmentp", "seg_cvt", _B1, "d s:source_type", segment=windows, **converts)
    for scope in _SCOPES:
        _define(
            "memfence", "mem_fence", (), "", order=_ORDERS[1:], scope=[scope], group_scope=[scope]
        )
    for opcodes, operands, orders in (
        ("addqueuewriteindex", "d a s", _ORDERS), ("casqueuewriteindex", "d a s s", _ORDERS),
        ("ldqueuereadindex ldqueuewriteindex", "d a", _ACQUIRES),
        ("stqueuereadindex stqueuewriteindex", "a s", _RELEASES),
    ):  # fmt: skip
        _define(opcodes, "queue", _U64, operands, segment=segments("flat global"), order=orders)


def _define_atomics() -> None:
    """The variant `""` returns the old value, and `"noret"` does not."""
    both, signed = ("", "noret"), _types("s(32|64)")
    in_group = {"segment": [Segment.GROUP], "scope": _SCOPES[:2], "equiv": _ANY_EQUIV}
    in_global = {"segment": [Segment.FLAT, Segment.GLOBAL], "scope": _SCOPES, "equiv": _ANY_EQUIV}
    waits = "wait_eq wait_ne wait_lt wait_gte"
    for holders, variants, names, types, sources, orders in (
        ("atomic signal", both, "and or xor", _BITS, "s", _ORDERS),
        ("atomic signal", both, "add sub", _INTEGERS, "s", _ORDERS),
        ("atomic signal", [""], "exch", _BITS, "s", _ORDERS),
        ("atomic signal", [""], "cas", _BITS, "s s", _ORDERS),
        ("atomic signal", [""], "ld", _BITS, "", _ACQUIRES),
        ("atomic signal", ["noret"], "st", _BITS, "s", _RELEASES),
        ("atomic", both, "min max", _INTEGERS, "s", _ORDERS),
        ("atomic", both, "wrapinc wrapdec", _UNSIGNED, "s", _ORDERS),
        ("signal", [""], waits, signed, "s", _ACQUIRES),
        ("signal", [""], waits.replace("_", "timeout_"), signed, "s s:u64", _ACQUIRES),
        ("gcn_atomic", both, "add min max", _F32, "s", _ORDERS),
        ("gcn_atomic", both, "min max", [Type.F64], "s", _ORDERS),
    ):
        what = {"operation": _members(AtomicOperation, names), "order": orders}
        for holder, variant in product(holders.split(), variants):
            opcode, result = holder + variant, "" if variant else "d"
            if holder == "signal":
                operands = f"{result} r:signal_type {sources}"
                _define(opcode, "signal", types, operands, signal_type=_SIGNALS, **what)
                continue
            for where in (in_group, in_global) if holder == "atomic" else (in_group,):
                _define(opcode, "atomic", types, f"{result} a {sources}", **where, **what)


def _define_images() -> None:
    texels, readable, writable = _types("[usf]32|f16"), _types("r.img"), _types("(wo|rw)img")
    for geometry in ImageGeometry:
        at = f"s:coord_type*{geometry.axes + geometry.is_array}"
        channels = "*1" if geometry.is_depth else "*4"
        where = {"geometry": [geometry], "equiv": _ANY_EQUIV}
        slopes = f"s:f32*{geometry.axes} " * 2
        for opcode, rest in (
            ("rdimage", ""),
            ("mip_rdimagelod", "s:f32"),
            ("mip_rdimagegrad", slopes),
        ):
            if geometry is not ImageGeometry.GEOMETRY_1DB:
                _define(
                    opcode, "image", texels, f"d{channels} r:image_type r:samp {at} {rest}",
                    image_type=[Type.ROIMG], coord_type=_types("[sf]32"), **where,
                )  # fmt: skip
        stored = "r" if geometry.is_depth else "s"
        for name, role, images in ("ldimage", "d", readable), ("stimage", stored, writable):
            for opcode, level in (name, ""), (f"mip_{name}mip", "r:u32"):
                operands = f"{role}{channels} r:image_type {at} {level}"
                _define(
                    opcode, "image", texels, operands, image_type=images, coord_type=_U32, **where
                )
        queries = [*ImageQuery][: geometry.axes] + [ImageQuery.ARRAY] * geometry.is_array
        queries += [ImageQuery.CHANNELORDER, ImageQuery.CHANNELTYPE]
        has_levels = geometry < ImageGeometry.GEOMETRY_1DB
        levels = [("mip_queryimage", [ImageQuery.NUMMIPLEVELS])] * has_levels
        for opcode, asked in ("queryimage", queries), *levels:
            _define(
                opcode, "query_image", _U32, "d r:image_type", image_type=_types("..img"),
                geometry=[geometry], image_query=asked,
            )  # fmt: skip
    _define("querysampler", "query_sampler", _U32, "d r:samp", sampler_query=[*SamplerQuery])


def _define_control() -> None:
    each, all_ = _widths(Width.WIDTH_1), [Width.ALL]
    _define("nop ret imagefence", "basic", (), "")
    _define("br", "br", (), "label", width=all_)
    _define("cbr", "br", _B1, "s label", width=each)
    _define("sbr", "br", _UNSIGNED, "s labels", width=each)
    _define("call", "br", (), "arguments function arguments", width=all_)
    _define("scall", "br", _UNSIGNED, "arguments s arguments functions", width=each)
    _define("icall", "br", _UNSIGNED, "arguments r arguments signature", width=each)
    _define("barrier", "br", (), "", width=_widths(Width.ALL))
    _define("wavebarrier", "br", (), "", width=[Width.WAVESIZE])
    _define("initfbar releasefbar", "basic", (), "f:u32")
    _define(
        "joinfbar leavefbar waitfbar arrivefbar", "br", (), "f:u32", width=_widths(Width.WAVESIZE)
    )
    _define("ldf", "basic", _U32, "d fbarrier")
    _define("activelanemask", "lane", [Type.B64], "d*4 s:b1", source_type=_B1, width=each)
    _define("activelanecount", "lane", _U32, "d s:b1", source_type=_B1, width=each)
    _define("activelaneid", "lane", _U32, "d", width=each)
    _define("activelanepermute", "lane", _types("b(1|32|64|128)"), "d s s:u32 s s:b1", width=each)


def _define_special() -> None:
    _define("cuid maxcuid waveid maxwaveid laneid groupbaseptr getdetectexcept", "basic", _U32, "d")
    _define("dim workitemflatid currentworkitemflatid", "basic", _U32, "d")
    _define("workitemflatabsid kernargbaseptr", "basic", _UNSIGNED, "d")
    _define("workitemid workgroupid gridgroups", "basic", _U32, "d c")
    _define("workgroupsize currentworkgroupsize", "basic", _U32, "d c")
    _define("gridsize workitemabsid", "basic", _UNSIGNED, "d c:u32")
    _define("cleardetectexcept setdetectexcept", "basic", _U32, "c")
    _define("clock packetid", "basic", _U64, "d")
    _define("packetcompletionsig", "basic", _SIGNALS, "d")
    _define("debugtrap", "basic", _U32, "s")


def _define_amd() -> None:
    _define("gcn_madu", "basic", _B32, "d:u64 s:u32 s:u32 s:u64")
    _define("gcn_mads", "basic", _B32, "d:s64 s:s32 s:s32 s:s64")
    _define("gcn_min gcn_max", "basic", _WORDS + _FLOATS, "d s s")
    _define("gcn_min3 gcn_med3 gcn_max3", "basic", _WORDS + _F32, "d s s s")
    _define("gcn_bfm", "basic", _B32, "d s s")
    _define("gcn_divrelaxed", "mod", _F32, "d s s", ftz=_EITHER)
    _define("gcn_divrelaxednarrow", "basic", _F32, "d s s")
    _define("gcn_fldexp", "mod", _FLOATS, "d s s:s32", ftz=_EITHER)
    _define("gcn_frexp_exp", "mod", _FLOATS, "d:s32 s", ftz=_EITHER)
    _define("gcn_frexp_mant", "mod", _FLOATS, "d s", ftz=_EITHER)
    _define("gcn_trig_preop", "mod", [Type.F64], "d s s:u32", ftz=_EITHER)
    _define("gcn_regionalloc", "basic", _B32, "i:u32")
    _define("gcn_append gcn_consume", "addr", _U32, "d a", segment=[Segment.AMD_GCN])
    _define("gcn_msad gcn_sadw gcn_sadd", "basic", _B32, "d s s s")
    _define("gcn_qsad", "basic", [Type.B64], "d s s:b32 s")
    _define("gcn_mqsad", "basic", [Type.B64], "d s s:b32 r")
    _define("gcn_mqsad4", "basic", _B32, "d*4 s:b64 s s*4")
    _define("gcn_sleep gcn_priority", "basic", _U32, "s")
    _define("gcn_b4xchg gcn_b32xchg", "basic", _B32, "d r i")
    _define("amd_dg_groupstaticsize amd_dg_grouptotalsize", "basic", _U32, "d")


_define_arithmetic()
_define_bits()
_define_movement()
_define_comparison_and_conversion()
_define_memory()
_define_atomics()
_define_images()
_define_control()
_define_special()
_define_amd()
