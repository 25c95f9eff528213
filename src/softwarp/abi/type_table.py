"""The one table of types, from which both NumPy's dtypes and the kernels' declarations are made.

The codes, names, sizes and scalar alignments are libgpuarray's.
"""

from itertools import count
from typing import NamedTuple

FIRST_REGISTERED_CODE = 512
_FIRST_VECTOR_CODE, _FIRST_OWN_CODE = 256, 1 << 16
_LARGEST_ALIGNMENT = 16  # as for CUDA's vectors


class Row(NamedTuple):
    typecode: int
    cluda_name: str
    size: int
    align: int
    numpy: str  # the dtype's name, unless it has members
    in_c: str = ""  # the C++ type that it stands for, unless it is a struct of its members
    members: tuple[tuple[str, str], ...] = ()  # each one's name, and its type's CLUDA name


def _scalar(code: int, name: str, size: int, numpy: str, in_c: str) -> Row:
    return Row(code, f"ga_{name}", size, size // (1 + numpy.startswith("complex")), numpy, in_c)


def _halves(code: int, name: str, high: str, in_c: str) -> Row:
    return Row(code, f"ga_{name}", 16, 8, "", in_c, (("low", "ga_ulong"), ("high", high)))


_SCALARS = [
    _scalar(0, "bool", 1, "bool", "unsigned char"),
    _scalar(1, "byte", 1, "int8", "signed char"),
    _scalar(2, "ubyte", 1, "uint8", "unsigned char"),
    _scalar(3, "short", 2, "int16", "short"),
    _scalar(4, "ushort", 2, "uint16", "unsigned short"),
    _scalar(5, "int", 4, "int32", "int"),
    _scalar(6, "uint", 4, "uint32", "unsigned"),
    _scalar(7, "long", 8, "int64", "long long"),
    _scalar(8, "ulong", 8, "uint64", "unsigned long long"),
    _halves(9, "longlong", "ga_long", "__int128"),
    _halves(10, "ulonglong", "ga_ulong", "unsigned __int128"),
    _scalar(11, "float", 4, "float32", "float"),
    _scalar(12, "double", 8, "float64", "double"),
    Row(13, "ga_quad", 16, 8, "", "Quad", (("low_bits", "ga_ulong"), ("high_bits", "ga_ulong"))),
    _scalar(14, "cfloat", 8, "complex64", "Complex<float>"),
    _scalar(15, "cdouble", 16, "complex128", "Complex<double>"),
    Row(16, "ga_cquad", 32, 8, "", "ComplexQuad", (("r", "ga_quad"), ("i", "ga_quad"))),
    _scalar(23, "half", 2, "float16", "_Float16"),
    _scalar(24, "size", 8, "uint64", "unsigned long"),
    _scalar(25, "ssize", 8, "int64", "long"),
]
_FROM_ML_DTYPES = [
    _scalar(_FIRST_OWN_CODE, "bfloat16", 2, "bfloat16", "Narrow<unsigned short, 8, true>"),
    _scalar(
        _FIRST_OWN_CODE + 1, "float8_e4m3", 1, "float8_e4m3fn", "Narrow<unsigned char, 4, false>"
    ),
    _scalar(_FIRST_OWN_CODE + 2, "float8_e5m2", 1, "float8_e5m2", "Narrow<unsigned char, 5, true>"),
]


def _vectors() -> list[Row]:
    shapes = [
        (f"ga_{sign}{name}", length)
        for name in ("byte", "short", "int", "long")
        for length in (2, 3, 4, 8, 16)
        for sign in ("", "u")
    ]
    shapes += [(f"ga_{name}", n) for name in ("float", "double", "half") for n in (2, 4, 8, 16)]
    sizes, rows = {row.cluda_name: row.size for row in _SCALARS}, []
    for code, (element, length) in zip(count(_FIRST_VECTOR_CODE), shapes):
        size = sizes[element] * length
        align = sizes[element] if length == 3 else min(size, _LARGEST_ALIGNMENT)
        names = "xyzw"[:length] if length <= 4 else [f"s{i}" for i in range(length)]
        members = tuple((name, element) for name in names)
        rows.append(Row(code, f"{element}{length}", size, align, "", "", members))
    return rows


BUILT_IN = {row.cluda_name: row for row in (*_SCALARS, *_vectors(), *_FROM_ML_DTYPES)}
REGISTERED: dict[str, str] = {}  # each record's declaration, after those of its members
