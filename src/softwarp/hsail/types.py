"""BRIG's types. A number's bits are the base type, the size of a packed one, and an array bit."""

from enum import IntEnum, IntFlag
from functools import cached_property


class TypeBits(IntFlag):
    BASE_MASK, PACK_MASK, ARRAY = 0x1F, 0x60, 0x80
    PACK_NONE, PACK_32, PACK_64, PACK_128 = 0, 0x20, 0x40, 0x60


class Type(IntEnum):
    _ignore_ = "spelling number"
    NONE, U8, U16, U32, U64, S8, S16, S32, S64, F16, F32, F64 = range(12)
    B1, B8, B16, B32, B64, B128, SAMP, ROIMG, WOIMG, RWIMG, SIG32, SIG64 = range(12, 24)
    U8X4, U16X2, S8X4, S16X2, F16X2 = 0x21, 0x22, 0x25, 0x26, 0x29
    U8X8, U16X4, U32X2, S8X8, S16X4, S32X2 = 0x41, 0x42, 0x43, 0x45, 0x46, 0x47
    F16X4, F32X2 = 0x49, 0x4A
    U8X16, U16X8, U32X4, U64X2, S8X16, S16X8, S32X4, S64X2, F16X8, F32X4, F64X2 = range(0x61, 0x6C)
    for spelling, number in [*vars().items()]:
        if spelling.isupper() and spelling not in ("NONE", "B1"):
            vars()[f"{spelling}_ARRAY"] = number | 0x80

    def __str__(self) -> str:
        return self.name.lower().replace("_array", "[]")

    @cached_property
    def is_array(self) -> bool:
        return bool(self & TypeBits.ARRAY)

    @cached_property
    def is_packed(self) -> bool:
        return bool(self & TypeBits.PACK_MASK)

    @cached_property
    def item(self) -> "Type":
        """Of an array; and any other type itself."""
        return Type(self & 0x7F)

    @cached_property
    def element(self) -> "Type":
        """Of a packed type; and any other type itself."""
        return Type(int(self & TypeBits.BASE_MASK))

    @cached_property
    def family(self) -> str:
        """The letter u, s, f or b; empty for handles."""
        return self.name[0].lower() if Type.U8 <= self.element <= Type.B128 else ""

    @cached_property
    def bits(self) -> int:
        """Of one item."""
        if self.is_packed:
            return 16 << (self >> 5 & 3)
        return int(self.element.name[1:]) if self.family else 64 if self else 0

    @cached_property
    def size(self) -> int:
        return (self.bits + 7) // 8

    @cached_property
    def count(self) -> int:
        """Of elements."""
        return self.bits // self.element.bits if self.is_packed else 1

    @property
    def is_integer(self) -> bool:
        """Whether an integer constant can stand for it."""
        return Type.U8 <= self <= Type.B64 and self.family != "f"

    @property
    def is_image(self) -> bool:
        return self.item in (Type.ROIMG, Type.WOIMG, Type.RWIMG)

    @property
    def unsigned(self) -> "Type":
        """With elements of the same size. BRIG stores a constant of a bit type so."""
        if self in (Type.B1, Type.B128):
            return Type.U8 if self is Type.B1 else Type.U8X16
        return Type["U" + self.name[1:]]

    @property
    def stored(self) -> "Type":
        return self.unsigned if self.family == "b" else self

    @property
    def array(self) -> "Type":
        return Type(self | 0x80)
