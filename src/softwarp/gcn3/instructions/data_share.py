"""DS: the block's LDS, and the GDS that the module's kernels share."""

from collections.abc import Callable
from functools import cache

from softwarp.abi.kernels import KIB, align_up
from softwarp.gcn3.code_object import CodeObject
from softwarp.gcn3.instructions.accesses import Location
from softwarp.gcn3.instructions.context import Operation
from softwarp.gcn3.instructions.lanes import ds_offset
from softwarp.gcn3.instructions.registry import handles
from softwarp.gcn3.operands import M0, width_of
from softwarp.ir import (
    F32,
    F64,
    I1,
    I32,
    I64,
    AtomicOp,
    Builder,
    Const,
    Op,
    Query,
    Space,
    Type,
    Value,
)
from softwarp.ir.library import bits, lanes, updates
from softwarp.ir.types import INTEGERS

SIZE = 64 * KIB  # of either


def gds_offset(code: CodeObject) -> int:
    """It lies behind the image."""
    return align_up(code.size, 256)


def _real(b: Builder, x: Value) -> Value:
    return b.bitcast(x, F32 if x.type is I32 else F64)


def _on_floats(how: Op) -> Callable[..., Value]:
    return lambda b, old, x: b.bits(b.apply(how, _real(b, old), _real(b, x)))


_BODIES: dict[str, Callable[..., Value]] = {
    "add_f": _on_floats(Op.FADD),
    "min_f": _on_floats(Op.FMIN),
    "max_f": _on_floats(Op.FMAX),
    "cmpst_f": lambda b, old, x, y: b.select(b.compare(_real(b, old), "oeq", _real(b, x)), y, old),
    "mskor_b": lambda b, old, x, y: b.or_(b.and_(old, b.not_(x)), y),
    "wrap_b": lambda b, old, x, y: b.select(b.compare(old, "uge", x), b.sub(old, x), b.add(old, y)),
    "condxchg": lambda b, old, x: b.select(b.compare(x, "slt", 0), b.xor(x, I32.sign_bit), old),
}
_RENAMED = {
    "min_i": "min_s", "max_i": "max_s", "min_u": "min_u", "max_u": "max_u", "wrxchg_b": "exchange",
    "write_b": "exchange", "cmpst_b": "compare_exchange",
}  # fmt: skip


@cache
def _update(name: str, type_: Type) -> updates.Update:
    if name in _BODIES:
        return updates.function(name, type_, _BODIES[name])
    return updates.named(_RENAMED.get(name, name[:-2]), type_)


def _at(op: Operation, address: Value, offset: int, width: int) -> Location:
    """The low bits are ignored, and M0 sets a limit."""
    b, m0, alignment = op.b, op.wave.word(M0), 1 << (width // 8 - 1).bit_length()
    if offset % alignment:
        address, offset = b.add(address, offset), 0
    address = b.add(b.and_(address, -alignment), offset)
    if op.fields["gds"]:
        allowed = b.compare(
            address, "ult", b.min_u(b.and_(m0, 0xFFFF), b.sub(SIZE, b.lshr(m0, 16)))
        )
        start = op.context.address_of(gds_offset(op.context.flow.code))
        place = b.add(start, b.resize(b.add(address, b.lshr(m0, 16)), I64))
        return Location(op, Space.GLOBAL, place, op.wave.active, allowed)
    allowed = b.or_(b.compare(address, "ult", m0), b.compare(m0, "uge", SIZE))
    return Location(op, Space.SHARED, address, op.wave.active, allowed)


def _places(op: Operation, width: int, is_double: str, is_strided: str) -> list[Location]:
    address, step = op.read("addr"), width // 8 * (64 if is_strided else 1)
    offsets = [op.fields[f"offset{i}"] * step for i in (0, 1)] if is_double else [ds_offset(op)]
    return [_at(op, address, offset, width) for offset in offsets]


@handles(r"ds_read(2?)(st64|)_(.\d+)")
def read(op: Operation, is_double: str, is_strided: str, type_: str) -> None:
    places = _places(op, width_of(type_), is_double, is_strided)
    op.wave.write_words(
        op.register("vdst"), [word for place in places for word in place.load(type_)]
    )


@handles(r"ds_write(2?)(st64|)_(b\d+)")
def write(op: Operation, is_double: str, is_strided: str, type_: str) -> None:
    for i, place in enumerate(_places(op, width_of(type_), is_double, is_strided)):
        place.store(type_, op.words(f"data{i}"))


@handles("ds_wrxchg(2)(st64|)_rtn_b(..)")
def exchange_two(op: Operation, is_double: str, is_strided: str, width: str) -> None:
    places = _places(op, int(width), is_double, is_strided)
    olds = [place.update(AtomicOp.EXCHANGE, op.read(f"data{i}")) for i, place in enumerate(places)]
    op.wave.write_words(op.register("vdst"), [word for old in olds for word in op.wave.split(old)])


@handles("ds_condxchg32_rtn_b64")
def exchange_where_marked(op: Operation) -> None:
    place, update = _at(op, op.read("addr"), ds_offset(op), 64), _update("condxchg", I32)
    olds = [
        place._replace(offset=4 * i).update(update, word)
        for i, word in enumerate(op.words("data0"))
    ]
    op.wave.write_words(op.register("vdst"), olds)


@handles("ds_([a-z]+)_src2_(.)(..)")
def update_from_memory(op: Operation, name: str, kind: str, width: str) -> None:
    """The operand lies a signed number of words away, which may be in the address's upper bits."""
    b, address, offset = op.b, op.read("addr"), ds_offset(op)
    distance = bits.field(b, Const(I32, offset), 0, 15, signed=True)
    if offset >> 15:
        address, distance = b.and_(address, 0x1FFFF), b.ashr(address, 17)
    words = _at(op, b.add(address, b.shl(distance, 2)), 0, int(width)).load(f"b{width}")
    operand = op.wave.join(*words) if width == "64" else words[0]
    _at(op, address, 0, int(width)).update(_update(f"{name}_{kind}", operand.type), operand)


@handles("ds_(?!b?permute|swizzle)([a-z]+)(_rtn|)_(.)(32|64)")
def update(op: Operation, name: str, returns: str, kind: str, width: str) -> None:
    operands = [op.read(field) for field in ("data0", "data1") if field in op.operands]
    place = _at(op, op.read("addr"), ds_offset(op), int(width))
    old = place.update(_update(f"{name}_{kind}", INTEGERS[int(width)]), *operands)
    if returns:
        op.write(old)


@handles("ds_(append|consume)")
def count_lanes(op: Operation, name: str) -> None:
    b, zero = op.b, Const(I32, 0)
    count = b.resize(b.apply(Op.POPCOUNT, op.wave.exec), I32)
    place = _at(
        op, zero if op.fields["gds"] else b.and_(op.wave.word(M0), 0xFFFF), ds_offset(op), 32
    )
    once = place._replace(active=b.compare(b.query(Query.LANE), "eq", 0), allowed=Const(I1, 1))
    op.write(
        lanes.from_lane(
            b, once.update(AtomicOp.ADD, count if name == "append" else b.neg(count)), zero
        )
    )
