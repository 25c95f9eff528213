"""Handles, heuristics, products and transforms."""

import struct
from typing import Annotated

from softwarp.standins.bridge import raw
from softwarp.standins.bridge.entries import Spelt, entry
from softwarp.standins.cublas import handles
from softwarp.standins.cublas.calls import require
from softwarp.standins.cublas.enumerations import MINORS, Compute, Operation, Status
from softwarp.standins.cublaslt.descriptions import (
    Algorithm,
    Layout,
    Preference,
    Product,
    Transform,
)
from softwarp.standins.cublaslt.enumerations import PointerMode
from softwarp.standins.cublaslt.matmul import Matmul
from softwarp.standins.cublaslt.problems import Problem, Stored
from softwarp.standins.routines import parameters
from softwarp.standins.routines.elements import FLOAT, HALF, OF_BLAS, Element
from softwarp.standins.routines.matrices import Algebra
from softwarp.standins.routines.parameters import TEXT, AnyIn, AnyOut, Bytes, InStream, Int, IntOut

Results = Annotated[int, Spelt("cublasLtMatmulHeuristicResult_t *")]
MaybeAlgorithm = Annotated[int, Algorithm.SPELT]
MaybeLayout = Annotated[int, Layout.SPELT]
_RESULT = struct.Struct("64sNif16x")  # an algorithm, its workspace, its status and its waves
_WORKSPACE_ALIGNMENT = 16


class AnyHandle:
    """One of cuBLAS serves too."""

    SPELT, find = Spelt("cublasLtHandle_t"), handles.Context.find


entry("cublasLtGetStatusName cublasLtGetStatusString", result=TEXT)(handles.describe)
entry("cublasLtGetCudartVersion", result="size_t")(handles.get_runtime_version)
parameters.declare_properties("cublasLtGetProperty", MINORS)


def _declare_version(major: int) -> None:
    @entry(parameters.versioned("cublasLtGetVersion", MINORS, major), result="size_t")
    def get_version() -> int:
        return 10000 * major + 100 * MINORS[major]


for _major in MINORS:
    _declare_version(_major)


@entry("cublasLtCreate")
def create(out: Annotated[int, Spelt("cublasLtHandle_t *")]) -> None:
    handles.create(out)


@entry("cublasLtDestroy")
def destroy(handle: Annotated[int, AnyHandle.SPELT]) -> None:
    handles.destroy(handles.Context.find(handle))


def _only_algorithm() -> bytes:
    return bytes(Algorithm(mark=Algorithm.MARK, splitk_num=1))


@entry("cublasLtMatmulAlgoGetHeuristic")
def suggest(
    handle: AnyHandle, description: Product, a: Layout, b: Layout, c: Layout, d: Layout,
    preference: Preference, wanted: Int, results: Results, count: IntOut,
) -> None:  # fmt: skip
    require(wanted > 0 and results)
    raw.put(count, "i", 0)
    Problem(description, a, b, c, d)
    unused = _RESULT.pack(b"", 0, Status.NOT_SUPPORTED, 0) * (wanted - 1)
    raw.put_bytes(results, _RESULT.pack(_only_algorithm(), 0, Status.SUCCESS, 1) + unused)
    raw.put(count, "i", 1)


@entry("cublasLtMatmulAlgoCheck")
def check_algorithm(
    handle: AnyHandle, description: Product, a: Layout, b: Layout, c: Layout, d: Layout,
    algorithm: Algorithm, result: Results,
) -> None:  # fmt: skip
    Problem(description, a, b, c, d)
    raw.put_bytes(result, _RESULT.pack(bytes(algorithm), 0, Status.SUCCESS, 1))


@entry("cublasLtMatmulAlgoGetIds")
def list_algorithms(
    handle: AnyHandle, compute: Compute, scale: Element, a: Element, b: Element, c: Element,
    d: Element, wanted: Int, out: IntOut, count: IntOut,
) -> None:  # fmt: skip
    require(wanted > 0 and count)
    raw.put(out, "i", 0)
    raw.put(count, "i", 1)


@entry("cublasLtMatmulAlgoInit")
def start_algorithm(
    handle: AnyHandle, compute: Compute, scale: Element, a: Element, b: Element, c: Element,
    d: Element, number: Int, out: Annotated[int, Spelt("cublasLtMatmulAlgo_t *")],
) -> None:  # fmt: skip
    require(number == 0)
    raw.put_bytes(out, _only_algorithm())


@entry("cublasLtMatmul")
def matmul(
    handle: AnyHandle, description: Product, alpha: AnyIn, a: AnyIn, a_layout: Layout, b: AnyIn,
    b_layout: Layout, beta: AnyIn, c: AnyIn, c_layout: Layout, d: AnyOut, d_layout: Layout,
    algorithm: MaybeAlgorithm, workspace: AnyOut, workspace_size: Bytes, stream: InStream,
) -> None:  # fmt: skip
    if algorithm:
        Algorithm.find(algorithm)
    require(not workspace_size or (workspace and workspace % _WORKSPACE_ALIGNMENT == 0))
    routine = Matmul(Problem(description, a_layout, b_layout, c_layout, d_layout))
    routine.build(alpha, a, b, beta, c, d)
    routine.submit(stream)


def _addend(
    r: Algebra, scalar: int, address: int, layout: int, trans: int, result: Stored
) -> tuple[int, ...]:
    if not layout or r.is_zero(scalar, r.t.size):
        return r.number(0), 0, 0, 0
    stored = Stored.of(Layout.find(layout))
    is_turned = bool(Operation.find(trans)) ^ stored.is_transposed ^ result.is_transposed
    require(stored.shape(is_turned) == result.shape(False))
    wide = r.converted(stored.at(r, address), r.t)
    return scalar, wide.at, *((wide.ld, 1) if is_turned else (1, wide.ld))


@entry("cublasLtMatrixTransform")
def transform(
    handle: AnyHandle, description: Transform, alpha: AnyIn, a: AnyIn, a_layout: MaybeLayout,
    beta: AnyIn, b: AnyIn, b_layout: MaybeLayout, c: AnyOut, c_layout: Layout, stream: InStream,
) -> None:  # fmt: skip
    r, scale, result = (
        Algebra("cublasLtMatrixTransform"),
        Element.find(description.scale_type),
        Stored.of(c_layout),
    )
    mode = PointerMode.find(description.pointer_mode)
    r.t, r.batch, r.on_device = FLOAT if scale is HALF else scale, c_layout.batch_count, bool(mode)
    if r.t not in OF_BLAS or mode > PointerMode.DEVICE or r.t.is_complex != result.t.is_complex:
        raise raw.unsupported(f"{r.name} with these scalars")
    first, second = (
        r.converted_scalar(each, scale, r.t) if each else r.number(0) for each in (alpha, beta)
    )
    addends = (
        *_addend(r, first, a, a_layout, description.transa, result),
        *_addend(r, second, b, b_layout, description.transb, result),
    )
    conjugated = (description.transa == Operation.C) | (description.transb == Operation.C) << 1
    sums = r.temporary(r.t, result.rows, result.columns)
    r.helper("?combine", sums.at, sums.ld, sums.rows, sums.columns, *addends, conjugated)
    r.convert(result.at(r, c, True), sums)
    r.submit(stream)
