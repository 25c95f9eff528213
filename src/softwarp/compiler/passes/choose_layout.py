"""Chooses the layout for the block's shape, and turns what that fixes into constants."""

import dataclasses
import math
from collections import Counter

from softwarp.abi.kernels import Wait
from softwarp.compiler import layout as layouts
from softwarp.compiler.analysis.frontiers import is_for_whole_block
from softwarp.compiler.analysis.irregularity import diverges_in_loops, lanes_if_irregular
from softwarp.compiler.layout import Layout
from softwarp.compiler.options import Compilation, Optimisation
from softwarp.compiler.passes.rewriting import finish, keep, prepend, rewrite
from softwarp.compiler.policy import FEW_ROWS, LARGEST_WIDE, RIVAL_WIDTHS
from softwarp.ir import F32, F64, I32, Builder, Const, Inst, Op, Order, Query, Value
from softwarp.ir.ops import CROSS_LANE

_THREAD = (Query.THREAD_X, Query.THREAD_Y, Query.THREAD_Z)
_BLOCK_SIZE = (Query.BLOCK_SIZE_X, Query.BLOCK_SIZE_Y, Query.BLOCK_SIZE_Z)


def choose_layout(compilation: Compilation) -> None:
    program = compilation.program
    layout = compilation.layout = _best_layout(compilation)
    constants = dict(zip(_BLOCK_SIZE, layout.block, strict=True)) | compilation.known_queries()

    def replace(b: Builder, inst: Inst) -> None:
        if inst.query in constants:
            b.assign(inst.dest, constants[inst.query])
        elif inst.query in _THREAD:
            b.assign(inst.dest, _thread_index(b, layout, _THREAD.index(inst.query)))
        elif inst.query is Query.LANE:
            b.assign(inst.dest, lane_index(b, layout))
        else:
            keep(b, inst)

    for function in program.functions:
        rewrite(function, (Op.QUERY,), replace)
    if not program.lockstep:
        _retire_missing_threads(prepend(program.kernel), layout)


def _best_layout(compilation: Compilation) -> Layout:
    program, block = compilation.program, compilation.options.block
    if program.lockstep:
        return dataclasses.replace(layouts.faithful(block, program.warp_size), lockstep=True)
    if not compilation.enabled(Optimisation.RESHAPE_WARPS) or any(
        map(_sees_lanes, program.instructions())
    ):
        return layouts.faithful(block, program.warp_size)
    layout = _tiled(block, _best_width(compilation))
    if not (compilation.options.lanes or any(i.op is Op.WAIT for i in program.instructions())):
        widths = {_tiled(block, lanes).lanes for lanes in RIVAL_WIDTHS}
        compilation.other_widths = sorted(widths - {layout.lanes})
    return layout


def _tiled(block: layouts.Triple, lanes: int) -> Layout:
    layout = layouts.tiled(block, lanes)
    while layout.rows > FEW_ROWS and layout.lanes > 16:
        layout = layouts.tiled(block, layout.lanes // 2)
    return layout


def _best_width(compilation: Compilation) -> int:
    if compilation.options.lanes:
        return compilation.options.lanes
    program, is_wide = compilation.program, compilation.options.target.is_wide
    if not any(inst.op is Op.WAIT for inst in program.instructions()):
        if lanes := lanes_if_irregular(program.kernel, compilation.options.block[1:] == (1, 1)):
            return lanes
        if not is_wide and diverges_in_loops(program.kernel):
            return 16
        types = Counter(dest.type for inst in program.instructions() for dest in inst.dests)
        if not is_wide and types[F64] > types[F32]:
            return 32
    return 64 if sum(function.size for function in program.functions) <= LARGEST_WIDE else 32


def _sees_lanes(inst: Inst) -> bool:
    if inst.op is Op.WAIT:
        return inst.waiting.kind is not Wait.YIELD and not is_for_whole_block(inst)
    if inst.op is Op.QUERY:
        return inst.query in (Query.LANE, Query.WARP)
    # Code from before sm_70 uses volatile accesses to communicate within a warp, in lockstep.
    return inst.op in (*CROSS_LANE, Op.LANE_CONSTANT) or (
        inst.op is Op.LOAD and inst.access.order is not Order.WEAK
    )


def lane_index(b: Builder, layout: Layout) -> Value:
    return b.result(Op.LANE_CONSTANT, I32, attr=tuple(range(layout.lanes)))


def _linear_index(b: Builder, layout: Layout) -> Value:
    return b.add(b.mul(b.query(Query.WARP), layout.lanes), lane_index(b, layout))


def _digit(b: Builder, number: Value, radices: tuple[int, ...], axis: int) -> Value:
    if radices[axis] == 1:
        return Const(I32, 0)
    rest = b.div_u(number, math.prod(radices[:axis]))
    return b.rem_u(rest, radices[axis]) if math.prod(radices[axis + 1 :]) > 1 else rest


def _thread_index(b: Builder, layout: Layout, axis: int) -> Value:
    if layout.tile is None:
        return _digit(b, _linear_index(b, layout), layout.block, axis)
    corner = b.mul(_digit(b, b.query(Query.WARP), layout.tiles, axis), layout.tile[axis])
    if layout.tile[axis] == 1 or layout.block[axis] == 1:
        return corner
    return b.add(corner, b.result(Op.LANE_CONSTANT, I32, attr=layout.positions(axis)))


def _retire_missing_threads(b: Builder, layout: Layout) -> None:
    """Lanes of the last warps that have no thread leave at once, like any others that exit."""
    if layout.tile is None:
        sides = [(_linear_index(b, layout), math.prod(layout.block), layout.lanes)]
    else:
        sides = [(_thread_index(b, layout, i), layout.block[i], layout.tile[i]) for i in range(3)]
    with b.at(b.new_block("missing")) as missing:
        b.end(Op.EXIT)
    for index, size, side in sides:
        if size > side and size % side:
            b.leave_if(b.compare(index, "uge", size), missing)
    finish(b)
