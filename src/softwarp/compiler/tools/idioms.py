"""Plain loads that look like races, and are none."""

from collections import defaultdict

from softwarp.compiler.analysis.polling import polled_in_machine_code
from softwarp.ir import AtomicOp, Function, Inst, Op, Value

_COPIES = (Op.MOV, Op.BITCAST, Op.JOIN, Op.TRUNC, Op.LSHR, Op.SELECT)


def atomic_in_effect(function: Function, is_machine_code: bool) -> set[Inst]:
    """The plain loads that poll, or that only make the first guess for a compare-and-swap."""
    found = polled_in_machine_code(function) if is_machine_code else set()
    writers: dict[Value, list[Inst]] = defaultdict(list)
    guesses = []
    for inst in function.instructions():
        for dest in inst.dests:
            writers[dest].append(inst)
        if inst.op is Op.ATOMIC and inst.atomic.update is AtomicOp.COMPARE_EXCHANGE:
            guesses.append(inst.args[1])
    while guesses:
        for inst in writers.pop(guesses.pop(), ()):
            if inst.op is Op.LOAD:
                found.add(inst)
            elif inst.op in _COPIES:
                guesses += inst.args[inst.op is Op.SELECT :]
    return found
