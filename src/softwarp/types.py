"""Types that mean the same bytes on the host and in kernels.

The names in `__all__` are public, and each built-in type is an attribute, such as `GA_FLOAT4`.
"""

import difflib
import operator
import re
import threading
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import ml_dtypes
import numpy as np
from numpy.typing import DTypeLike

from softwarp.abi.type_table import BUILT_IN, FIRST_REGISTERED_CODE, REGISTERED, Row
from softwarp.errors import ArrayError, UnknownTypeError

__all__ = ["Type", "all_types", "lookup", "register"]

_IDENTIFIER = re.compile(r"(?!__)[A-Za-z_][A-Za-z0-9_]*")


@dataclass(frozen=True)
class Type:
    """A row of the type table. Only `GA_BUFFER`, a pointer, has no CLUDA name and no dtype."""

    name: str
    typecode: int
    cluda_name: str | None
    size: int
    align: int
    dtype: np.dtype[Any] | None


_by_key: dict[object, Type] = {}  # by name, code, CLUDA name and dtype
_lock = threading.Lock()


def _add(type_: Type) -> Type:
    for key in (type_.name, type_.typecode, type_.cluda_name, type_.dtype):
        if key is not None:
            _by_key.setdefault(key, type_)
    return type_


def _built_in(row: Row) -> Type:
    members: Any = [(name, _by_key[element].dtype) for name, element in row.members]
    dtype = np.dtype(members or getattr(ml_dtypes, row.numpy, row.numpy))
    return Type(row.cluda_name.upper(), row.typecode, row.cluda_name, row.size, row.align, dtype)


_add(Type("GA_BUFFER", -1, None, 8, 8, None))
for _row in BUILT_IN.values():
    _add(_built_in(_row))
globals().update({type_.name: type_ for type_ in _by_key.values()})


def all_types() -> list[Type]:
    """The built-in and the registered types, in the order of their codes."""
    return sorted(set(_by_key.values()), key=lambda type_: type_.typecode)


def lookup(key: Type | int | str | DTypeLike) -> Type:
    """A type by its name, its code, its CLUDA name, or anything that NumPy takes for a dtype."""
    if isinstance(key, Type):
        return key
    wanted: Any = key
    if isinstance(key, int | np.integer) and not isinstance(key, bool):
        wanted = operator.index(key)
    elif key is not None and not (isinstance(key, str) and key in _by_key):
        with suppress(TypeError, ValueError, SyntaxError):
            wanted = np.dtype(wanted)
    if type(wanted) is not bool and isinstance(wanted, int | str | np.dtype) and wanted in _by_key:
        return _by_key[wanted]
    raise UnknownTypeError(f"there is no type {key!r}{_advice(wanted)}")


def _advice(wanted: object) -> str:
    if isinstance(wanted, np.dtype):
        if not wanted.isnative:
            return ": devices use only the machine's own byte order"
        return "; register it with `softwarp.types.register`" if wanted.names else ""
    names = [key for key in _by_key if isinstance(key, str)]
    names += [row.numpy for row in BUILT_IN.values() if row.numpy]
    near = difflib.get_close_matches(wanted, names, 1, 0.5) if isinstance(wanted, str) else []
    return f"; did you mean {near[0]!r}?" if near else ""


def register(dtype: DTypeLike, name: str) -> Type:
    """Makes a record a struct of that name, with NumPy's offsets, in all later kernels."""
    try:
        record = np.dtype(dtype)
    except (TypeError, ValueError) as error:
        raise ArrayError(f"not a dtype: {error}") from None
    if not record.names or not record.itemsize:
        raise ArrayError(f"only a record can be registered, and {record} is none")
    for word in (name, *record.names):
        if not (isinstance(word, str) and _IDENTIFIER.fullmatch(word)):
            raise ArrayError(f"{word!r} cannot be the name of a struct or of a member")
    with _lock:
        if known := _by_key.get(name) or _by_key.get(name.upper()):
            if (known.cluda_name, known.dtype) != (name, record):
                raise ArrayError(f"the name {name!r} belongs to another type")
            return known
        align, declaration = _struct(record, name)
        code, REGISTERED[name] = FIRST_REGISTERED_CODE + len(REGISTERED), declaration
        return _add(Type(name.upper(), code, name, record.itemsize, align, record))


def _struct(record: np.dtype[Any], name: str) -> tuple[int, str]:
    """Its alignment and its declaration. It is packed, with the padding spelt out."""
    assert record.names and record.fields
    fields = [(*record.fields[member][:2], member) for member in record.names]
    lines, end, align = [], 0, 1
    for dtype, offset, member in sorted(fields, key=lambda field: field[1]):
        if offset < end:
            raise ArrayError(f"the member {member!r} overlaps another")
        type_ = lookup(dtype.base)
        lines += [f"char __before_{member}[{offset - end}];"] * (offset > end)
        lines.append(f"{type_.cluda_name} {member}{''.join(f'[{n}]' for n in dtype.shape)};")
        end, align = offset + dtype.itemsize, max(align, type_.align)
    lines += [f"char __rest[{record.itemsize - end}];"] * (record.itemsize > end)
    align = min(align, record.itemsize & -record.itemsize)
    return (
        align,
        f"struct __attribute__((packed, aligned({align}))) {name} {{ {' '.join(lines)} }};",
    )
