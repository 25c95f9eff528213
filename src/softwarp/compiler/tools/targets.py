"""Which of its arguments a kernel writes through. Reads of other allocations cannot race."""

from collections import defaultdict

from softwarp.ir import I64, Effect, Function, Inst, Op, Query, Space, Value

_CARRYING = (Op.MOV, Op.ADD, Op.SUB, Op.SELECT, Op.AND, Op.OR)
_OF_OFFSETS = (Op.ZEXT, Op.SEXT, Op.MUL, Op.SHL, Op.LSHR, Op.ASHR, Op.MIN_U, Op.MIN_S)


def written_arguments(function: Function) -> set[tuple[int, ...]]:
    """For each write, the offsets of the arguments that its address may come from; none if that
    is not known."""
    writers: dict[Value, list[Inst]] = defaultdict(list)
    for inst in function.instructions():
        for dest in inst.dests:
            writers[dest].append(inst)

    def roots_of(address: Value) -> tuple[int, ...]:
        roots, seen, unvisited = set[int](), {address}, [address]
        while unvisited:
            value = unvisited.pop()
            if value in function.params:
                return ()
            for inst in writers[value]:
                if inst.op is Op.ARGUMENT:
                    roots.add(inst.offset)
                elif inst.op in _CARRYING:
                    unvisited += (arg for arg in inst.args if arg.type is I64 and arg not in seen)
                    seen.update(inst.args)
                elif not _is_an_offset(inst):
                    return ()
        return tuple(sorted(roots))

    return {
        roots_of(address)
        for address in {
            inst.args[0]
            for inst in function.instructions()
            if inst.op in (Op.STORE, Op.ATOMIC) and inst.access.space is Space.GLOBAL
        }
    }


def _is_an_offset(inst: Inst) -> bool:
    return inst.op in _OF_OFFSETS or (
        inst.op.effect is Effect.FIXED and inst.attr not in (Query.MODULE_DATA, Query.MANAGED_DATA)
    )
