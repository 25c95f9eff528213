"""Turns a load from one of two rows of a module's table into a choice between two scalar loads.

That is how math libraries choose a polynomial, such as the sine's or the cosine's.
"""

from dataclasses import replace

from softwarp.compiler.options import Compilation
from softwarp.compiler.passes.rewriting import definitions, keep, rewrite
from softwarp.ir import I64, Builder, Const, Inst, Op, Order, Query, Reg, Space, Value
from softwarp.ir.evaluate import evaluate

_STEPS = (Op.ADD, Op.MUL, Op.SHL, Op.ZEXT, Op.SEXT, Op.AND)


def split_table_loads(compilation: Compilation) -> None:
    def two_values(value: Value) -> list[int] | None:
        inst = made.get(value)
        if inst is None or not inst.args or not all(isinstance(x, Const) for x in inst.args[1:]):
            return None
        rest = [arg.bits for arg in inst.args[1:] if isinstance(arg, Const)]
        if inst.op is Op.SELECT:
            return rest
        if inst.op is Op.AND and rest[0].bit_count() == 1:
            return [0, *rest]
        found = two_values(inst.args[0]) if inst.op in _STEPS else None
        types = inst.args[0].type, value.type
        return found and [evaluate(inst.op, None, *types, [x, *rest]) for x in found]

    def table_start(value: Value) -> int | None:
        inst = made.get(value)
        if inst and inst.op is Op.ADD and isinstance(inst.args[1], Const):
            start = table_start(inst.args[0])
            return None if start is None else start + inst.args[1].signed
        return 0 if inst and inst.attr is Query.MODULE_DATA else None

    def split(b: Builder, load: Inst) -> None:
        access, total = load.access, made.get(load.args[0])
        is_plain = (access.space, access.order, access.guarded) == (Space.GLOBAL, Order.WEAK, False)
        for base, index in (
            (total.args, total.args[::-1]) if is_plain and total and total.op is Op.ADD else ()
        ):
            if (start := table_start(base)) is not None and (rows := two_values(index)):
                is_first, table = b.compare(index, "eq", rows[0]), b.query(Query.MODULE_DATA, I64)
                loaded = [[Reg(dest.type) for dest in load.dests] for _ in rows]
                for row, dests, guard in zip(
                    rows, loaded, (is_first, b.not_(is_first)), strict=True
                ):
                    b.emit(
                        Op.LOAD,
                        dests,
                        (b.add(table, start + row), guard),
                        replace(access, guarded=True),
                        load.marks,
                    )
                for dest, first, second in zip(load.dests, *loaded, strict=True):
                    b.assign(dest, b.select(is_first, first, second))
                return
        keep(b, load)

    for function in compilation.program.functions:
        if any(inst.attr is Query.MODULE_DATA for inst in function.instructions()):
            made = definitions(function)
            rewrite(function, (Op.LOAD,), split)
