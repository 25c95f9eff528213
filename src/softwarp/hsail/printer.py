"""A module to text. Floats are printed as their bits, so that nothing is lost."""

from collections.abc import Iterator, Sequence
from dataclasses import fields
from enum import IntEnum

from softwarp.hsail import entries as e
from softwarp.hsail import enumerations as brig
from softwarp.hsail.enumerations import Kind
from softwarp.hsail.forms import Role, slots
from softwarp.hsail.rules import address_bits, default_allocation
from softwarp.hsail.spelling import mnemonic, spell
from softwarp.hsail.types import Type

_KEYWORDS = {
    Kind.DIRECTIVE_KERNEL: "kernel",
    Kind.DIRECTIVE_FUNCTION: "function",
    Kind.DIRECTIVE_INDIRECT_FUNCTION: "indirect function",
    Kind.DIRECTIVE_SIGNATURE: "signature",
}


def print_module(module: e.Module) -> str:
    return "".join(f"{line}\n" for line in _lines(module))


def _lines(module: e.Module) -> Iterator[str]:
    model = module.header.model
    for entry in module.entries:
        if not isinstance(entry, e.Executable):
            yield print_entry(entry, model)
            continue
        lists = [entry.inputs] if entry.is_kernel else [entry.outputs, entry.inputs]
        parameters = "".join(f"({', '.join(map(_variable, each))})" for each in lists)
        yield ""
        yield f"{_linkage(entry)}{_KEYWORDS[entry.kind]} {entry.name}{parameters}" + (
            "\n{" if entry.has_body else ";"
        )
        depth = 1
        for inner in entry.body:
            depth -= isinstance(inner, e.ArgBlockEnd)
            yield "\t" * (0 if isinstance(inner, e.Label) else depth) + print_entry(inner, model)
            depth += isinstance(inner, e.ArgBlockStart)
        yield from ["};"] * entry.has_body


def print_entry(entry: e.Entry, model: brig.MachineModel) -> str:
    match entry:
        case e.Instruction():
            return _instruction(entry, model) + ";"
        case e.Variable():
            return f"{_linkage(entry)}{_variable(entry)};"
        case e.Fbarrier():
            return f"{_linkage(entry)}fbarrier {entry.name};"
        case e.Label():
            return f"{entry.name}:"
        case e.Header():
            choices = ":$".join(map(spell, (entry.profile, entry.model, entry.round)))
            return f"module {entry.name}:{entry.major}:{entry.minor}:${choices};"
        case e.Extension():
            return f"extension {_string(entry.text)};"
        case e.Location():
            column = f" {entry.column}" * (entry.column != 1)
            return f"loc {entry.line}{column} {_string(entry.file)};"
        case e.Pragma():
            return f"pragma {', '.join(_typed(o, bare=Type.U64) for o in entry.operands)};"
        case e.Control():
            return f"{spell(entry.control)} {_list(entry.operands)}".rstrip() + ";"
        case e.Comment():
            return entry.text.encode(errors="replace").decode()
    return "{" if isinstance(entry, e.ArgBlockStart) else "}"


def _linkage(entry: e.Variable | e.Fbarrier | e.Executable) -> str:
    return "decl " * (not entry.is_definition) + "prog " * (entry.linkage is brig.Linkage.PROGRAM)


def _variable(variable: e.Variable) -> str:
    words = ["alloc(agent)"] * (variable.allocation != default_allocation(variable.segment))
    words += [spell(variable.align)] * (variable.align.size != variable.type.size)
    words += ["const"] * (brig.VariableModifier.CONST in variable.modifier)
    words += [f"{spell(variable.segment)}_{variable.type.item}", variable.name]
    text = " ".join(words).rstrip() + f"[{variable.dim or ''}]" * variable.type.is_array
    return f"{text} = {_operand(variable.initial)}" if variable.initial else text


def _instruction(instruction: e.Instruction, model: brig.MachineModel) -> str:
    given, operands = instruction.modifiers, instruction.operands
    roles, texts = [slot.role for slot in slots(given)], []
    for role, operand in zip(roles, operands, strict=True):
        if isinstance(operand, e.References):
            names = ", ".join(map(_name, operand.targets))
            texts.append(f"({names})" if role is Role.ARGUMENTS else f"[{names}]")
        elif isinstance(operand, e.Address):
            texts.append(_address(operand, address_bits(given.segment, model)))
        else:
            texts.append(_operand(operand))
    if Role.ARGUMENTS in roles:
        texts[:2] = reversed(texts[:2])
    separator = " " if Role.ARGUMENTS in roles or Role.LABELS in roles else ", "
    return f"{mnemonic(given, instruction.length)} {separator.join(texts)}".rstrip()


def _name(entry: e.Entry) -> str:
    assert isinstance(entry, e.Named)
    return entry.name


def _address(address: e.Address, bits: int) -> str:
    symbol = f"[{_name(address.symbol)}]" if address.symbol else ""
    offset = address.offset - (address.offset >> bits - 1 << bits)
    if address.register:
        return f"{symbol}[{_operand(address.register)}{f'{offset:+}' if offset else ''}]"
    return symbol + f"[{offset if symbol else address.offset}]" * bool(offset or not symbol)


def _string(text: str) -> str:
    data = text.encode(errors="surrogateescape")
    plain = (chr(b) if 32 <= b < 127 and b not in b'"\\' else f"\\{b:03o}" for b in data)
    return f'"{"".join(plain)}"'


def _list(operands: Sequence[e.Operand]) -> str:
    return ", ".join(map(_operand, operands))


def _typed(operand: e.Operand, bare: Type = Type.NONE) -> str:
    """Where no type is expected, so that it must be told."""
    if isinstance(operand, e.Constant) and Type.U8 <= operand.type <= Type.F64:
        return _operand(operand) if operand.type is bare else f"{operand.type}({_operand(operand)})"
    return _operand(operand)


def _operand(operand: e.Operand) -> str:
    match operand:
        case e.Register():
            return f"${'csdq'[operand.kind]}{operand.number}"
        case e.Constant():
            return _constant(operand.type, operand.data)
        case e.Vector():
            return f"({_list(operand.elements)})"
        case e.Reference():
            return _name(operand.target)
        case e.String():
            return _string(operand.text)
        case e.Padding():
            return spell(operand.align)
        case e.ConstantList(type=Type.NONE):
            return f"{{{', '.join(map(_typed, operand.elements))}}}"
        case e.ConstantList():
            return f"{operand.type}({_list(operand.elements)})"
        case e.ImageConstant() | e.SamplerConstant():
            values = [(field.name, getattr(operand, field.name)) for field in fields(operand)[1:]]
            properties = (
                f"{name} = {spell(value) if isinstance(value, IntEnum) else value}"
                for name, value in values
                if value or isinstance(value, IntEnum)
            )
            return f"{operand.type}({', '.join(properties)})"
    return "WAVESIZE"


def _constant(type_: Type, data: bytes) -> str:
    if type_.is_array or type_.is_packed:
        part = type_.item if type_.is_array else type_.element
        parts = [_constant(part, data[i : i + part.size]) for i in range(0, len(data), part.size)]
        return f"{type_}({', '.join(parts if type_.is_array else reversed(parts))})"
    number = int.from_bytes(data, "little", signed=type_.family == "s")
    if type_.family == "f":
        return f"0{'HFD'[type_ - Type.F16]}{number:0{2 * len(data)}x}"
    text = hex(number) if number > 9999 else str(number)
    return text if type_.family else f"{type_}({text})"
