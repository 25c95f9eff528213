"""What the translation of one instruction works with."""

from functools import cached_property

from softwarp.errors import LoadError
from softwarp.gcn3.flow import Flow
from softwarp.gcn3.instruction import Instruction
from softwarp.gcn3.mode import Mode
from softwarp.gcn3.operands import Operand
from softwarp.gcn3.twins import Within
from softwarp.gcn3.wave import UNKNOWN, Wave
from softwarp.ir import I32, I64, Block, Const, Query, Value


class Context:
    def __init__(self, flow: Flow, wave: Wave, mode: Mode) -> None:
        self.flow, self.wave, self.mode, self.b = flow, wave, mode, wave.b
        self.exits: dict[int, Block] = {}  # of the current run, by address

    @cached_property
    def communicates(self) -> bool:
        """Whether the kernel can see another block's writes, so that their order matters."""
        return any(
            "atomic" in ins.mnemonic or "wbinvl1" in ins.mnemonic or ins.fields.get("glc")
            for ins in self.flow.instructions.values()
        )

    def exit_to(self, address: int | None) -> Block:
        return self.exits[address] if address in self.exits else self.b.astray()

    def address_of(self, offset: int) -> Value:
        """In the loaded image."""
        return self.b.add(self.b.query(Query.MODULE_DATA, I64), offset)

    def jump_to(self, address: Value) -> None:
        self.b.switch(self.b.sub(address, self.address_of(0)), self.exits)


class Operation:
    """An instruction whose operands are plain bits."""

    def __init__(self, context: Context, ins: Instruction) -> None:
        self.context, self.ins, self.name, self.fields = context, ins, ins.mnemonic, ins.fields
        self.wave, self.mode, self.b = context.wave, context.mode, context.b
        self.operands = {operand.field: operand for operand in ins.operands}

    def refusal(self, reason: str) -> LoadError:
        return self.context.flow.code.error(self.ins.offset, f"`{self.ins}` cannot run: {reason}")

    def register(self, field: str) -> int:
        number = self.operands[field].register
        if number is None:
            raise self.refusal(f"its operand `{field}` is no register")
        return number

    def plain(self, operand: Operand) -> Value:
        if operand.register is None:
            return Const.of(I64 if operand.words == 2 else I32, operand.value)
        return self.wave.read(operand.register, operand.words)

    def read(self, field: str) -> Value:
        return self.plain(self.operands[field])

    def words(self, field: str) -> list[Value]:
        first = self.register(field)
        return [self.wave.word(first + i) for i in range(self.operands[field].words)]

    def sources(self) -> list[Value]:
        return [self.read(field) for field in self.operands if "src" in field or field == "literal"]

    def write(self, value: Value, within: Within = UNKNOWN) -> None:
        self.wave.write(self.register(self.ins.operands[0].field), value, within)
