"""The C that brings each argument's element into a generated kernel's body, and out of it."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from softwarp import types
from softwarp.arrays import loops
from softwarp.arrays.dtypes import c_type
from softwarp.arrays.loops import Cursor, Loop
from softwarp.arrays.strided import StridedArray
from softwarp.devices.backend import Backend
from softwarp.errors import ArrayError

Value = tuple[str, str, np.ndarray[Any, Any]]


class Binding(NamedTuple):
    """How one named argument gets into the body, and out of it."""

    cursors: list[Cursor]
    values: list[Value]
    load: str
    store: str = ""


def bind(name: str, value: Any, shape: Sequence[int], *, const: bool) -> Binding:
    type_, at = c_type(value.dtype), f"_at_{name}"
    declared = f"{'const ' * const}{type_} {name}"
    if not isinstance(value, StridedArray):
        return Binding([], [(f"_given_{name}", type_, value)], f"{declared} = _given_{name};")
    stored = "unsigned char" if type_ == "bool" else type_
    align = types.lookup(value.dtype).align
    if any(number % align for number in (value.ptr, *value.strides)):
        place = f"((_Unaligned<{stored}> *){at})->value"
    else:
        place = f"*({stored} *){at}"
    cursor = Cursor.over(at, value._view(value._layout.broadcast(shape)))
    return Binding([cursor], [], f"{declared} = {place};", f"{place} = {name};")


def bind_whole(name: str, array: Any, *, const: bool) -> Binding:
    """Passes a raw argument as a pointer, which the body indexes itself."""
    if not (isinstance(array, StridedArray) and array.is_contiguous):
        raise ArrayError(f"the raw argument `{name}` must be a contiguous device array")
    pointer = f"{'const ' * const}{c_type(array.dtype)} *"
    return Binding([], [(name, pointer, np.array(array.ptr, np.uint64))], "")


UNALIGNED = "template <class T> struct __attribute__((packed)) _Unaligned { T value; };\n"


def run_elementwise(
    backend: Backend, loop: Loop, shape: Sequence[int], bindings: Sequence[Binding], outputs: int
) -> None:
    """The first bindings are the outputs."""
    lines = [*(each.load for each in bindings), loop.body, *(b.store for b in bindings[:outputs])]
    loops.run(
        backend, loop._replace(preamble=UNALIGNED + loop.preamble, body="\n".join(lines)), shape,
        [cursor for each in bindings for cursor in each.cursors],
        [value for each in bindings for value in each.values],
    )  # fmt: skip
