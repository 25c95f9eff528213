"""Growing and shrinking the thread's stack."""

from softwarp.ir import I32, Op
from softwarp.ptx.instructions.operands import Operands
from softwarp.ptx.instructions.registry import handles


@handles("alloca")
def allocate(ins: Operands) -> None:
    b, type_ = ins.b, ins.type("u32 u64")
    dest, size, *alignment = ins.take(2, 3)
    align = ins.literal(alignment[0]) if alignment else 8
    if align.bit_count() != 1 or not 0 < align <= 1 << 23:
        raise ins.error("the alignment must be a power of two up to 2**23")
    limited = b.resize(b.min_u(ins.read(size, type_), 1 << 30), I32)
    address = b.result(Op.ALLOCA, I32, (limited,), max(align, 8))
    ins.write(dest, b.resize(address, type_.storage), type_)


@handles("stacksave")
def save_stack(ins: Operands) -> None:
    type_ = ins.type("u32 u64")
    ins.sources()
    ins.result(ins.b.resize(ins.b.result(Op.STACK_SAVE, I32), type_.storage), type_)


@handles("stackrestore")
def restore_stack(ins: Operands) -> None:
    top = ins.read(ins.take(1)[0], ins.type("u32 u64"))
    ins.b.emit(Op.STACK_RESTORE, (), (ins.b.resize(top, I32),))
