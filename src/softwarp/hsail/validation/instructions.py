"""Checks an instruction by itself. Each function yields the causes of errors."""

from collections.abc import Iterator
from enum import IntEnum

from softwarp.hsail import entries as e
from softwarp.hsail.enumerations import Kind, Round, Segment
from softwarp.hsail.forms import Role, Slot, nearest_form, slots
from softwarp.hsail.opcodes import Opcode
from softwarp.hsail.rules import fits
from softwarp.hsail.spelling import mnemonic, spell
from softwarp.hsail.types import Type
from softwarp.hsail.validation.declarations import Language, check_constant

_FUNCTIONS = (Kind.DIRECTIVE_FUNCTION, Kind.DIRECTIVE_INDIRECT_FUNCTION)
_VALUES: dict[Role, tuple[str, tuple[type, ...]]] = {
    Role.DESTINATION: ("a register", (e.Register,)),
    Role.REGISTER: ("a register", (e.Register,)),
    Role.FBARRIER_OR_REGISTER: ("an fbarrier or a register", (e.Register,)),
    Role.SOURCE: ("a register or a constant", (e.Register, e.Constant, e.Wavesize)),
    Role.NO_WAVESIZE: ("a register or a number", (e.Register, e.Constant)),
    Role.IMMEDIATE: ("a constant", (e.Constant, e.Wavesize)),
    Role.CONSTANT: ("a number", (e.Constant,)),
}


def check_instruction(language: Language, instruction: e.Instruction) -> Iterator[str]:
    given, operands = instruction.modifiers, instruction.operands
    wanted = slots(given)
    causes = [*_check_modifiers(language, given)]
    if not causes and len(operands) != len(wanted):
        causes = [f"takes {len(wanted)} operands, not {len(operands)}"]
    if not causes:
        causes = [
            f"operand {number} {cause}"
            for number, (slot, operand) in enumerate(zip(wanted, operands, strict=True), 1)
            for cause in _check_operand(language, instruction, slot, operand)
        ] or [*_check_call(operands)]
    return (f"`{mnemonic(given, instruction.length)}`: {cause}" for cause in causes)


def _check_modifiers(language: Language, given: e.Modifiers) -> Iterator[str]:
    opcode, (form, wrong) = given.opcode, nearest_form(given)
    yield from language.needs(opcode.extension, "it")
    if wrong:
        value, what = getattr(given, wrong), wrong.replace("_", " ")
        is_missing = value is e.Modifiers._field_defaults[wrong] or value is Segment.FLAT
        word = f" `{spell(value)}`" if isinstance(value, IntEnum) else ""
        yield f"its {what} is missing" if is_missing else f"it cannot have the {what}{word}"
        return
    for type_ in {given.type, given.source_type, given.image_type, given.signal_type}:
        yield from language.check_type(type_)
    flat, own = language.bits(), language.bits(given.segment)
    sizes = {
        Opcode.LDA: (own, 0), Opcode.NULLPTR: (own, 0), Opcode.FTOS: (own, flat),
        Opcode.STOF: (flat, own), Opcode.SEGMENTP: (1, flat), Opcode.KERNARGBASEPTR: (flat, 0),
        Opcode.ICALL: (flat, 0), Opcode.SIGNAL: (flat, 0), Opcode.SIGNALNORET: (flat, 0),
    }.get(opcode)  # fmt: skip
    if sizes and sizes != (given.type.bits, given.source_type.bits):
        yield f"its types do not fit the {spell(language.header.model)} machine model"
    if language.is_base:
        if True in form.allowed.get("ftz", ()) and not given.ftz:
            yield "the base profile needs `ftz`"
        if given.round > Round.FLOAT_DEFAULT and "zeroi" not in spell(given.round):
            yield f"the base profile has no rounding `{spell(given.round)}`"
        if opcode is Opcode.ICALL:
            yield "the base profile has no indirect calls"


