"""Declares a function of cuBLAS in each of its types and widths."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Annotated, NamedTuple, TypeVar

from softwarp.abi.routines import Convention
from softwarp.standins.bridge.entries import ENTRIES, Entry, Spelt, kinds_of
from softwarp.standins.bridge.refusals import InvalidValue
from softwarp.standins.cublas.handles import Context
from softwarp.standins.routines.elements import OF_BLAS, Element
from softwarp.standins.routines.functions import FORTRAN
from softwarp.standins.routines.matrices import Algebra
from softwarp.standins.routines.routine import Ref

Builder = TypeVar("Builder", bound=Callable[..., None])
Factor = Annotated[int, Spelt("const {F} *")]  # a scalar, which some complex functions have real
REAL, COMPLEX_ONLY = OF_BLAS[:2], OF_BLAS[2:]
_FORTRAN = int(Convention.FORTRAN)


class Variant(NamedTuple):
    name: str
    twin: str  # in BLAS
    t: Element
    factor: Element
    index_size: int


class Call(Algebra):
    _results: Sequence[tuple[int, Ref, int]] = ()

    def __init__(self, variant: Variant, context: Context) -> None:
        super().__init__(variant.name)
        self.variant, self.t = variant, variant.t
        self.context, self.on_device = context, context.on_device

    def blas(self, *args: int, convention: int = _FORTRAN, result: Ref = 0) -> None:
        """Calls the function's twin."""
        self.call(FORTRAN[self.variant.twin], *args, convention=convention, result=result)

    def factor(self, address: int) -> Ref:
        return self.scalar(address, self.variant.factor)

    def result(self, address: int, size: int, is_read: bool = False) -> Ref:
        """A place for scalars that the call gives, which start as zeros unless they are read."""
        if not address:
            raise InvalidValue
        self.blocks = not self.on_device
        target = self.rows(address, size, 1, 0, 1, True) if self.on_device else address
        place = self.constant(bytes(size))
        if is_read:
            self.helper("copy", place, target, size)
        self._results = [*self._results, (target, place, size)]
        return place

    def finish(self) -> None:
        for target, place, size in self._results:
            self.helper("copy", target, place, size)
        self.submit(self.context.stream, self.context.device)


def _perform(build: Callable[..., None], variant: Variant, context: Context, *args: int) -> None:
    call = Call(variant, context)
    build(call, *args)
    call.finish()


def blas(
    names: str,
    types: Sequence[Element] = OF_BLAS,
    *,
    suffix: str = "_v2",
    has_wide_form: bool = True,
    real_factor: bool = False,
    **fields: str,
) -> Callable[[Builder], Builder]:
    """There is a name for each type, or else one in which `?` stands for the type's letter.

    The function builds a `Call`. Its other parameters are those that follow the handle in C.
    """
    words = [names.replace("?", t.letter.upper()) for t in types] if "?" in names else names.split()
    widths = [("", "int", 4), ("_64", "int64_t", 8)][: 1 + has_wide_form]

    def declare(build: Builder) -> Builder:
        kinds = {"handle": Context} | kinds_of(build, skipped=1)
        for word, t in zip(words, types, strict=True):
            factor = t.real if real_factor else t
            spelt = {"T": t.c_name, "R": t.real.c_name, "F": factor.c_name} | fields
            for ending, index, size in widths:
                variant = Variant(f"cublas{word}{suffix}{ending}", word.lower(), t, factor, size)
                function = partial(_perform, build, variant)
                ENTRIES[variant.name] = Entry(function, kinds, fields=spelt | {"I": index})
        return build

    return declare


def extension(
    names: str, types: Sequence[Element] = OF_BLAS, **options: object
) -> Callable[[Builder], Builder]:
    """Those that the first cuBLAS lacked have no `_v2`."""
    return blas(names, types, suffix="", **options)  # type: ignore[arg-type]


def require(condition: object) -> None:
    if not condition:
        raise InvalidValue
