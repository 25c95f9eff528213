"""Registers and constants, by the numbers that instructions give them."""

import struct
from dataclasses import dataclass
from typing import Self

FLAT_SCRATCH, XNACK_MASK, VCC, TRAP_BASE, TRAP_MEMORY, TRAP_TEMPORARIES = range(102, 114, 2)
M0, EXEC, VCCZ, EXECZ, SCC, LDS_DIRECT, LITERAL, VGPR = 124, 126, 251, 252, 253, 254, 255, 256
SGPRS = FLAT_SCRATCH

_PAIRS = {
    FLAT_SCRATCH: "flat_scratch", XNACK_MASK: "xnack_mask", VCC: "vcc", TRAP_BASE: "tba",
    TRAP_MEMORY: "tma", EXEC: "exec",
}  # fmt: skip
_FLAGS = {VCCZ: "src_vccz", EXECZ: "src_execz", SCC: "src_scc"}
_OF_LATER_CHIPS = {
    125: "null", 235: "src_shared_base", 236: "src_shared_limit", 237: "src_private_base",
    238: "src_private_limit", 239: "src_pops_exiting_wave_id",
}  # fmt: skip
_INTEGERS = dict(enumerate([*range(65), *range(-1, -17, -1)], 128))
_REALS = dict(enumerate([0.5, -0.5, 1.0, -1.0, 2.0, -2.0, 4.0, -4.0, 0.15915494309189532], 240))
_PACKINGS = {16: "<e", 32: "<f", 64: "<d"}


class Undefined(Exception):
    """The bits are no instruction."""


def width_of(type_: str) -> int:
    return 64 if type_ == "mask" else int(type_[1:])


def _real_bits(real: float, width: int) -> int:
    return int.from_bytes(struct.pack(_PACKINGS[width], real), "little")


def _spelling(bits: int, type_: str) -> str:
    width = width_of(type_) if width_of(type_) in _PACKINGS else 32
    signed = (bits + (1 << width - 1)) % (1 << width) - (1 << width - 1)
    if signed in _INTEGERS.values():
        return str(signed)
    for real in _REALS.values():
        if bits == _real_bits(real, width) and (width > 16 or type_ == "f16"):
            return str(real if width == 64 else round(real, 8))
    return hex(bits)


@dataclass(frozen=True, slots=True)
class Operand:
    """An operand of a decoded instruction. `str` gives it in LLVM's syntax."""

    field: str  # the name of the field that it comes from
    type: str  # such as "f32" or "b128"; "mask" has a bit for each lane
    text: str  # without modifiers
    register: int | None = None  # the first one's number as a source, so that v0 is 256
    value: int = 0  # the bits, if it is no register
    negate: bool = False
    absolute: bool = False
    sign_extend: bool = False
    flaw: str = ""  # why a GPU could not use it, although it can be decoded

    @property
    def words(self) -> int:
        return -(-width_of(self.type) // 32)

    @property
    def is_vector(self) -> bool:
        return self.register is not None and self.register >= VGPR

    def __str__(self) -> str:
        text = f"|{self.text}|" if self.absolute else self.text
        if self.negate:
            return f"neg({text})" if self.register is None and not self.absolute else f"-{text}"
        return f"sext({text})" if self.sign_extend else text

    @classmethod
    def of_source(cls, field: str, type_: str, code: int) -> Self:
        """Any but a literal."""
        width = width_of(type_)
        if code in _INTEGERS:
            return cls(field, type_, str(_INTEGERS[code]), value=_INTEGERS[code] % (1 << 64))
        if code in _REALS:
            bits = _real_bits(_REALS[code], width if width in _PACKINGS else 32)
            return cls(field, type_, _spelling(bits, type_), value=bits)
        words = -(-width // 32)
        for prefix, first, count in (
            ("v", VGPR, 256),
            ("s", 0, SGPRS),
            ("ttmp", TRAP_TEMPORARIES, 12),
        ):
            if first <= code < first + count:
                index = code - first
                excess = 0 if prefix == "v" else index % min(words, 4)
                index -= excess
                if index + words > {"v": 256, "s": 106, "ttmp": 16}[prefix]:
                    raise Undefined(f"its operand `{field}` reaches past the last register")
                name = (
                    f"{prefix}{index}" if words == 1 else f"{prefix}[{index}:{index + words - 1}]"
                )
                flaw = "is misaligned" * bool(excess) or "reaches past the last register" * (
                    index + words > count
                )
                return cls(field, type_, name, first + index, flaw=flaw)
        return cls._special(field, type_, code, words)

    @classmethod
    def _special(cls, field: str, type_: str, code: int, words: int) -> Self:
        names = _FLAGS | _OF_LATER_CHIPS
        if words == 1:
            names |= {M0: "m0", LDS_DIRECT: "src_lds_direct"}
            names |= {
                n + i: name + half
                for n, name in _PAIRS.items()
                for i, half in enumerate(("_lo", "_hi"))
            }
        else:
            names |= _PAIRS
        if code not in names:
            raise Undefined(f"its operand `{field}` has the undefined number {code}")
        flaw = "exists only on later chips" * (code in _OF_LATER_CHIPS) or "is too narrow" * (
            words > 2
        )
        return cls(field, type_, names[code], code, flaw=flaw)

    @classmethod
    def of_literal(cls, field: str, type_: str, word: int) -> Self:
        """A double's is its upper half."""
        if type_ == "f64":
            text = _spelling(word << 32, type_)
            return cls(field, type_, hex(word) if text.startswith("0x") else text, value=word << 32)
        extension = -(word >> 31) % (1 << 32) << 32 if type_ == "i64" else 0
        narrow = width_of(type_) == 16
        text = (
            _spelling(word & 0xFFFF, type_)
            if type_ == "f16"
            else _spelling(word, "b32" if narrow else type_)
        )
        if narrow and text.startswith("0x"):
            text = hex(word & 0xFFFF)
        return cls(field, type_, text, value=word | extension)
