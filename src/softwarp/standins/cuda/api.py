"""Turns annotated Python functions into entry points that take a C call's words."""

import struct
from collections.abc import Callable
from typing import Annotated, Any, NamedTuple, TypeVar

from softwarp.errors import Error, NoAddressSpace, NoPortableCode, OutOfMemory
from softwarp.standins.cuda import machine, raw
from softwarp.standins.cuda.handles import Handled
from softwarp.standins.cuda.status import Refusal, Status, status_of_error
from softwarp.supervision import Fact, note

Function = TypeVar("Function", bound=Callable[..., int | None])

# A plain `int` is a pointer or a size. A class of handle is looked up.
Int = Annotated[int, "i4x"]
UInt = Annotated[int, "I4x"]
Dim3 = Annotated[bytes, "12s4x"]  # two words, on x86-64 and on Arm
Triple = Annotated[int, "Q", 24]  # a struct of so many bytes by value, which arrives as its address
Quadruple = Annotated[int, "Q", 32]
Opaque64 = Annotated[int, "Q", 64]


class Entry(NamedTuple):
    function: Callable[..., int | None]
    bare: bool  # of the runtime, but needs no context and leaves the last error alone

    @property
    def annotations(self) -> list[Any]:
        return [kind for name, kind in self.function.__annotations__.items() if name != "return"]

    @property
    def formats(self) -> list[str]:
        return [getattr(kind, "__metadata__", ["Q"])[0] for kind in self.annotations]

    @property
    def parameters(self) -> list[int]:
        """The size of each in C."""
        sizes: list[int] = []
        for kind, format_ in zip(self.annotations, self.formats, strict=True):
            sizes += getattr(kind, "__metadata__", ())[1:] or [8] * (struct.calcsize(format_) // 8)
        return sizes


ENTRIES: dict[str, Entry] = {}
_NVML_NOT_SUPPORTED = 3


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


def _status_of(error: Exception) -> int:
    if isinstance(error, Refusal):
        return error.status
    if isinstance(error, OutOfMemory):
        if isinstance(error, NoAddressSpace):
            raw.say_once(str(error))
        return Status.OUT_OF_MEMORY
    if not isinstance(error, Error):
        note(Fact.REFUSED)
        raise error  # a bug, which the C side prints
    if isinstance(error, NoPortableCode):
        note(Fact.REFUSED)
        raw.say_once(f"{error}. Build it under `softwarp run`, which makes nvcc keep the PTX")
    else:
        raw.say_once(str(error))
    return status_of_error(error)


def lacking(name: str) -> Entry:
    def refuse() -> int:
        refusal = raw.unsupported(name)
        raise Refusal(_NVML_NOT_SUPPORTED) if name.startswith("nvml") else refusal

    return Entry(refuse, bare=False)


def bind(name: str, found: Entry) -> Callable[[bytes], int]:
    unpack, function = struct.Struct("<" + "".join(found.formats)).unpack_from, found.function
    handles = [
        (i, kind.find)
        for i, kind in enumerate(found.annotations)
        if isinstance(kind, type) and issubclass(kind, Handled)
    ]
    of_runtime = name.lstrip("_").startswith("cuda") and not found.bare

    def call(words: bytes) -> int:
        try:
            if of_runtime:
                machine.prepare_runtime()
            args = list(unpack(words))
            for i, find in handles:
                args[i] = find(args[i])
            return function(*args) or 0
        except Exception as error:
            status = _status_of(error)
            if of_runtime:
                machine.thread.last_error = status
            return status

    def call_with_own_stream(words: bytes) -> int:
        machine.thread.null_stream = 2
        try:
            return call(words)
        finally:
            machine.thread.null_stream = 1

    return call_with_own_stream if name.endswith("_ptsz") else call
