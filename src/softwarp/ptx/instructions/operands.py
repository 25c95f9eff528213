"""One instruction as its handler sees it: modifiers to take, and operands to read and write."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from softwarp._text import quoted
from softwarp.errors import LoadError
from softwarp.ir import I32, I64, Access, Const, Reg, Space, Type, Value
from softwarp.ir.types import INTEGERS
from softwarp.ptx.environment import Environment
from softwarp.ptx.expressions import constant
from softwarp.ptx.instructions.special import is_special, is_vector, read_special
from softwarp.ptx.module import LinkedFunction
from softwarp.ptx.storage import Binding, CallBuffer, InMemory, Register
from softwarp.ptx.syntax import Address, Element, Group, Instruction, Integer, Name, Operand, Real
from softwarp.ptx.types import OPAQUE, PRED, TYPES, PtxType

_COMPONENTS = {letter: i % 4 for i, letter in enumerate("xyzwrgba")}
_SINK, _IS_IN_CLUSTER = Name("_"), Name("%is_explicit_cluster")
_LARGEST_DISPLACEMENT = 1 << 24


@cache
def _words(names: str) -> frozenset[str]:
    return frozenset(names.split())


class Location(NamedTuple):
    space: Space
    address: Value
    offset: int

    @property
    def access(self) -> Access:
        """A plain one."""
        return Access(self.space, self.offset)


class Operands:
    """A modifier that the handler does not take is an error, so none is ever ignored."""

    def __init__(self, env: Environment, instruction: Instruction) -> None:
        self.env, self.b = env, env.b
        self.opcode = instruction.opcode
        self.modifiers = list(instruction.modifiers)
        self.all, self.at = instruction.operands, instruction.at
        self.instruction = instruction

    def error(self, cause: str) -> LoadError:
        whole = ".".join([self.instruction.opcode, *self.instruction.modifiers])
        return self.env.unit.source.error(self.instruction.at, f"{quoted(whole)}: {cause}")

    def unsupported(self, reason: str) -> LoadError:
        return self.error(f"not supported: {reason}")

    def check_all_used(self) -> None:
        if self.modifiers:
            raise self.error(
                f"the modifier `.{self.modifiers[0]}` is unknown or not supported here"
            )

    def flag(self, name: str) -> bool:
        present = name in self.modifiers
        if present:
            self.modifiers.remove(name)
        return present

    def option(self, names: str) -> str:
        """The first modifier that is one of these, or the empty string."""
        choices = _words(names)
        for modifier in self.modifiers:
            if modifier in choices:
                self.modifiers.remove(modifier)
                return modifier
        return ""

    def choice(self, names: str) -> str:
        if found := self.option(names):
            return found
        left = f", not `.{'.'.join(self.modifiers)}`" if self.modifiers else ""
        raise self.error(f"it needs one of .{' .'.join(names.split())}{left}")

    def type(self, names: str) -> PtxType:
        return TYPES[self.choice(names)]

    def take(self, *counts: int) -> list[Operand]:
        if len(self.all) not in counts:
            wanted = " or ".join(map(str, counts))
            raise self.error(f"it takes {wanted} operands, not {len(self.all)}")
        return self.all

    def sources(self, *types: PtxType) -> list[Value]:
        """The operands after the destination, which must be just these."""
        operands = self.take(len(types) + 1)[1:]
        return [self.read(operand, type_) for operand, type_ in zip(operands, types, strict=True)]

    def result(self, value: Value, type_: PtxType) -> None:
        self.write(self.all[0], value, type_)

    def result_and_predicate(self, value: Value, type_: PtxType, predicate: Value) -> None:
        """Write `d` or `d|p`."""
        dest = self.all[0]
        if isinstance(dest, Group) and dest.mark == "|":
            predicate = self.b.copy(predicate)
            self.write(dest.items[0], value, type_)
            self.write(dest.items[1], predicate, PRED)
        else:
            self.write(dest, value, type_)

    def literal(self, operand: Operand) -> int:
        if not isinstance(operand, Integer):
            raise self.error("an operand must be an integer constant")
        return operand.value

    def lookup(self, name: Name) -> Binding | LinkedFunction:
        binding = self.env.lookup(name.text)
        if binding is None:
            raise self.error(f"{quoted(name.text)} is not declared")
        return binding

    def read(self, operand: Operand, type_: PtxType, *, wider: bool = False) -> Value:
        """With `wider`, the operand may be a larger register, of which the low bits count."""
        b = self.b
        if isinstance(operand, Integer | Real):
            number = constant(operand, type_)
            if number is None:
                raise self.error(f"the constant {operand.value} is no {type_}")
            return number
        if not isinstance(operand, Name | Element):
            raise self.error("an operand must be a register or a constant")
        if isinstance(operand, Element) or not self._is_register(operand):
            return self._read_other(operand, type_)
        value: Value = self._register(operand, type_, wider)
        if value.type.bits != type_.storage.bits:
            value = b.resize(b.bits(value), INTEGERS[type_.storage.bits])
        if operand.offset and not type_.is_float:
            value = b.add(b.bits(value), operand.offset)
        elif operand.offset or operand.sign not in ("", "!" if type_ is PRED else ""):
            raise self.error(f"{quoted(operand.text)} cannot have a sign or an offset here")
        return b.bitcast(b.not_(value) if operand.sign else value, type_.storage)

    def _is_register(self, name: Name) -> bool:
        return not is_special(name.text) and isinstance(self.lookup(name), Register)

    def _read_other(self, operand: Name | Element, type_: PtxType) -> Value:
        """A special register, or the address of a variable or function."""
        if isinstance(operand, Name) and operand.sign:
            raise self.error(f"{quoted(operand.text)} cannot have a sign")
        if type_.is_float or (type_ is PRED) != (operand == _IS_IN_CLUSTER):
            raise self.error(f"only a register or a constant can be read as {type_}")
        if isinstance(operand, Name) and is_special(operand.text):
            value = read_special(self.b, self.env.gathering, operand)
            if value is None:
                name = ".".join(filter(None, operand[:2]))
                raise self.unsupported(f"the special register {quoted(name)}")
        elif isinstance(operand, Name) and isinstance(
            found := self.lookup(operand), LinkedFunction
        ):
            value = Const(I64, self.env.gathering.module.function_address(found))
        else:
            location = self.variable_location(operand)
            value = self.b.add(location.address, location.offset)
            if isinstance(operand, Name) and self._is_opaque(operand):
                value = self.b.load(I64, value, Access(location.space))
        return self.b.resize(value, type_.storage)

    def _is_opaque(self, name: Name) -> bool:
        """Such a variable holds a handle, and stands for it."""
        stored = self.lookup(name)
        if not (isinstance(stored, InMemory) and stored.variable.type.name in OPAQUE):
            return False
        if stored.variable.initialiser:
            raise self.unsupported(f"the initialiser of {quoted(name.text)}")
        return True

    def write(self, operand: Operand, value: Value, type_: PtxType, *, wider: bool = False) -> None:
        if operand == _SINK:
            return
        if not isinstance(operand, Name) or operand.sign or operand.offset:
            raise self.error("a destination must be a register")
        reg = self._register(operand, type_, wider)
        if reg.type.bits != value.type.bits:
            value = self.b.resize(self.b.bits(value), INTEGERS[reg.type.bits], signed=type_.signed)
        self.b.assign(reg, self.b.bitcast(value, reg.type))

    def _register(self, name: Name, type_: PtxType, wider: bool) -> Reg:
        register = None if is_special(name.text) else self.lookup(name)
        if not isinstance(register, Register):
            raise self.error(f"{quoted(name.text)} is not a register that can be used here")
        index = _COMPONENTS.get(name.suffix, len(register.regs)) if name.suffix else 0
        if index >= len(register.regs) or (len(register.regs) > 1) != bool(name.suffix):
            raise self.error(f"{quoted('.'.join(filter(None, name[:2])))} is not one scalar")
        declared, wanted = register.type, type_.storage
        excess = declared.storage.bits - wanted.bits
        typed = not (declared.is_untyped or type_.is_untyped)
        if (excess and not (wider and excess > 0)) or (
            typed and (declared.storage.is_float != wanted.is_float or (excess and wanted.is_float))
        ):
            raise self.error(f"{quoted(name.text)} is {declared}, where {type_} is needed")
        return register.regs[index]

    def elements(self, operand: Operand, *counts: int) -> Sequence[Operand]:
        """The members of a vector, which is a list in braces or a vector register."""
        items: Sequence[Operand] = (operand,)
        if isinstance(operand, Group) and operand.mark == "{":
            items = operand.items
        elif isinstance(operand, Name) and not operand.suffix and operand != _SINK:
            register = None if is_special(operand.text) else self.lookup(operand)
            size = len(register.regs) if isinstance(register, Register) else 1
            if size > 1 or (is_vector(operand.text) and max(counts) == 4):
                items = [Name(operand.text, letter) for letter in "xyzw"[: size if register else 4]]
        if len(items) not in counts:
            wanted = " or ".join(map(str, counts))
            raise self.error(f"a vector operand has {len(items)} elements, not {wanted}")
        return items

    def read_vector(
        self, operand: Operand, count: int, type_: PtxType, *, wider: bool = False
    ) -> list[Value]:
        return [self.read(item, type_, wider=wider) for item in self.elements(operand, count)]

    def write_vector(
        self, operand: Operand, values: Sequence[Value], type_: PtxType, *, wider: bool = False
    ) -> None:
        if len(values) > 1:  # a source may be a destination too
            values = [self.b.copy(value) for value in values]
        for item, value in zip(self.elements(operand, len(values)), values, strict=True):
            self.write(item, value, type_, wider=wider)

    def variable_location(self, operand: Name | Element) -> Location:
        name = operand.array if isinstance(operand, Element) else operand
        stored = self.lookup(name)
        if isinstance(stored, CallBuffer) and stored.regs[0] in self.env.function.params:
            stored = self.env.spill(stored)
        if not isinstance(stored, InMemory) or name.suffix:
            raise self.error(f"{quoted(name.text)} is not a variable that has an address")
        address, offset = stored.address(self.b), name.offset
        if isinstance(operand, Element):
            base, index, _ = operand.subscript
            offset = index * stored.variable.element_size
            if base:
                scaled = self.b.mul(self.pointer(base, stored.space), stored.variable.element_size)
                address = self.b.add(address, scaled)
        return Location(stored.space, address, offset)

    def location(self, operand: Operand, space: Space) -> Location:
        """Where a memory operand points. A variable's own space stands in for the generic one."""
        if isinstance(operand, Address) and not operand.extra:
            base = operand.base
            if base is None:
                found = Location(space, Const(_address_type(space), 0), operand.offset)
            elif self._is_register(base):
                found = Location(space, self.pointer(base, space), operand.offset)
            else:
                found = self.variable_location(base._replace(offset=operand.offset))
        elif isinstance(operand, Element):
            found = self.variable_location(operand)
        else:
            raise self.error("an operand must be an address in square brackets")
        if space not in (Space.GENERIC, found.space):
            raise self.error(f"the variable is in the {found.space} space, not the {space} space")
        if abs(found.offset) > _LARGEST_DISPLACEMENT:
            return Location(found.space, self.b.add(found.address, found.offset), 0)
        return found

    def pointer(self, name: Name, space: Space) -> Value:
        register = self.lookup(name)
        size = register.type.storage.bits if isinstance(register, Register) else 0
        value = self.read(name, TYPES[f"u{size}" if size in (16, 32) else "u64"])
        return self.b.resize(value, _address_type(space))


def _address_type(space: Space) -> Type:
    return I64 if space in (Space.GLOBAL, Space.GENERIC) else I32
