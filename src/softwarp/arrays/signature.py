"""The parameters of a user's kernel, such as `T x, raw int32 indices`, and the types of a call."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from softwarp import types
from softwarp.arrays.dtypes import c_type, host_array
from softwarp.arrays.operands import backend_of, is_weak, operand
from softwarp.arrays.strided import StridedArray
from softwarp.devices.backend import Backend
from softwarp.errors import ArrayError, ArrayTypeError

_NAME = "[A-Za-z][A-Za-z0-9_]*"
_PARAMETER = re.compile(rf"\s*(raw\s+)?(?:const\s+)?(\w[\w ]*?)\s+({_NAME})\s*", re.ASCII)
_OF_C = {
    "char": "i1", "signed char": "i1", "unsigned char": "u1", "unsigned short": "u2", "int": "i4",
    "unsigned": "u4", "unsigned int": "u4", "long": "i8", "long long": "i8", "unsigned long": "u8",
    "unsigned long long": "u8", "size_t": "u8", "float": "f4",
}  # fmt: skip


def checked_name(name: object) -> str:
    if not (isinstance(name, str) and re.fullmatch(_NAME, name)):
        raise ArrayError(f"a kernel's name must be an identifier, not {name!r}")
    return name


def code(what: str, text: object) -> str:
    """Wraps a user's C in `#line`, so that errors name the argument and its own line."""
    if not isinstance(text, str):
        raise ArrayTypeError(f"`{what}` is text, not {type(text).__name__}")
    return f'\n#line 1 "<{what}>"\n{text}\n#line 1 "<generated>"\n'


def type_named(word: str) -> np.dtype[Any] | str:
    """One letter stands for whatever type the arguments have."""
    if len(word) == 1:
        return word
    if (dtype := types.lookup(_OF_C.get(word, word)).dtype) is None:
        raise ArrayTypeError(f"no array has the type {word}")
    return dtype


class Call(NamedTuple):
    backend: Backend
    inputs: dict[str, Any]  # device arrays and scalars, in their parameters' types
    outputs: dict[str, Any]  # device arrays, or the dtypes of those that are still to be made
    letters: dict[str, np.dtype[Any]]

    @property
    def typedefs(self) -> str:
        return "".join(
            f"typedef {c_type(dtype)} {letter};\n" for letter, dtype in self.letters.items()
        )


class Signature:
    def __init__(self, inputs: str, outputs: str) -> None:
        self.raw: set[str] = set()
        self._seen: set[str] = set()
        self.inputs, self.outputs = self._parse(inputs), self._parse(outputs)
        if not self.outputs:
            raise ArrayError("a kernel needs an output")

    def _parse(self, text: str) -> dict[str, np.dtype[Any] | str]:
        if not isinstance(text, str):
            raise ArrayTypeError(f"parameters are text, not {type(text).__name__}")
        found = {}
        for part in text.split(",") if text.strip() else ():
            if not (match := _PARAMETER.fullmatch(part)) or match[3] in self._seen:
                raise ArrayError(f"{part.strip()!r} is not a new parameter such as `float32 x`")
            found[match[3]] = type_named(" ".join(match[2].split()))
            self._seen.add(match[3])
            self.raw.update([match[3]] * bool(match[1]))
        return found

    def resolve(self, args: Sequence[Any], out: Any) -> Call:
        args = [*args, *(() if out is None else out if isinstance(out, tuple) else [out])]
        parameters = self.inputs | self.outputs
        if len(args) not in (len(self.inputs), len(parameters)):
            counts = f"{len(self.inputs)} arguments, or {len(parameters)} with its outputs"
            raise ArrayTypeError(f"the kernel takes {counts}, not {len(args)}")
        backend, given = backend_of(args), dict(zip(parameters, args, strict=False))
        for name, value in given.items():
            if name in self.outputs and not isinstance(value, StridedArray):
                raise ArrayTypeError(f"the output `{name}` must be a device array")
            given[name] = operand(backend, value)
        letters: dict[str, np.dtype[Any]] = {}
        # Arrays decide before NumPy's scalars, and those before Python's.
        for name in sorted(
            given, key=lambda n: (not isinstance(given[n], StridedArray), is_weak(given[n]))
        ):
            if isinstance(letter := parameters[name], str):
                letters.setdefault(
                    letter,
                    given[name].dtype
                    if hasattr(given[name], "dtype")
                    else np.result_type(given[name]),
                )
        values = {}
        for name, type_ in parameters.items():
            if isinstance(type_, str) and type_ not in letters:
                raise ArrayTypeError(f"nothing tells the type `{type_}` of the output `{name}`")
            dtype = letters[type_] if isinstance(type_, str) else type_
            values[name] = _as(name, given[name], dtype) if name in given else dtype
        sides = ({name: values[name] for name in side} for side in (self.inputs, self.outputs))
        return Call(backend, next(sides), next(sides), letters)


def _as(name: str, value: Any, dtype: np.dtype[Any]) -> Any:
    if isinstance(value, StridedArray):
        if value.dtype != dtype:
            raise ArrayTypeError(f"`{name}` is of the type {dtype}, not {value.dtype}")
        return value
    own = np.result_type(value)
    is_narrow_float = dtype.kind == "V" and not dtype.names and own.kind in "biuf"
    if not (
        is_narrow_float
        or (type(value) is int and dtype.kind == "u")
        or np.can_cast(own, dtype, "same_kind")
    ):
        raise ArrayTypeError(f"`{name}` is of the type {dtype}, which cannot hold {value!r}")
    return host_array(value, dtype)