def _check_operand(
    language: Language, instruction: e.Instruction, slot: Slot, operand: e.Operand
) -> Iterator[str]:
    role = slot.role
    if role is Role.ADDRESS:
        yield from _check_address(language, instruction, operand)
    elif role is Role.FBARRIER_OR_REGISTER and isinstance(operand, e.Reference):
        yield from _check_target(Role.FBARRIER, operand.target)
    elif role in _VALUES:
        elements = operand.elements if isinstance(operand, e.Vector) else [operand]
        if len(elements) not in slot.lengths or (
            isinstance(operand, e.Vector) and not elements[1:]
        ):
            yield f"must have {' or '.join(map(str, slot.lengths))} elements"
        for element in elements:
            yield from _check_value(language, instruction.opcode, slot, element)
        if role is Role.DESTINATION and any(elements.count(each) > 1 for each in elements[:4]):
            yield "has a register twice"
    elif role in (Role.LABELS, Role.FUNCTIONS, Role.ARGUMENTS):
        if not isinstance(operand, e.References) or not (operand.targets or role is Role.ARGUMENTS):
            yield f"must be a list of {role}"
            return
        for target in operand.targets:
            yield from _check_target(role, target)
    else:
        yield from _check_target(role, operand.target if isinstance(operand, e.Reference) else None)


def _check_value(language: Language, opcode: Opcode, slot: Slot, value: e.Operand) -> Iterator[str]:
    (what, classes), type_ = _VALUES[slot.role], slot.type
    bits = 1 if type_ is Type.B1 else max(type_.bits, 32)
    if not isinstance(value, classes):
        yield f"must be {what}"
    elif isinstance(value, e.Register) and value.kind.bits != bits:
        yield f"must be a register of {bits} bits"
    elif isinstance(value, e.Wavesize) and not type_.is_integer:
        yield f"must be of the type {type_}, which WAVESIZE is not"
    elif isinstance(value, e.Constant):
        yield from (f"is wrong: {cause}" for cause in check_constant(language, value))
        if value.type is not type_.stored:
            yield f"must be of the type {type_}, not {value.type}"
        is_axis = Opcode.CURRENTWORKGROUPSIZE <= opcode <= Opcode.WORKITEMID
        is_byte = opcode is Opcode.UNPACKCVT and slot.role is Role.CONSTANT
        most = 1 if type_ is Type.B1 else 2 if is_axis else 3 if is_byte else None
        if most and value.bits > most:
            yield f"must be at most {most}"


def _check_target(role: Role, target: e.Entry | None) -> Iterator[str]:
    kind = target.kind if isinstance(target, e.Executable) else None
    if not {
        "label": isinstance(target, e.Label),
        "fbarrier": isinstance(target, e.Fbarrier),
        "function": kind in _FUNCTIONS,
        "signature": kind is Kind.DIRECTIVE_SIGNATURE,
        "argument": isinstance(target, e.Variable) and target.segment is Segment.ARG,
    }[name := role.removesuffix("s")]:
        yield f"names no {name}"


def _check_address(
    language: Language, instruction: e.Instruction, address: e.Operand
) -> Iterator[str]:
    if not isinstance(address, e.Address):
        yield "must be an address"
        return
    given, symbol, register = instruction.modifiers, address.symbol, address.register
    bits = language.bits(given.segment)
    if register and not (isinstance(register, e.Register) and register.kind.bits == bits):
        yield f"needs a register of {bits} bits"
    if address.offset >> bits:
        yield f"has an offset of more than {bits} bits"
    if symbol is None:
        if given.segment in (Segment.ARG, Segment.SPILL):
            yield "needs the name of a variable"
    elif not isinstance(symbol, e.Variable) or symbol.segment is not given.segment:
        yield f"names no variable of the {spell(given.segment)} segment"
    elif given.opcode is not Opcode.LDA:
        is_opaque = not (symbol.type.family and given.type.family)
        if (
            is_opaque
            and symbol.type.item is not given.type
            and given.opcode in (Opcode.LD, Opcode.ST)
        ):
            yield f"is of the type {symbol.type}, which cannot be accessed as {given.type}"
        end = address.offset + given.type.size * instruction.length
        is_bounded = not symbol.is_flexible and symbol.segment is not Segment.KERNARG
        if is_bounded and not register and end > symbol.size:
            yield f"reaches outside `{symbol.name}`"


def _check_call(operands: list[e.Operand]) -> Iterator[str]:
    if len(operands) < 3 or not isinstance(operands[0], e.References):
        return
    outputs, inputs = (
        [target for target in e.targets(operands[i]) if isinstance(target, e.Variable)]
        for i in (0, 2)
    )
    callees = [t for o in operands[1::2] for t in e.targets(o) if isinstance(t, e.Executable)]
    for callee in callees:
        if not (fits(callee.outputs, outputs) and fits(callee.inputs, inputs, variadic=True)):
            yield f"the arguments do not match the parameters of `{callee.name}`"
        elif not fits(callee.inputs, callees[0].inputs):
            yield f"`{callee.name}` and `{callees[0].name}` have different parameters"
