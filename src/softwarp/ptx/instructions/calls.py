"""Calls, direct and indirect, with their arguments and results."""

from collections.abc import Sequence

from softwarp._text import quoted
from softwarp.ir import Op, Reg, Type, Value
from softwarp.ptx.instructions.control import labelled
from softwarp.ptx.instructions.operands import Operands
from softwarp.ptx.instructions.registry import handles
from softwarp.ptx.module import LinkedFunction
from softwarp.ptx.storage import CallBuffer, InMemory, passed_as
from softwarp.ptx.syntax import Group, Name, Operand, Signature, Variable
from softwarp.ptx.system_calls import SYSTEM_CALLS, why_missing
from softwarp.ptx.types import B64, TYPES, PtxType


@handles("call")
def call(ins: Operands) -> None:
    ins.flag("uni")
    operands = list(ins.take(1, 2, 3, 4))
    results = _parenthesised(operands)
    target = operands.pop(0) if operands else None
    arguments = _parenthesised(operands)
    if not isinstance(target, Name) or len(operands) > 1:
        raise ins.error("expected `(results), function, (arguments)`")
    callee = ins.lookup(target)
    if isinstance(callee, LinkedFunction) and not operands:
        _call_directly(ins, callee, results, arguments)
        return
    if not operands:
        raise ins.error("an indirect call needs a prototype or a list of targets")
    b, module = ins.b, ins.env.gathering.module
    pointer, after, cases = b.copy(ins.read(target, B64)), b.new_block(), {}
    for candidate in _candidates(ins, operands[0], results, arguments):
        with b.at(b.new_block()) as cases[module.function_address(candidate)]:
            _call_directly(ins, candidate, results, arguments)
            b.jump(after)
    b.switch(pointer, cases)
    b.block = after


def _parenthesised(operands: list[Operand]) -> Sequence[Operand]:
    first = operands[0] if operands else None
    if isinstance(first, Group) and first.mark == "(":
        del operands[0]
        return first.items
    return ()


def _candidates(
    ins: Operands, hint: Operand, results: Sequence[Operand], arguments: Sequence[Operand]
) -> list[LinkedFunction]:
    """The functions that an indirect call may reach."""
    is_table = isinstance(hint, Name) and isinstance(ins.lookup(hint), InMemory)
    names = None if is_table else labelled(ins, hint).names
    if isinstance(names, list):
        listed = [ins.lookup(Name(name)) for name in names]
        return [function for function in listed if isinstance(function, LinkedFunction)]

    def fits(signature: Signature) -> bool:
        if isinstance(names, Signature):
            return _sizes(signature) == _sizes(names)
        return (len(signature.results), len(signature.params)) == (len(results), len(arguments))

    taken = ins.env.gathering.module.address_taken
    return [function for function in taken if function.text.body and fits(function.signature())]


def _sizes(signature: Signature) -> list[list[int]]:
    return [[variable.size for variable in side] for side in (signature.results, signature.params)]


def _call_directly(
    ins: Operands, callee: LinkedFunction, results: Sequence[Operand], arguments: Sequence[Operand]
) -> None:
    name, signature = callee.text.name, callee.signature()
    if callee.text.is_kernel:
        raise ins.error(f"{quoted(name)} is a kernel, which only the host can launch")
    system_call = None if callee.text.body else SYSTEM_CALLS.get(name)
    if not (callee.text.body or system_call):
        raise ins.error(f"the function {quoted(name)} {why_missing(name)}")
    if len(arguments) != len(signature.params) or len(results) not in (0, len(signature.results)):
        raise ins.error(
            f"{quoted(name)} takes {len(signature.params)} arguments"
            f" and gives {len(signature.results)} results"
        )
    args = [
        value
        for operand, param in zip(arguments, signature.params, strict=True)
        for value in _pass_in(ins, operand, param)
    ]
    dests = [[Reg(type_) for type_ in passed_as(result)] for result in signature.results]
    flat = [reg for regs in dests for reg in regs]
    if system_call is None:
        ins.b.emit(Op.CALL, flat, args, ins.env.gathering.name_of(callee))
    elif (
        len(args) != system_call.parameters
        or len(flat) > 1
        or any(x.type.is_float for x in (*args, *flat))
    ):
        raise ins.error(f"{quoted(name)} is declared with the wrong parameters")
    else:
        answer = system_call.emit(ins.b, args)
        for reg in flat:
            ins.b.assign(reg, ins.b.resize(answer, reg.type))
    for operand, result, regs in zip(results, signature.results, dests, strict=False):
        _pass_out(ins, operand, result, regs)


def _buffer(ins: Operands, operand: Operand, declared: Variable) -> CallBuffer | None:
    found = ins.env.lookup(operand.text) if isinstance(operand, Name) else None
    if not isinstance(found, CallBuffer):
        return None
    if found.variable.size != declared.size:
        sizes = f"{found.variable.size} bytes, where the callee has {declared.size}"
        raise ins.error(f"{quoted(found.variable.name)} has {sizes}")
    return found


def _element_type(declared: Variable, carrier: Type) -> PtxType:
    if declared.dims or declared.type.storage.bits != carrier.bits or declared.type.words > 1:
        return TYPES[f"b{carrier.bits}"]
    return declared.type


def _pass_in(ins: Operands, operand: Operand, param: Variable) -> list[Value]:
    types = passed_as(param)
    if buffer := _buffer(ins, operand, param):
        return [buffer.read(ins.b, i * type_.size, type_) for i, type_ in enumerate(types)]
    values = ins.read_vector(operand, len(types), _element_type(param, types[0]))
    return [ins.b.bitcast(value, types[0]) for value in values]


def _pass_out(ins: Operands, operand: Operand, result: Variable, regs: list[Reg]) -> None:
    if buffer := _buffer(ins, operand, result):
        for i, reg in enumerate(regs):
            buffer.write(ins.b, i * reg.type.size, reg)
    else:
        ins.write_vector(operand, regs, _element_type(result, regs[0].type))
