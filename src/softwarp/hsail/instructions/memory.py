"""Loads and stores."""

from collections.abc import Sequence

from softwarp.hsail.forms import Role
from softwarp.hsail.instructions.addresses import address_operand, location, variable_in
from softwarp.hsail.instructions.operation import Operation, carrier, element_count
from softwarp.hsail.instructions.registry import handles
from softwarp.hsail.opcodes import Opcode
from softwarp.ir import I8, Access, Builder, Op, Reg, Space, Value
from softwarp.ir.library import bits, words

_WORD = 4


@handles("ld st amd_gcn_ld amd_gcn_st")
def load_or_store(op: Operation) -> None:
    b, operand, loads = op.b, address_operand(op), op.slots[0].role is Role.DESTINATION
    count, variable = op.instruction.length * element_count(op.type), variable_in(op, operand)
    dests = [Reg(carrier(op.type)) for _ in range(count * loads)]
    values = [] if loads else op.read(0)
    registers = op.body.words(variable) if variable else []
    if registers and not operand.register:
        for i, dest in enumerate(dests):
            b.assign(dest, words.read(b, registers, operand.offset + i * dest.type.size, dest.type))
        for i, value in enumerate(values):
            words.write(b, registers, operand.offset + i * value.type.size, value)
    elif variable and registers:
        home = op.body.private_address(variable)  # for this one access
        b.store(home, registers, Access(Space.LOCAL, align=1))
        _in_memory(op, dests, values)
        b.emit(Op.LOAD, registers, (home,), Access(Space.LOCAL, align=1))
    else:
        _in_memory(op, dests, values)
    if loads:
        op.write(*dests)


def _in_memory(op: Operation, dests: Sequence[Reg], values: Sequence[Value]) -> None:
    """Private memory is interleaved by words, so a misaligned access there goes byte by byte."""
    b, type_ = op.b, (dests or values)[0].type
    space, address = location(op, type_.size * len(dests or values))
    how, needed = Op.LOAD if dests else Op.STORE, min(type_.size, _WORD)
    has_flat_private = space is Space.GENERIC and Opcode.STOF in op.kernel.opcodes
    if not (space is Space.LOCAL or has_flat_private):
        b.emit(how, dests, (address, *values), Access(space, align=op.given.align.size))
        return
    after = b.new_block()
    if op.given.align.size < needed:
        with b.at(b.new_block("misaligned")) as misaligned:
            _by_bytes(b, space, address, dests, values)
            b.jump(after)
        b.leave_if(b.compare(b.and_(address, needed - 1), "ne", 0), misaligned, likely=False)
    for i in range(len(dests or values)):
        access = Access(space, i * type_.size, align=1 if i else op.given.align.size)
        b.emit(how, dests[i : i + 1], (address, *values[i : i + 1]), access)
    b.jump(after)
    b.block = after


def _by_bytes(
    b: Builder, space: Space, address: Value, dests: Sequence[Reg], values: Sequence[Value]
) -> None:
    for i, dest in enumerate(dests):
        places = (Access(space, i * dest.type.size + j) for j in range(dest.type.size))
        parts = [b.load(I8, address, place) for place in places]
        b.assign(dest, b.bitcast(bits.join(b, parts), dest.type))
    for i, part in enumerate(part for x in values for part in bits.split(b, b.bits(x), I8)):
        b.store(address, [part], Access(space, i))
