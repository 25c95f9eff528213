"""Checks that the IR is well formed, so that a faulty pass is caught where it stands."""

from collections.abc import Sequence

from softwarp.ir.attribute_types import ATTRIBUTE_TYPES, OPTIONAL_ATTRIBUTE
from softwarp.ir.attributes import Access, IndexedAccess, RowAccess, Space
from softwarp.ir.graph import postorder
from softwarp.ir.liveness import Liveness
from softwarp.ir.nodes import Atomic, Block, Function, Inst, Program, Value
from softwarp.ir.ops import MEMORY, PER_THREAD_ONLY, PER_WARP_ONLY, Effect, Op
from softwarp.ir.types import F32, I1, I16, I32, I64, Type

_EXACT = {"p": I1, "h": I16, "w": I32, "q": I64, "s": F32}
_TARGETS = {Op.JUMP: 1, Op.BRANCH: 2, Op.SUSPEND: 1}


class InvalidIR(Exception):
    """A fault in a front end or a pass, never in the user's code."""


def verify(program: Program) -> None:
    for function in program.functions:
        for block in postorder([function.entry], lambda b: b.successors if b.insts else ()):
            _verify_block(program, function, block)
        if function.lanes:
            _verify_definitions(function)


def _verify_block(program: Program, function: Function, block: Block) -> None:
    if not block.insts:
        raise InvalidIR(f"{function.name}: block {block.name!r} is empty")
    for inst in block.insts:
        problem = (
            _structure_problem(inst, block)
            or _attribute_problem(inst)
            or _type_problem(inst)
            or _level_problem(inst, function)
            or _call_problem(inst, function, program)
        )
        if problem:
            place = f" (line {inst.site.line}: {inst.site.text})" if inst.site else ""
            raise InvalidIR(f"{function.name}: {inst.op}{place}: {problem}")


def _verify_definitions(function: Function) -> None:
    liveness = Liveness(function)
    unset = set(liveness.regs(liveness.live_in[function.entry])) - set(function.params)
    if unset:
        names = sorted(reg.name or "a temporary" for reg in unset)
        raise InvalidIR(f"{function.name}: read before any definition: {', '.join(names)}")


def _structure_problem(inst: Inst, block: Block) -> str | None:
    if (inst.op.effect is Effect.ENDS) != (inst is block.terminator):
        return "a block must end with its only terminator"
    if len(inst.targets) != _TARGETS.get(inst.op, 0):
        return "wrong number of targets"
    return None


def _attribute_problem(inst: Inst) -> str | None:
    if inst.attr is None and inst.op in OPTIONAL_ATTRIBUTE:
        return None
    wanted, found = ATTRIBUTE_TYPES[inst.op], type(inst.attr)
    if isinstance(inst.attr, RowAccess | IndexedAccess) and found is wanted:
        wanted, found = Atomic if inst.op is Op.ATOMIC_LANES else Access, type(inst.access)
    if found is not wanted:
        return f"its attribute must be of type {wanted.__name__}, not {found.__name__}"
    return None


def _type_problem(inst: Inst) -> str | None:
    bound: dict[str, Type] = {}
    operands, results = inst.op.signature.split(">")
    if not (_matches(operands, inst.args, bound) and _matches(results, inst.dests, bound)):
        found = " ".join(str(x.type) for x in inst.args), " ".join(str(x.type) for x in inst.dests)
        return f"types {found[0]} > {found[1]} do not fit {inst.op.signature}"
    if inst.op in MEMORY:
        wide = inst.access.space in (Space.GLOBAL, Space.GENERIC)
        if inst.args[0].type is not (I64 if wide else I32):
            return f"an address of type {inst.args[0].type} in the {inst.access.space} space"
    if inst.op in (Op.ZEXT, Op.SEXT, Op.TRUNC, Op.BITCAST):
        growth = inst.dest.type.bits - inst.args[0].type.bits
        if not {Op.TRUNC: growth < 0, Op.BITCAST: growth == 0}.get(inst.op, growth > 0):
            return f"cannot turn {inst.args[0].type} into {inst.dest.type}"
    return None


def _matches(pattern: str, values: Sequence[Value], bound: dict[str, Type]) -> bool:
    letters = pattern.rstrip("*")
    if len(values) < len(letters) or (letters == pattern and len(values) > len(letters)):
        return False
    for letter, value in zip(letters, values, strict=False):
        if _EXACT.get(letter, value.type) is not value.type:
            return False
        if letter in "IiFf" and value.type.is_float != (letter in "Ff"):
            return False
        if letter.isupper() and bound.setdefault(letter, value.type) is not value.type:
            return False
    return True


def _level_problem(inst: Inst, function: Function) -> str | None:
    if inst.op in (PER_THREAD_ONLY if function.lanes else PER_WARP_ONLY):
        return "not allowed at this level"
    reads_vector = any(arg.vector for arg in inst.args)
    if not function.lanes and (reads_vector or any(dest.vector for dest in inst.dests)):
        return "a vector in per-thread code"
    if reads_vector and inst.op in (Op.BRANCH, Op.CHECK):
        return "the condition must be a scalar"
    if reads_vector and inst.op.effect is Effect.PURE and not inst.dest.vector:
        return "a vector operand needs a vector result"
    return None


def _call_problem(inst: Inst, function: Function, program: Program) -> str | None:
    def types(values: Sequence[Value]) -> list[Type]:
        return [value.type for value in values]

    if inst.op is Op.RETURN and types(inst.args) != types(function.results):
        return "the values do not fit the function's results"
    if inst.op is Op.CALL:
        callee = program.callees.get(inst.callee)
        if callee is None:
            return f"no function {inst.callee}"
        if (types(inst.args), types(inst.dests)) != (types(callee.params), types(callee.results)):
            return f"the operands do not fit {inst.callee}"
    return None
