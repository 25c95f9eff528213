"""Loads and stores."""

from collections.abc import Sequence

from softwarp.hsail.forms import Role
from softwarp.hsail.instructions.addresses import address_operand, location, variable_in
from softwarp.hsail.instructions.operation import Operation, carrier, element_count
from softwarp.hsail.instructions.registry import handles
from softwarp.hsail.opcodes import Opcode
from softwarp.ir import I8, I32, Access, Builder, Op, Reg, Space, Value
from softwarp.ir.library import bits

_WORD = 4


@handles("ld st amd_gcn_ld amd_gcn_st")
def load_or_store(op: Operation) -> None:
    b, operand, loads = op.b, address_operand(op), op.slots[0].role is Role.DESTINATION
    count, variable = op.instruction.length * element_count(op.type), variable_in(op, operand)
    dests = [Reg(carrier(op.type)) for _ in range(count * loads)]
    values = [] if loads else op.read(0)
    words = op.body.words(variable) if variable else []
    if words and not operand.register:
        _in_registers(b, words, operand.offset, dests, values)
    elif variable and words:
        home = op.body.private_address(variable)  # for this one access
        b.emit(Op.STORE, (), (home, *words), Access(Space.LOCAL, align=1))
        _in_memory(op, dests, values)
        b.emit(Op.LOAD, words, (home,), Access(Space.LOCAL, align=1))
    else:
        _in_memory(op, dests, values)
    if loads:
        op.write(*dests)


def _in_registers(
    b: Builder, words: list[Reg], offset: int, dests: Sequence[Reg], values: Sequence[Value]
) -> None:
    type_ = (dests or values)[0].type
    unit = I32 if type_.size >= _WORD and offset % _WORD == 0 else I8
    step = type_.size // unit.size
    for i, value in enumerate(dests or values):
        places = [divmod(offset + (i * step + j) * unit.size, _WORD) for j in range(step)]
        if dests:
            parts = [b.resize(b.lshr(words[n], 8 * byte), unit) for n, byte in places]
            b.assign(dests[i], b.bitcast(bits.join(b, parts), type_))
            continue
        for (n, byte), part in zip(places, bits.split(b, b.bits(value), unit), strict=True):
            moved = b.shl(b.resize(part, I32), 8 * byte)
            if unit is I8:
                moved = b.or_(moved, b.and_(words[n], ~(0xFF << 8 * byte)))
            b.assign(words[n], moved)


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
        parts = [b.result(Op.LOAD, I8, (address,), place, vector=False) for place in places]
        b.assign(dest, b.bitcast(bits.join(b, parts), dest.type))
    for i, part in enumerate(part for x in values for part in bits.split(b, b.bits(x), I8)):
        b.emit(Op.STORE, (), (address, part), Access(space, i))
