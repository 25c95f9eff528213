"""The types of matrices' and buffers' elements."""

import struct
from typing import ClassVar

from softwarp.abi.routines import DataType
from softwarp.standins.bridge import raw
from softwarp.standins.bridge.entries import Spelt
from softwarp.standins.bridge.refusals import InvalidValue

_LAST_DATA_TYPE = 34
_known: dict[int, "Element"] = {}


class Element:
    SPELT: ClassVar = Spelt("cudaDataType", like="int")

    def __init__(
        self,
        code: DataType,
        size: int,
        c_name: str = "",
        letter: str = "",
        real: "Element | None" = None,
    ) -> None:
        """Only the four types of BLAS have a letter."""
        self.code, self.size, self.c_name, self.letter = int(code), size, c_name, letter
        self.real, self.is_complex = real or self, real is not None
        _known[code] = self

    def __str__(self) -> str:
        return f"CUDA_{DataType(self.code).name}"

    @classmethod
    def find(cls, code: int) -> "Element":
        if code in _known:
            return _known[code]
        raise (
            raw.unsupported(f"the data type {code}")
            if 0 <= code <= _LAST_DATA_TYPE
            else InvalidValue
        )

    def packed(self, number: float) -> bytes:
        """For a type that has a letter."""
        return struct.pack("d" if self.real is DOUBLE else "f", number).ljust(self.size, b"\0")


FLOAT = Element(DataType.R_32F, 4, "float", "s")
DOUBLE = Element(DataType.R_64F, 8, "double", "d")
COMPLEX = Element(DataType.C_32F, 8, "cuComplex", "c", FLOAT)
DOUBLE_COMPLEX = Element(DataType.C_64F, 16, "cuDoubleComplex", "z", DOUBLE)
HALF = Element(DataType.R_16F, 2, "__half")
BFLOAT = Element(DataType.R_16BF, 2, "__nv_bfloat16")
HALF_COMPLEX = Element(DataType.C_16F, 4, real=HALF)
BFLOAT_COMPLEX = Element(DataType.C_16BF, 4, real=BFLOAT)
E4M3, E5M2 = Element(DataType.R_8F_E4M3, 1), Element(DataType.R_8F_E5M2, 1)
INT8, UINT8 = Element(DataType.R_8I, 1), Element(DataType.R_8U, 1)
INT8_COMPLEX = Element(DataType.C_8I, 2, real=INT8)
INT32, UINT32 = Element(DataType.R_32I, 4, "int"), Element(DataType.R_32U, 4)
INT64, UINT64 = Element(DataType.R_64I, 8, "int64_t"), Element(DataType.R_64U, 8)
OF_BLAS = (FLOAT, DOUBLE, COMPLEX, DOUBLE_COMPLEX)
