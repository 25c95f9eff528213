"""`cp.async`. A copy overwrites its target with NaNs, and lands only when it is waited for."""

from softwarp.abi.kernels import Service
from softwarp.ir import I8, I32, I64, Builder, Const, Op, Query, Reg, Space, Value
from softwarp.ir.library import bits
from softwarp.ptx.instructions.caches import PREFETCH_SIZES, take_with_cache_policy
from softwarp.ptx.instructions.operands import Location, Operands
from softwarp.ptx.instructions.registry import handles
from softwarp.ptx.instructions.services import serve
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
    _load_bytes(b, words, source, b.select(b.compare(wanted, "ult", size), wanted, 0))
    b.store(target.address, [Const.of(I32, -1)] * len(words), target.access)
    padded: list[Value] = [*words, Const(I32, 0), Const(I32, 0), Const(I32, 0)]
    halves = bits.join(b, padded[:2]), bits.join(b, padded[2:4])
    address = b.resize(b.add(target.address, target.offset), I64)
    serve(b, Service.COPY_LATER, [b.query(Query.WARP), address, size, *halves])


def await_copies(b: Builder, groups_left: int = -1) -> None:
    serve(b, Service.AWAIT_COPIES, [b.query(Query.WARP), groups_left])


def _source_size(ins: Operands, operand: Operand, size: int) -> Value:
    register = ins.env.lookup(operand.text) if isinstance(operand, Name) else None
    if isinstance(register, Register) and register.type is PRED:
        return ins.b.select(ins.read(operand, PRED), Const(I32, 0), size)
    return ins.read(operand, U32)


def _load_bytes(b: Builder, words: list[Reg], source: Location, count: Value) -> None:
    left, again, done = b.copy(count), b.new_block(), b.new_block()
    b.branch(b.compare(count, "ne", 0), again, done, likely=False)
    b.block = again
    b.assign(left, b.sub(left, 1))
    address = b.add(source.address, b.resize(left, I64))
    byte = b.shl(b.resize(b.load(I8, address, source.access), I32), b.shl(left, 3))
    for i, word in enumerate(words):
        b.assign(word, b.or_(word, b.select(b.compare(b.lshr(left, 2), "eq", i), byte, 0)))
    b.branch(b.compare(left, "ne", 0), again, done)
    b.block = done


@handles("cp.async.commit_group")
def commit_group(ins: Operands) -> None:
    ins.take(0)
    serve(ins.b, Service.COMMIT_COPIES, [ins.b.query(Query.WARP)])


@handles("cp.async.wait_group cp.async.wait_all")
def wait_for_groups(ins: Operands) -> None:
    await_copies(ins.b, *map(ins.literal, ins.take(int(ins.opcode == "cp.async.wait_group"))))
