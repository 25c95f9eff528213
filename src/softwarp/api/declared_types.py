"""Whether a NumPy value is of the type that a kernel's source declares for it."""

import re
from functools import cache
from typing import Any

import numpy as np

_NUMBERS = {
    "bool": "bool", "signed char": "int8", "unsigned char": "uint8", "short": "int16",
    "unsigned short": "uint16", "int": "int32", "unsigned int": "uint32", "long": "int64",
    "unsigned long": "uint64", "long long": "int64", "unsigned long long": "uint64",
    "float": "float32", "double": "float64", "__half": "float16", "_Float16": "float16",
    "half": "float16", "__nv_bfloat16": "bfloat16",
}  # fmt: skip
_VECTORS = {
    "char": "signed char", "uchar": "unsigned char", "ushort": "unsigned short",
    "uint": "unsigned int", "ulong": "unsigned long", "longlong": "long long",
    "ulonglong": "unsigned long long",
}  # fmt: skip
_QUALIFIERS = re.compile(r" ?\b(const|volatile|restrict|__restrict|AS\d+)\b")
_VECTOR = re.compile(r"(\w+?)[1-4](?:_(?:16|32)a)?")
_COMPLEX = re.compile(r"(?:\w+::)+complex<(\w+)>")


def _element(type_: str) -> str | None:
    """The name of the dtype of which it consists. Structs, `void` and `char` can hold anything."""
    if type_ not in _NUMBERS and (found := _VECTOR.fullmatch(type_) or _COMPLEX.fullmatch(type_)):
        type_ = _VECTORS.get(found[1], found[1])
    return _NUMBERS.get(type_)


def _family(name: str) -> str:
    """Dtypes of one family have the same bits for the values that they share."""
    return {"bool": "int8", "complex64": "float32", "complex128": "float64"}.get(
        name, name.removeprefix("u")
    )


@cache
def wanted_instead(declared: str, given: np.dtype[Any], is_array: bool) -> str | None:
    """The dtype that this value should have had, if its own would give garbage."""
    type_ = _QUALIFIERS.sub("", declared).strip()
    if is_array != type_.endswith("*"):
        return None
    wanted = _element(type_.removesuffix("*").strip())
    if wanted is None or given.names or given.name.startswith(("void", "bytes", "str")):
        return None
    # Bytes can stand for anything, and words for the 16-bit floats that many libraries lack.
    is_raw = given == np.uint8 or (wanted.endswith("float16") and _family(given.name) == "int16")
    fits = _family(given.name) == _family(wanted) or (is_raw and given.kind in "iu")
    return None if fits else wanted
