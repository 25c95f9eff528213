"""Tests whether an instruction of the module makes a NaN or an infinity from finite operands.

An instruction may be many operations, such as an approximation, whose inner values do not count.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import reduce

from softwarp.abi.tools import Event
from softwarp.compiler.options import Compilation
from softwarp.compiler.passes.rewriting import keep
from softwarp.compiler.probes import note
from softwarp.ir import F32, F64, I32, I64, Builder, Function, Inst, Op, Reg, Value

_MAKING = frozenset(
    {Op.FADD, Op.FSUB, Op.FMUL, Op.FDIV, Op.FMA, Op.FSQRT, Op.FCONVERT, Op.FLOAT_TO_HALF}
)
_FLOATS = {I32: F32, I64: F64}
_MOST_SHOWN = 3


def note_nans(compilation: Compilation) -> None:
    functions = compilation.program.functions
    with_lines = [each for each in functions if _has_lines(each)]
    # The mathematical library has no lines, and a call of it counts as one operation.
    library = {
        each.name
        for each in functions
        if with_lines and not _has_lines(each) and _gives_float(each)
    }
    for function in (each for each in functions if each.name not in library):
        b = Builder(function, function.entry)
        for b.block in function.blocks:
            insts, b.block.insts = b.block.insts, []
            for group in _by_instruction(insts):
                ops = {inst.op for inst in group}
                if group[0].op is not Op.STEP:
                    b.block.insts += group
                elif any(inst.op is Op.CALL and inst.attr in library for inst in group):
                    _watch_call(b, compilation, group)
                elif ops & _MAKING and ops.isdisjoint({Op.CALL, Op.LOAD}):
                    _watch(b, compilation, group)
                else:
                    b.block.insts += group


def _has_lines(function: Function) -> bool:
    return any(inst.site and inst.site.source for inst in function.instructions())


def _gives_float(function: Function) -> bool:
    """Registers hold bits, so this looks at where the result comes from."""
    writers: dict[Value, list[Inst]] = defaultdict(list)
    unvisited: list[Value] = []
    for inst in function.instructions():
        unvisited += inst.args if inst.op is Op.RETURN and len(inst.args) == 1 else ()
        for dest in inst.dests:
            writers[dest].append(inst)
    while unvisited and not unvisited[-1].type.is_float:
        for inst in writers.pop(unvisited.pop(), ()):
            unvisited += inst.args if inst.op in (Op.MOV, Op.BITCAST, Op.SELECT) else ()
    return bool(unvisited)


def _watch_call(b: Builder, compilation: Compilation, group: list[Inst]) -> None:
    def as_floats(values: Sequence[Value]) -> list[Value]:
        return [b.bitcast(each, _FLOATS[each.type]) for each in values if each.type in _FLOATS]

    for inst in group:
        b.site = inst.site
        operands = as_floats(inst.args) if inst.op is Op.CALL else []
        keep(b, inst)
        _test(b, compilation, group[0].args[0], operands, as_floats(inst.dests) if operands else [])


def _by_instruction(insts: list[Inst]) -> Iterator[list[Inst]]:
    """The terminator comes by itself."""
    starts = [
        i for i, inst in enumerate(insts) if not i or inst.op is Op.STEP or i == len(insts) - 1
    ]
    for start, end in zip(starts, [*starts[1:], len(insts)], strict=True):
        yield insts[start:end]


def _watch(b: Builder, compilation: Compilation, group: list[Inst]) -> None:
    b.site, is_single = group[0].site, sum(inst.op in _MAKING for inst in group) == 1
    inputs: dict[Value, Value] = {}  # with copies, since the instruction may overwrite them
    derived: set[Value] = set()
    results: list[Value] = []
    last: list[Value] = []
    for inst in group:
        for arg in inst.args:
            is_given = isinstance(arg, Reg) or (is_single and inst.op in _MAKING)
            if arg.type.is_float and is_given and arg not in derived:
                inputs[arg] = b.copy(arg)
                derived.add(arg)
        keep(b, inst)
        if not derived.isdisjoint(inst.args):
            derived.update(inst.dests)
            if inst.op is Op.FLOAT_TO_HALF:
                results.append(b.convert(Op.HALF_TO_FLOAT, inst.dest, F32))
            elif inst.op is Op.CANONICALISE:
                results.append(b.copy(inst.dest))
            elif inst.dests and inst.dest.type.is_float:
                last = [b.copy(inst.dest)]
    _test(b, compilation, group[0].args[0], [*inputs.values()], results or last)


def _test(
    b: Builder, compilation: Compilation, active: Value, operands: list[Value], results: list[Value]
) -> None:
    if not operands:
        return
    are_finite = reduce(b.and_, (_is_finite(b, each) for each in operands), active)
    probe = compilation.probes.add(b.site, size=len(operands[:_MOST_SHOWN]))
    for result in results:
        shown = (b.bits(_as_double(b, each)) for each in (result, *operands[:_MOST_SHOWN]))
        note(
            b,
            Event.MADE_NAN,
            probe,
            *shown,
            guard=b.and_(are_finite, b.not_(_is_finite(b, result))),
        )


def _is_finite(b: Builder, value: Value) -> Value:
    return b.compare(b.fabs(value), "olt", float("inf"))


def _as_double(b: Builder, value: Value) -> Value:
    return value if value.type is F64 else b.convert(Op.FCONVERT, value, F64)
