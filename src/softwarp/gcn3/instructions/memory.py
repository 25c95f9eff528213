"""FLAT and SMEM."""

from softwarp.gcn3.instructions.accesses import Location, named_update
from softwarp.gcn3.instructions.context import Operation
from softwarp.gcn3.instructions.registry import handles
from softwarp.ir import I1, I32, I64, Const, Space


def _flat(op: Operation) -> Location:
    return Location(op, Space.GENERIC, op.read("addr"), op.wave.active)


@handles("flat_load_.*")
def load_flat(op: Operation) -> None:
    op.wave.write_words(op.register("vdst"), _flat(op).load(op.operands["vdst"].type))


@handles("flat_store_.*")
def store_flat(op: Operation) -> None:
    _flat(op).store(op.operands["data"].type, op.words("data"))


@handles("flat_atomic_([a-z]+).*")
def update_flat(op: Operation, name: str) -> None:
    update, operands = named_update(op, name, op.words("data"))
    old = _flat(op).update(update, *operands)
    if op.fields["glc"]:
        op.write(old)


@handles("s_(load|store)_dword.*")
def access_scalars(op: Operation, how: str) -> None:
    b, data = op.b, op.operands["sdata"]
    address = b.add(op.read("sbase"), b.resize(b.and_(op.read("offset"), ~3), I64))
    place = Location(op, Space.GLOBAL, address, Const(I1, 1))
    if how == "load":
        op.wave.write_words(op.register("sdata"), place.elements(I32, data.words))
    else:
        place.store(data.type, op.words("sdata"))


@handles("s_buffer_(load|store)_dword.*")
def access_scalars_in_buffer(op: Operation, how: str) -> None:
    b, (low, high, size, _), data = op.b, op.words("sbase"), op.words("sdata")
    base, start = op.wave.join(b.and_(low, ~3), b.and_(high, 0xFFFF)), b.and_(op.read("offset"), ~3)
    for i, word in enumerate(data):
        offset = b.add(start, 4 * i)
        place = Location(
            op,
            Space.GLOBAL,
            b.add(base, b.resize(offset, I64)),
            Const(I1, 1),
            b.compare(offset, "ult", size),
        )
        if how == "load":
            op.wave.write(op.register("sdata") + i, place.load("b32")[0])
        else:
            place.store("b32", [word])
