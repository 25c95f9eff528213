"""The types of values. Signedness belongs to operations, and narrow floats travel as integers."""

from enum import Enum


class Type(Enum):
    I1 = ("i", 1)
    I8 = ("i", 8)
    I16 = ("i", 16)
    I32 = ("i", 32)
    I64 = ("i", 64)
    F32 = ("f", 32)
    F64 = ("f", 64)

    __hash__ = object.__hash__  # Enum's own is written in Python, and types key many tables

    def __init__(self, kind: str, bits: int) -> None:
        self.bits = bits
        self.size = (bits + 7) // 8
        self.is_float = kind == "f"
        self.ones = (1 << bits) - 1
        self.sign_bit = 1 << (bits - 1)

    def __str__(self) -> str:
        return self.name.lower()

    def signed(self, bits: int) -> int:
        """The two's complement reading of an integer's low bits."""
        return ((bits + self.sign_bit) & self.ones) - self.sign_bit


I1, I8, I16, I32, I64, F32, F64 = Type

INTEGERS = {type_.bits: type_ for type_ in Type if not type_.is_float}
