"""Vectors and matrices, to and from the host."""

import itertools
from collections.abc import Callable
from functools import partial

from softwarp.standins.bridge.entries import ENTRIES, Entry, kinds_of
from softwarp.standins.bridge.refusals import Refusal
from softwarp.standins.cublas.calls import require
from softwarp.standins.cublas.enumerations import Status
from softwarp.standins.cuda.records import BLOCKING
from softwarp.standins.cuda.work import Box, copy_of
from softwarp.standins.routines.parameters import AnyIn, AnyOut, InStream, Size
from softwarp.standins.routines.routine import working_context


def copy_matrix(
    uploads: bool,
    rows: Size,
    columns: Size,
    size: Size,
    source: AnyIn,
    source_ld: Size,
    target: AnyOut,
    target_ld: Size,
    stream: InStream = BLOCKING,
) -> None:
    require(min(rows, columns) >= 0 and min(size, source_ld, target_ld) > 0)
    working_context()
    sides = Box(target, target_ld * size, 1, uploads), Box(source, source_ld * size, 1, not uploads)
    try:
        copy_of(*sides, (rows * size, columns, 1)).perform(stream)
    except Refusal:
        raise Refusal(Status.MAPPING_ERROR) from None


def copy_vector(
    uploads: bool,
    n: Size,
    size: Size,
    source: AnyIn,
    source_step: Size,
    target: AnyOut,
    target_step: Size,
    stream: InStream = BLOCKING,
) -> None:
    if source_step == target_step == 1:
        copy_matrix(uploads, n, 1, size, source, n or 1, target, n or 1, stream)
    else:
        copy_matrix(uploads, 1, n, size, source, source_step, target, target_step, stream)


def _declare(noun: str, copy: Callable[..., None]) -> None:
    in_stream = kinds_of(copy, skipped=1)
    blocking = {name: kind for name, kind in in_stream.items() if name != "stream"}
    for verb, (timing, kinds), (ending, index) in itertools.product(
        ("Set", "Get"), (("", blocking), ("Async", in_stream)), (("", "int"), ("_64", "int64_t"))
    ):
        made = Entry(partial(copy, verb == "Set"), kinds, fields={"I": index})
        ENTRIES[f"cublas{verb}{noun}{timing}{ending}"] = made


_declare("Matrix", copy_matrix)
_declare("Vector", copy_vector)
