"""Turns annotated Python functions into entry points that take a C call's words."""

import struct
from collections.abc import Callable
from typing import Annotated, Any, NamedTuple, TypeVar

Function = TypeVar("Function", bound=Callable[..., int | None])

# A plain `int` is a pointer or a size. A class with a method `find` is a handle.
Int = Annotated[int, "i4x"]
UInt = Annotated[int, "I4x"]
Float = Annotated[float, "d", "float"]  # it is widened on its way
Double = Annotated[float, "d", "double"]
Dim3 = Annotated[bytes, "12s4x"]  # two words, on x86-64 and on Arm
Triple = Annotated[int, "Q", "WORDS(3)"]  # a struct by value, which arrives as its address
Quadruple = Annotated[int, "Q", "WORDS(4)"]
Opaque64 = Annotated[int, "Q", "WORDS(8)"]


class Entry(NamedTuple):
    function: Callable[..., int | None]
    bare: bool  # the library's gate prepares nothing for it, and does not record its result

    @property
    def annotations(self) -> list[Any]:
        return [kind for name, kind in self.function.__annotations__.items() if name != "return"]

    @property
    def formats(self) -> list[str]:
        return [getattr(kind, "__metadata__", ["Q"])[0] for kind in self.annotations]

    @property
    def c_types(self) -> list[str]:
        types: list[str] = []
        for kind, format_ in zip(self.annotations, self.formats, strict=True):
            words = ["word"] * (struct.calcsize(format_) // 8)
            types += getattr(kind, "__metadata__", ())[1:] or words
        return types


ENTRIES: dict[str, Entry] = {}


def entry(names: str, *, bare: bool = False) -> Callable[[Function], Function]:
    """The function returns None for success, or else what the C function is to return."""

    def register(function: Function) -> Function:
        ENTRIES.update(dict.fromkeys(names.split(), Entry(function, bare)))
        return function

    return register


def extend_parameters(function: Function, by: Callable[..., object]) -> Function:
    """Declares that `*args` stands for the other function's parameters."""
    own: dict[str, Any] = {}
    for name, kind in function.__annotations__.items():
        if name == "args":
            own |= {f"its {n}": k for n, k in by.__annotations__.items() if n != "return"}
        else:
            own[name] = kind
    function.__annotations__ = own
    return function


def triple(dim3: bytes) -> tuple[int, int, int]:
    x, y, z = struct.unpack("3I", dim3)
    return x, y, z


def bind(found: Entry, status_of: Callable[[Exception], int]) -> Callable[[bytes], int]:
    unpack, function = struct.Struct("<" + "".join(found.formats)).unpack_from, found.function
    kinds = enumerate(found.annotations)
    handles = [(i, kind.find) for i, kind in kinds if hasattr(kind, "find") and kind != Dim3]

    def call(words: bytes) -> int:
        try:
            args = list(unpack(words))
            for i, find in handles:
                args[i] = find(args[i])
            return function(*args) or 0
        except Exception as error:
            return status_of(error)

    return call
