"""`tcgen05`: tensor memory, and the products that the engines leave in it."""

from softwarp.abi.engines import Exchange, Product, ProductKind, Shape
from softwarp.abi.kernels import Service
from softwarp.ir import I32, Const, Query, Value
from softwarp.ptx.instructions.operands import Operands
from softwarp.ptx.instructions.registry import handles
from softwarp.ptx.instructions.services import in_order, serve, shared_address, shared_or_generic
from softwarp.ptx.instructions.warp import gather_whole_warp
from softwarp.ptx.syntax import Address, Group, Operand
from softwarp.ptx.types import B32, B64, PRED, TYPES, U32

# How many registers each thread has of each shape.
_REGISTERS = {"32x32b": 1, "16x64b": 1, "16x32bx2": 1, "16x128b": 2, "16x256b": 4}
_MOST_REGISTERS = 128
_COLLECTING = " ".join(f"collector::a::{use}" for use in ("fill", "use", "lastuse", "discard"))
# For each kind with scales: how many each row has, by the names that say so.
_SCALES = {
    ProductKind.MXF8F6F4: {"": 1, "scale_vec::1X": 1, "block32": 1},
    ProductKind.MXF4: {"": 2, "scale_vec::2X": 2, "block32": 2},
    ProductKind.MXF4NVF4: {"scale_vec::2X": 2, "block32": 2, "scale_vec::4X": 4, "block16": 4},
}


def _take_blocks(ins: Operands) -> int:
    return int(ins.choice("cta_group::1 cta_group::2")[-1])


def _tensor_address(ins: Operands, operand: Operand) -> Value:
    if not isinstance(operand, Address) or operand.extra:
        raise ins.error("an operand must be an address in square brackets")
    return ins.b.add(ins.read(operand.base, U32) if operand.base else Const(I32, 0), operand.offset)


@handles("tcgen05.alloc")
def allocate(ins: Operands) -> None:
    """Each block of a pair asks for the same columns, and so gets them."""
    b, (place, columns) = ins.b, ins.take(2)
    _take_blocks(ins)
    location = ins.location(place, shared_or_generic(ins, "shared::cta"))
    count = ins.read(columns, ins.type("b32"))
    gather_whole_warp(ins)
    b.store(
        location.address, serve(b, Service.ALLOCATE_TENSOR_MEMORY, [count], 1, I32), location.access
    )


@handles("tcgen05.dealloc")
def free(ins: Operands) -> None:
    _take_blocks(ins)
    type_ = ins.type("b32")
    gather_whole_warp(ins)
    serve(ins.b, Service.FREE_TENSOR_MEMORY, [ins.read(x, type_) for x in ins.take(2)], 0, I32)


@handles("tcgen05.relinquish_alloc_permit")
def stop_allocating(ins: Operands) -> None:
    _take_blocks(ins)
    ins.take(0)
    gather_whole_warp(ins)
    serve(ins.b, Service.STOP_ALLOCATING)


@handles("tcgen05.ld tcgen05.st")
def exchange(ins: Operands) -> None:
    stores, shape = ins.opcode.endswith("st"), ins.choice(" ".join(_REGISTERS))
    repeats = (1 << n for n in range(8) if _REGISTERS[shape] << n <= _MOST_REGISTERS)
    count = _REGISTERS[shape] * int(ins.choice(" ".join(f"x{n}" for n in repeats))[1:])
    operands, type_ = ins.take(3 if shape == "16x32bx2" else 2), ins.type("b32")
    place, *split, data = operands if stores else [*operands[1:], operands[0]]
    gather_whole_warp(ins)
    given: dict[int, Value | int] = {
        Exchange.WARP: ins.b.query(Query.WARP),
        Exchange.ADDRESS: _tensor_address(ins, place),
        Exchange.SHAPE: Shape[f"OF_{shape.upper()}"],
        Exchange.REGISTERS: count,
        Exchange.PACKS: ins.flag("unpack::16b" if stores else "pack::16b"),
        Exchange.SPLIT: sum(map(ins.literal, split)),
    }
    head = in_order(given, Exchange.VALUES)
    if stores:
        serve(
            ins.b,
            Service.STORE_TENSOR_MEMORY,
            [*head, *ins.read_vector(data, count, type_)],
            0,
            I32,
        )
    else:
        ins.write_vector(data, serve(ins.b, Service.LOAD_TENSOR_MEMORY, head, count, I32), type_)


