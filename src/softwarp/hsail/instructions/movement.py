"""Moves of whole values and of elements."""

from softwarp.hsail.instructions.operation import Operation, carrier
from softwarp.hsail.instructions.registry import computes, handles
from softwarp.ir import Value
from softwarp.ir.library import bits


@handles("mov combine")
def move(op: Operation) -> None:
    op.write(*op.read(1))


@handles("expand")
def expand(op: Operation) -> None:
    op.write(*(part for word in op.read(1) for part in bits.split(op.b, word, carrier(op.type))))


@handles("shuffle")
def shuffle(op: Operation) -> None:
    count, sources = op.type.count, (op.read(1), op.read(2))
    choices = (op.number(3) // count**i % count for i in range(count))
    op.write(*(sources[2 * i >= count][choice] for i, choice in enumerate(choices)))


@handles("unpacklo unpackhi")
def interleave(op: Operation) -> None:
    count = op.type.count
    both = [value for pair in zip(op.read(1), op.read(2), strict=True) for value in pair]
    op.write(*(both[:count] if op.name == "unpacklo" else both[count:]))


def _chosen(op: Operation, index: Value, count: int) -> list[Value]:
    return [op.b.compare(op.b.and_(index, count - 1), "eq", i) for i in range(count)]


@handles("pack")
def pack(op: Operation) -> None:
    b, elements, new = op.b, op.read(1), op.one(2)
    new = new if new.type.is_float else b.resize(new, elements[0].type)
    chosen = _chosen(op, op.one(3), len(elements))
    op.write(*(b.select(is_it, new, old) for is_it, old in zip(chosen, elements, strict=True)))


@handles("unpack")
def unpack(op: Operation) -> None:
    elements = op.read(1)
    found = elements[0]
    for is_it, element in zip(_chosen(op, op.one(2), len(elements)), elements, strict=True):
        found = op.b.select(is_it, element, found)
    op.write(found)


def _choose(op: Operation, condition: Value, x: Value, y: Value) -> Value:
    holds = op.b.compare(condition, "ne", 0) if op.type.is_packed else condition
    return op.b.select(holds, x, y)


computes({"cmov": _choose})
