"""Turns annotated Python functions into entry points that take a C call's words."""

import struct
from collections.abc import Callable, Mapping, Sequence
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


class Spelt(NamedTuple):
    """A parameter's type in C, for the libraries whose headers are generated. `{T}` and its like
    are filled in for each variant of an entry. A class has the same in its attribute `SPELT`."""

    text: str
    like: str = ""  # the type as which it is passed, if it is no pointer and has a name of its own


_PASSED_AS = {
    "int": Int, "unsigned int": UInt, "float": Float, "double": Double,
    "int64_t": Annotated[int, "q"], "long long": Annotated[int, "q"],
    "signed char": Annotated[int, "b7x"], "char[128]": Annotated[int, "Q", "WORDS(16)"],
}  # fmt: skip


class Parameter(NamedTuple):
    name: str
    format: str  # for `struct`
    carriers: Sequence[str]  # the C types as which the exported function takes it
    find: Callable[[int], object] | None
    spelling: str


def _parameter(name: str, kind: Any, fields: Mapping[str, str]) -> Parameter:
    notes, spelling = getattr(kind, "__metadata__", ()), ""
    find = None if notes else getattr(kind, "find", None)
    if isinstance(spelt := notes[0] if notes else getattr(kind, "SPELT", None), Spelt):
        spelling = spelt.text.format_map(fields)
        notes = getattr(_PASSED_AS.get(spelt.like or spelling), "__metadata__", ())
    format_, *carriers = notes or ["Q"]
    carriers = carriers or ["word"] * (struct.calcsize(format_) // 8)
    return Parameter(name, format_, carriers, find, spelling)


class Entry(NamedTuple):
    function: Callable[..., int | None]
    kinds: Mapping[str, Any]  # the annotation of each parameter
    bare: bool = False  # the library's gate prepares nothing for it, and does not record its result
    fields: Mapping[str, str] = {}  # for `Spelt`
    result: str = ""  # its type in C, if that is not the library's status

    @property
    def parameters(self) -> list[Parameter]:
        return [_parameter(name, kind, self.fields) for name, kind in self.kinds.items()]


def kinds_of(function: Callable[..., object], skipped: int = 0) -> dict[str, Any]:
    return dict(
        [each for each in function.__annotations__.items() if each[0] != "return"][skipped:]
    )


ENTRIES: dict[str, Entry] = {}


def entry(names: str, *, bare: bool = False, result: str = "") -> Callable[[Function], Function]:
    """The function returns None for success, or else what the C function is to return."""

    def register(function: Function) -> Function:
        made = Entry(function, kinds_of(function), bare, result=result)
        ENTRIES.update(dict.fromkeys(names.split(), made))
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
    function, parameters = found.function, found.parameters
    unpack = struct.Struct("<" + "".join(each.format for each in parameters)).unpack_from
    handles = [(i, each.find) for i, each in enumerate(parameters) if each.find]

    def call(words: bytes) -> int:
        try:
            args = list(unpack(words))
            for i, find in handles:
                args[i] = find(args[i])
            return function(*args) or 0
        except Exception as error:
            return status_of(error)

    return call