@handles("tcgen05.wait::ld tcgen05.wait::st")
def wait(ins: Operands) -> None:
    """Loads and stores are complete when they are issued."""
    ins.take(0)
    gather_whole_warp(ins)


@handles("tcgen05.fence::before_thread_sync tcgen05.fence::after_thread_sync")
def fence(ins: Operands) -> None:
    ins.take(0)


@handles("tcgen05.cp")
def copy(ins: Operands) -> None:
    blocks, (place, descriptor) = _take_blocks(ins), ins.take(2)
    if lacking := ins.option("4x256b b8x16"):
        raise ins.unsupported(f"a copy with `.{lacking}`")
    shape = ins.choice("128x256b 128x128b 64x128b 32x128b")
    if shape == "32x128b":
        ins.choice("warpx4")
    elif shape == "64x128b":
        shape += ins.choice("warpx2::02_13 warpx2::01_23").replace("warpx2::", "_")
    operands = (
        blocks,
        _tensor_address(ins, place),
        ins.read(descriptor, B64),
        Shape[f"OF_{shape.upper()}"],
    )
    serve(ins.b, Service.COPY_TO_TENSOR_MEMORY, operands)


@handles("tcgen05.commit")
def commit(ins: Operands) -> None:
    _take_blocks(ins)
    ins.choice("mbarrier::arrive::one")
    ins.choice("b64")
    place, *ranks = ins.take(1 + ins.flag("multicast::cluster"))
    barrier = shared_address(ins, place, shared_or_generic(ins, "shared::cluster"))
    blocks = ins.read(ranks[0], TYPES["b16"]) if ranks else -1
    serve(ins.b, Service.COMMIT_TENSOR_WORK, [barrier, blocks])


def _scales(ins: Operands, kind: ProductKind) -> dict[int, Value | int]:
    ins.choice("block_scale")
    counts, (*_, of_a, of_b, accumulates) = _SCALES[kind], ins.take(7)
    return {
        Product.SCALES: counts[(ins.option if "" in counts else ins.choice)(" ".join(counts))],
        Product.A_SCALES: _tensor_address(ins, of_a),
        Product.B_SCALES: _tensor_address(ins, of_b),
        Product.ACCUMULATES: ins.read(accumulates, PRED),
    }


def _without_scales(ins: Operands, blocks: int) -> dict[int, Value | int]:
    rest = ins.take(5, 6, 7)[4:]
    disabled = ins.read_vector(rest.pop(0), 4 * blocks, B32) if isinstance(rest[0], Group) else []
    if not 1 <= len(rest) <= 2 or (shift := sum(map(ins.literal, rest[1:]))) not in range(16):
        raise ins.error("its last operands must be a predicate, and perhaps a shift below 16")
    given: dict[int, Value | int] = dict(enumerate(disabled, Product.DISABLED_LANES))
    return given | {Product.ACCUMULATES: ins.read(rest[0], PRED), Product.D_SHIFT: shift}


@handles("tcgen05.mma")
def multiply(ins: Operands) -> None:
    if ins.flag("ashift"):
        raise ins.unsupported("a product with `.ashift`")
    blocks = _take_blocks(ins)
    kind = ProductKind[
        ins.choice(" ".join(f"kind::{k.name.lower()}" for k in ProductKind))[6:].upper()
    ]
    ins.option(_COLLECTING)  # it only permits a cache
    given = _scales(ins, kind) if kind in _SCALES else _without_scales(ins, blocks)
    d, a, b, instruction = ins.all[:4]
    given |= {
        Product.KIND: kind,
        Product.BLOCKS: blocks,
        Product.D: _tensor_address(ins, d),
        Product.A: _tensor_address(ins, a) if isinstance(a, Address) else ins.read(a, B64),
        Product.A_IS_DESCRIBED: not isinstance(a, Address),
        Product.B: ins.read(b, B64),
        Product.INSTRUCTION: ins.read(instruction, B32),
    }
    serve(
        ins.b, Service.MULTIPLY_IN_TENSOR_MEMORY, in_order(given, Product.LAST_DISABLED_LANES + 1)
    )
