"""MUBUF and MTBUF: accesses through a descriptor, which may be that of the private segment."""

from collections.abc import Callable, Sequence

from softwarp.abi.kernels import LOCAL_WINDOW
from softwarp.gcn3.chips import LANES
from softwarp.gcn3.instructions.accesses import Location, named_update
from softwarp.gcn3.instructions.buffer_formats import ELEMENT_SIZES, Format
from softwarp.gcn3.instructions.context import Operation
from softwarp.gcn3.instructions.registry import handles
from softwarp.gcn3.opcodes import TYPE_WORDS
from softwarp.gcn3.operands import M0
from softwarp.ir import I32, I64, Const, Query, Reg, Space, Value
from softwarp.ir.library import bits


class _Buffer:
    def __init__(self, op: Operation) -> None:
        self.op, self.b, self.active = op, op.b, op.wave.active
        self.descriptor, self.scalar_offset = op.words("srsrc"), op.read("soffset")
        given = op.words("vaddr") if op.fields["idxen"] or op.fields["offen"] else []
        self.index = given[0] if op.fields["idxen"] else Const(I32, 0)
        self.offset = given[-1] if op.fields["offen"] else Const(I32, 0)

    def field(self, position: int, width: int) -> Value:
        return bits.field(
            self.b, self.descriptor[position // 32], position % 32, width, signed=False
        )

    def each_way(
        self, build: Callable[[Callable[[int], Location]], Sequence[Value]]
    ) -> list[Value]:
        """`build` is given a function from a further offset to its location."""
        b = self.b
        is_private = b.compare(self.field(32, 16), "eq", LOCAL_WINDOW >> 32)
        return either(
            self.op, is_private, lambda: build(self._private), lambda: build(self._global)
        )

    def _private(self, more: int) -> Location:
        """The scalar offset counts for the whole wave."""
        b = self.b
        frame = b.div_u(b.add(self.descriptor[0], self.scalar_offset), LANES)
        address = b.add(b.add(frame, self.offset), self.op.fields["offset"] + more)
        return Location(self.op, Space.LOCAL, address, self.active)

    def _global(self, more: int) -> Location:
        b, stride, records = self.b, self.field(48, 14), self.descriptor[2]
        offset = b.add(self.offset, self.op.fields["offset"] + more)
        index = b.add(self.index, b.mul(b.query(Query.LANE), self.field(119, 1)))
        element, group = b.shl(2, self.field(115, 2)), b.shl(8, self.field(117, 2))
        within, member = b.and_(offset, b.sub(element, 1)), b.and_(index, b.sub(group, 1))
        swizzled = b.add(b.mul(b.sub(index, member), stride), b.mul(b.sub(offset, within), group))
        swizzled = b.add(swizzled, b.add(b.mul(member, element), within))
        swizzles = b.compare(self.field(63, 1), "ne", 0)
        position = b.select(swizzles, swizzled, b.add(b.mul(index, stride), offset))
        position = b.add(b.resize(position, I64), b.resize(self.scalar_offset, I64))
        in_records = b.and_(b.compare(index, "ult", records), b.compare(offset, "ult", stride))
        in_bytes = b.compare(position, "ult", b.resize(records, I64))
        allowed = b.select(b.and_(swizzles, b.compare(stride, "ne", 0)), in_records, in_bytes)
        base = self.op.wave.join(self.descriptor[0], self.field(32, 16))
        return Location(self.op, Space.GLOBAL, b.add(base, position), self.active, allowed)

    def load(self, type_: str, count: int = 1) -> list[Value]:
        return self.each_way(lambda at: [at(4 * i).load(type_)[0] for i in range(count)])

    def store(self, type_: str, words: Sequence[Value]) -> list[Value]:
        def build(at: Callable[[int], Location]) -> list[Value]:
            for i, word in enumerate(words):
                at(4 * i).store(type_, [word])
            return []

        return self.each_way(build)


def either(
    op: Operation,
    condition: Value,
    then: Callable[[], Sequence[Value]],
    otherwise: Callable[[], Sequence[Value]],
) -> list[Value]:
    """On a scalar condition."""
    b = op.b
    if isinstance(condition, Const):
        return [*(then if condition.bits else otherwise)()]
    blocks, after, results = (b.new_block(), b.new_block()), b.new_block(), list[Reg]()
    b.branch(condition, *blocks)
    for b.block, build in zip(blocks, (then, otherwise), strict=True):
        values = build()
        results = results or [Reg(value.type) for value in values]
        for result, value in zip(results, values, strict=True):
            b.assign(result, value)
        b.jump(after)
    b.block = after
    return [b.copy(result) for result in results]


def _in_lds(op: Operation, offset: int) -> Location:
    b = op.b
    address = b.add(b.and_(op.wave.word(M0), 0xFFFF), b.shl(b.query(Query.LANE), 2))
    return Location(op, Space.SHARED, address, op.wave.active, offset=offset)


def _deliver(op: Operation, words: list[Value]) -> None:
    if op.fields.get("lds"):
        _in_lds(op, op.fields["offset"]).store("b32", words)
    else:
        op.wave.write_words(op.register("vdata"), words)


@handles("buffer_load_([us]byte|[us]short|dword)x?(.?)")
def load(op: Operation, name: str, count: str) -> None:
    _deliver(op, _Buffer(op).load(TYPE_WORDS[name], int(count or 1)))


@handles("buffer_store_(byte|short|dword).*")
def store(op: Operation, name: str) -> None:
    _Buffer(op).store(TYPE_WORDS[name], op.words("vdata"))


@handles("buffer_store_lds_dword")
def store_from_lds(op: Operation) -> None:
    buffer = _Buffer(op)
    buffer.offset = op.b.shl(op.b.query(Query.LANE), 2)
    buffer.store("b32", _in_lds(op, op.fields["offset"]).load("b32"))


@handles("buffer_atomic_([a-z]+).*")
def update(op: Operation, name: str) -> None:
    how, operands = named_update(op, name, op.words("vdata"))
    (old,) = _Buffer(op).each_way(lambda at: [at(0).update(how, *operands)])
    if op.fields["glc"]:
        op.write(old)


@handles("(t?)buffer_(load|store)_format_(d16_|)(.*)")
def access_formatted(op: Operation, is_typed: str, how: str, is_short: str, channels: str) -> None:
    b, buffer = op.b, _Buffer(op)
    if is_typed:
        data, number = (Const(I32, op.fields[name]) for name in ("dfmt", "nfmt"))
        format_ = Format(b, data, number, [Const(I32, 4 + i) for i in range(4)])
    else:
        format_ = Format(
            b,
            buffer.field(111, 4),
            buffer.field(108, 3),
            [buffer.field(96 + 3 * i, 3) for i in range(4)],
        )
    if how == "store":
        values = [format_.from_short(x) if is_short else x for x in op.words("vdata")]
        words = format_.encoded(values)
    zeros: list[Value] = [Const(I32, 0)] * 4

    def access(size: int) -> list[Value]:
        type_, count = f"u{8 * min(size, 4)}", -(-size // 4)
        found = buffer.store(type_, words[:count]) if how == "store" else buffer.load(type_, count)
        return [*found, *zeros][:4]

    def among(sizes: Sequence[int]) -> list[Value]:
        if not sizes:
            return zeros
        fits = b.compare(format_.size, "eq", sizes[0])
        return either(op, fits, lambda: access(sizes[0]), lambda: among(sizes[1:]))

    loaded = among(ELEMENT_SIZES)
    if how == "load":
        values = format_.decoded(loaded)[: len(channels)]
        _deliver(op, [format_.to_short(x) if is_short else x for x in values])
