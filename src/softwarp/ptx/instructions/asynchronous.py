"""`cp.async`. A copy is complete at once, which is one of the allowed timings."""

from softwarp.ir import I8, I32, I64, Builder, Const, Op, Space, Value
from softwarp.ptx.instructions.caches import PREFETCH_SIZES, take_with_cache_policy
from softwarp.ptx.instructions.operands import Location, Operands
from softwarp.ptx.instructions.registry import handles
from softwarp.ptx.storage import Register
from softwarp.ptx.syntax import Name, Operand
from softwarp.ptx.types import PRED, U32


@handles("cp.async")
def copy(ins: Operands) -> None:
    b, sizes = ins.b, (16,) if ins.choice("ca cg") == "cg" else (4, 8, 16)
    ins.choice("shared shared::cta")
    ins.choice("global")
    ins.option(PREFETCH_SIZES)
    to, from_, amount, *limit = take_with_cache_policy(ins, 3, 4)
    target = ins.location(to, Space.SHARED)
    source = ins.location(from_, Space.GLOBAL)
    size = ins.literal(amount)
    if size not in sizes:
        raise ins.error(f"it copies {' or '.join(map(str, sizes))} bytes, not {size}")
    wanted = _source_size(ins, limit[0], size) if limit else Const(I32, size)
    words = [b.copy(Const(I32, 0)) for _ in range(size // 4)]
    with b.when(b.compare(wanted, "uge", size)):
        b.emit(Op.LOAD, words, (source.address,), source.access)
    b.store(target.address, words, target.access)
    _copy_bytes(b, target, source, b.select(b.compare(wanted, "ult", size), wanted, 0))


def _source_size(ins: Operands, operand: Operand, size: int) -> Value:
    register = ins.env.lookup(operand.text) if isinstance(operand, Name) else None
    if isinstance(register, Register) and register.type is PRED:
        return ins.b.select(ins.read(operand, PRED), Const(I32, 0), size)
    return ins.read(operand, U32)


def _copy_bytes(b: Builder, target: Location, source: Location, count: Value) -> None:
    left, again, done = b.copy(count), b.new_block(), b.new_block()
    b.branch(b.compare(count, "ne", 0), again, done, likely=False)
    b.block = again
    b.assign(left, b.sub(left, 1))
    address = b.add(source.address, b.resize(left, I64))
    byte = b.load(I8, address, source.access)
    b.store(b.add(target.address, left), [byte], target.access)
    b.branch(b.compare(left, "ne", 0), again, done)
    b.block = done


@handles("cp.async.commit_group cp.async.wait_group cp.async.wait_all")
def group_of_copies(ins: Operands) -> None:
    for operand in ins.take(int(ins.opcode == "cp.async.wait_group")):
        ins.literal(operand)
