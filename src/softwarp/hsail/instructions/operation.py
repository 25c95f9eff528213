"""One instruction while it is translated. Operands are read and written here, for all opcodes."""

from collections.abc import Callable, Sequence

from softwarp import ir
from softwarp.errors import LoadError
from softwarp.hsail import entries as e
from softwarp.hsail.body import Body
from softwarp.hsail.enumerations import Exceptions
from softwarp.hsail.forms import Role, slots
from softwarp.hsail.instructions.exceptions import Policy
from softwarp.hsail.rules import immediate
from softwarp.hsail.spelling import mnemonic, spell
from softwarp.hsail.types import Type
from softwarp.ir import F32, F64, I1, I32, I64, Const, Value
from softwarp.ir.library import bits
from softwarp.ir.types import INTEGERS


def carrier(type_: Type) -> ir.Type:
    """Of each element. A half is its bits, and b128 is two elements."""
    element = type_.element
    return {Type.F32: F32, Type.F64: F64}.get(element) or INTEGERS[min(element.bits, 64)]


def element_count(type_: Type) -> int:
    return type_.bits // carrier(type_).bits


class Operation:
    def __init__(self, body: Body, policy: Policy, instruction: e.Instruction) -> None:
        self.body, self.kernel, self.b, self.policy = body, body.kernel, body.b, policy
        self.instruction, self.operands = instruction, instruction.operands
        self.given = instruction.modifiers
        self.opcode, self.type, self.slots = self.given.opcode, self.given.type, slots(self.given)
        self.name = self.opcode.name.lower().removeprefix("amd_gcn_")
        self.signed = self.type.family == "s"
        self.raised: list[tuple[Exceptions, Value]] = []  # each with its condition

    def refusal(self, cause: str) -> LoadError:
        name = mnemonic(self.given, self.instruction.length)
        return self.kernel.linked.error(self.instruction, f"`{name}` cannot run: {cause}")

    def words(self, operand: e.Operand, width: int) -> Sequence[Value]:
        if isinstance(operand, e.Register):
            return self.body.registers(operand)
        word = I1 if width == 1 else I64 if width > 32 else I32
        return [Const.of(word, immediate(operand) >> at) for at in range(0, width, 64)]

    def _each(self, index: int) -> list[e.Operand]:
        operand = self.operands[index]
        return operand.elements if isinstance(operand, e.Vector) else [operand]

    def read(self, index: int) -> list[Value]:
        """All elements of an operand, from the lowest."""
        b, type_ = self.b, self.slots[index].type
        element, found = carrier(type_), []
        for operand in self._each(index):
            words, as_bits = self.words(operand, type_.bits), INTEGERS[element.bits]
            if type_.is_packed:
                words = [part for word in words for part in bits.split(b, word, as_bits)]
            found += [b.bitcast(b.resize(word, as_bits), element) for word in words]
        return found

    def one(self, index: int) -> Value:
        return self.read(index)[0]

    def word(self, index: int) -> Value:
        """An operand of up to 64 bits, whole."""
        return self.words(self.operands[index], self.slots[index].type.bits)[0]

    def number(self, index: int) -> int:
        return immediate(self.operands[index])

    def sources(self) -> list[Value]:
        """The values after the destination and any address."""
        skipped = (Role.DESTINATION, Role.ADDRESS)
        return [self.one(i) for i, slot in enumerate(self.slots) if slot.role not in skipped]

    def write(self, *values: Value) -> None:
        """The elements of the destination, or else its whole words."""
        b = self.b
        registers = (each for each in self._each(0) if isinstance(each, e.Register))
        regs = [reg for register in registers for reg in self.body.registers(register)]
        share, parts = len(values) // len(regs), [b.bits(value) for value in values]
        words = [bits.join(b, parts[i : i + share]) for i in range(0, len(parts), share)]
        words = [b.copy(word) for word in words] if len(words) > 1 else words
        for reg, word in zip(regs, words, strict=True):
            b.assign(reg, b.resize(word, reg.type, signed=self.slots[0].type.family == "s"))

    def elementwise(self, compute: Callable[..., Value]) -> None:
        """As the packing control says. A source that is not packed serves every element."""
        control = spell(self.given.pack).removesuffix("_sat") if self.given.pack else "pppp"
        count = element_count(self.slots[0].type) if "p" in control else 1
        columns = [self.read(index) for index in range(1, len(self.slots))]
        columns = [
            column if mode == "p" and len(column) == count else [column[0]] * count
            for mode, column in zip(control, columns, strict=False)
        ]
        results = [compute(*(column[i] for column in columns)) for i in range(count)]
        self.write(*results, *([] if "p" in control else self.read(0)[1:]))
