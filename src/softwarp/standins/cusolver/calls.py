"""Declares a function of cuSOLVER in each of its types, with the one that sizes its workspace."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Annotated, Any

from softwarp.standins.bridge import raw
from softwarp.standins.bridge.entries import ENTRIES, Entry, Spelt, kinds_of
from softwarp.standins.cublas.calls import Builder, require
from softwarp.standins.cusolver.handles import Context
from softwarp.standins.routines.elements import FLOAT, OF_BLAS, UINT8, Element
from softwarp.standins.routines.lapack import infos, lapack
from softwarp.standins.routines.matrices import Algebra, Matrix
from softwarp.standins.routines.parameters import BytesOut, IntOut
from softwarp.standins.routines.routine import Ref

Wide = Annotated[int, Spelt("int64_t")]
_WORKSPACE = 256  # which is only asked for, since LAPACK takes its own from the host
_SIZES = {
    "*": {"lwork": IntOut},
    "**": {"on_device": BytesOut, "on_host": BytesOut},
    "*bytes": {"size": BytesOut},
}


class Solve(Algebra):
    def __init__(self, name: str, t: Element) -> None:
        super().__init__(name)
        self.t = t

    def work_in(self, t: Element, *alike: Element, real: Element | None = None) -> None:
        """For the functions that are told their types."""
        require(t in OF_BLAS and {*alike} <= {t} and real in (None, t.real))
        self.t = t

    def workspace(self, address: int, count: int, t: Element | None = None) -> None:
        require(count > 0)
        t = t or self.t
        self.rows(address, count * t.size, 1, 0, t.size)

    def buffer(self, address: int, size: int) -> None:
        self.workspace(address, size, UINT8)

    def changed(self, address: int, rows: int, columns: int, ld: int, stride: int = 0) -> Matrix:
        return Matrix(
            self.matrix(address, rows, columns, ld, True, stride), self.t, rows, columns, ld
        )

    def reals(self, address: int, n: int, stride: int | None = None) -> Ref:
        """That the call gives."""
        return self.vector(address, n, 1, True, n if stride is None else stride, t=self.t.real)

    def lapack(self, names: str, *args: int, info: int) -> Ref:
        """There is a second name if that for complex types differs. `info` is the program's."""
        place = infos(self, info)
        lapack(self, "?" + names.split()[-self.t.is_complex], *args, info=place)
        return place


def _perform(
    build: Callable[..., None], name: str, t: Element, context: Context, *args: int
) -> None:
    call = Solve(name, t)
    build(call, *args)
    call.submit(context.stream, context.device)


def _read_only(kind: Any) -> Any:
    (spelt,) = getattr(kind, "__metadata__", [Spelt("")])
    is_written = spelt.text.endswith("*") and not spelt.text.startswith("const")
    return Annotated[int, Spelt(f"const {spelt.text}")] if is_written else kind


def _sizing(listed: str, kinds: Mapping[str, Any], fields: Mapping[str, str]) -> Entry:
    """`listed` names its parameters, and has a key of `_SIZES` in place of its results."""
    own: dict[str, Any] = {"handle": Context}
    for word in listed.split():
        own |= _SIZES.get(word) or {word: _read_only(kinds[word])}

    def give_sizes(*args: int) -> None:
        given = dict(zip(own, args, strict=True))
        require(all(given.get(size, 0) >= 0 for size in ("m", "n", "k")))
        for name, value in {
            "lwork": ("i", _WORKSPACE),
            "on_device": ("N", _WORKSPACE),
            "size": ("N", _WORKSPACE),
            "on_host": ("N", 0),
        }.items():
            if name in given:
                raw.put(given[name], *value)

    return Entry(give_sizes, own, fields=fields)


def solver(names: str | Mapping[str, Element], sizing: str = "") -> Callable[[Builder], Builder]:
    """A name that starts with X is told its types. Any other gets each letter, and may be followed
    by the name for the complex types. The function builds a `Solve`, as in cuBLAS's `blas`."""
    if isinstance(names, str):
        words = names.split()
        typed = {t.letter.upper() + words[-t.is_complex]: t for t in OF_BLAS}
        names = {names: FLOAT} if names.startswith("X") else typed

    def declare(build: Builder) -> Builder:
        kinds = {"handle": Context} | kinds_of(build, skipped=1)
        for word, t in names.items():
            name, fields = f"cusolverDn{word}", {"T": t.c_name, "R": t.real.c_name}
            ENTRIES[name] = Entry(partial(_perform, build, name, t), kinds, fields=fields)
            if sizing:
                ENTRIES[f"{name}_bufferSize"] = _sizing(sizing, kinds, fields)
        return build

    return declare
