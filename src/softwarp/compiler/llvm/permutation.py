"""Shuffles of long vectors, one of the CPU's registers at a time.

Left to itself, LLVM goes element by element unless the lengths are powers of two.
"""

from collections.abc import Sequence
from functools import cache

from softwarp.compiler.llvm.code import Code, Term

Places = Sequence[int | None]  # None for an element that may be anything


def permute(c: Code, source: Term, places: Places) -> Term:
    width, length = c.unit.register_size // source.ty.scalar.size, source.ty.lanes
    is_regular = length.bit_count() == len(places).bit_count() == 1
    if is_regular or length <= width or all(place in (i, None) for i, place in enumerate(places)):
        return c.shuffle(source, places)
    padded = c.shuffle(source, _padded(range(length), width))

    @cache
    def register(number: int) -> Term:
        return c.shuffle(padded, range(number * width, (number + 1) * width))

    def collect(wanted: Places) -> Term:
        numbers = sorted({place // width for place in wanted if place is not None}) or [0]
        result, order = register(numbers[0]), _within(wanted, numbers[0], width)
        for number in numbers[1:]:
            found = _within(wanted, number, width)
            order = [
                old if new is None else width + new for old, new in zip(order, found, strict=True)
            ]
            result = c.shuffle(result, order, register(number))
            order = [None if place is None else i for i, place in enumerate(order)]
        return c.shuffle(result, order)

    every = _padded(places, width)
    parts = [collect(every[first : first + width]) for first in range(0, len(every), width)]
    return c.shuffle(c.concatenate(parts), range(len(places)))


def permute_by_lanes(c: Code, source: Term, places: Term) -> Term:
    """For 32 words, with places that are known only at run time. It needs AVX-512."""
    words, halves = c.cast("bitcast", source, places.ty), (range(16), range(16, 32))
    low, high = (c.shuffle(words, half) for half in halves)
    name = "llvm.x86.avx512.vpermi2var.d.512"
    parts = [c.external(name, low.ty, low, c.shuffle(places, half), high) for half in halves]
    return c.cast("bitcast", c.concatenate(parts), source.ty)


def _padded(places: Places, width: int) -> list[int | None]:
    return [*places, *[None] * (-len(places) % width)]


def _within(places: Places, register: int, width: int) -> list[int | None]:
    return [p % width if p is not None and p // width == register else None for p in places]
