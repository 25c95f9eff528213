"""Bulk copies of lines and of tensors, which the engines do, and the tensor maps that they take."""

from softwarp.abi.engines import (
    MOST_DIMENSIONS,
    TENSOR_MAP_SIZE,
    Bulk,
    Combining,
    MapField,
    Route,
    Stored,
    Walk,
)  # fmt: skip
from softwarp.abi.kernels import Service
from softwarp.ir import I8, I32, I64, Access, Const, Query, Space, Value
from softwarp.ptx.instructions.mbarriers import COMPLETION
from softwarp.ptx.instructions.movement import ORIGINS
from softwarp.ptx.instructions.operands import Operands
from softwarp.ptx.instructions.registry import handles
from softwarp.ptx.instructions.services import in_order, serve, shared_address, shared_or_generic
from softwarp.ptx.instructions.warp import converge, gather_whole_warp
from softwarp.ptx.syntax import Address, Operand
from softwarp.ptx.types import B32, B64, S32, TYPES, U32

Given = dict[int, Value | int]
_SIDES = "global shared::cta shared::cluster"
_WALKS = {
    "tile": Walk.TILE, "tile::gather4": Walk.FOUR_ROWS, "tile::scatter4": Walk.FOUR_ROWS,
    "im2col": Walk.IM2COL, "im2col_no_offs": Walk.IM2COL,
}  # fmt: skip
_REDUCED = {
    "add": "u32 s32 u64 f32 f64 f16 bf16",
    **dict.fromkeys(("min", "max"), "u32 s32 u64 s64 f16 bf16"),
    **dict.fromkeys(("inc", "dec"), "u32"),
    **dict.fromkeys(("and", "or", "xor"), "b32 b64"),
}
# For each name: its field, its size, and the count of dimensions that have one.
_FIELDS = {
    "global_address": (MapField.ADDRESS, I64, 0),
    "rank": (MapField.LAST_DIMENSION, I8, 0),
    "box_dim": (MapField.BOX, I32, MOST_DIMENSIONS),
    "global_dim": (MapField.LAST_INDICES, I32, MOST_DIMENSIONS),
    "global_stride": (MapField.STRIDES, I64, MOST_DIMENSIONS - 1),
    "element_stride": (MapField.STEPS, I32, MOST_DIMENSIONS),
    "elemtype": (MapField.TYPE, I8, 0),
    "interleave_layout": (MapField.INTERLEAVE, I8, 0),
    "swizzle_mode": (MapField.SWIZZLE, I8, 0),
    "swizzle_atomicity": (MapField.ATOMICITY, I8, 0),
    "fill_mode": (MapField.FILLS_NAN, I8, 0),
}


def _global_address(ins: Operands, operand: Operand, space: Space = Space.GLOBAL) -> Value:
    b, (found, address, offset) = ins.b, ins.location(operand, space)
    if found in ORIGINS:
        address = b.add(b.query(ORIGINS[found], I64), b.resize(address, I64))
    elif found not in (Space.GLOBAL, Space.GENERIC):
        raise ins.error(f"a tensor map cannot be in the {found} space")
    return b.add(address, offset)


def _line(ins: Operands, route: Route, other: Operand, rest: list[Operand]) -> Given:
    read = shared_address if route is Route.WITHIN_CLUSTER else _global_address
    return {Bulk.OTHER: read(ins, other), Bulk.SIZE: ins.read(_next(ins, rest), U32)}


def _tensor(ins: Operands, mode: str, tensor: Operand) -> Given:
    dimensions, walk = int(ins.choice("1d 2d 3d 4d 5d")[0]), _WALKS[mode]
    if not (isinstance(tensor, Address) and len(tensor.extra) == 1):
        raise ins.error("an operand must be a tensor map and its coordinates, in square brackets")
    if (walk is Walk.FOUR_ROWS and dimensions != 2) or (walk is Walk.IM2COL and dimensions < 3):
        raise ins.error(f"`.{mode}` does not go with {dimensions} dimensions")
    coordinates = ins.read_vector(tensor.extra[0], 5 if walk is Walk.FOUR_ROWS else dimensions, S32)
    address = _global_address(ins, tensor._replace(extra=()), Space.GENERIC)
    given: Given = {Bulk.WALK: walk, Bulk.SIZE: dimensions, Bulk.OTHER: address}
    return given | dict(enumerate(coordinates, Bulk.COORDINATES))


def _take_mode(ins: Operands) -> str:
    if wide := ins.option("im2col::w im2col::w::128"):
        raise ins.unsupported(f"the mode `.{wide}`")
    return ins.option(" ".join(_WALKS)) or "tile"


def _next(ins: Operands, rest: list[Operand]) -> Operand:
    if not rest:
        raise ins.error("it has too few operands")
    return rest.pop(0)


def _offsets(ins: Operands, given: Given, rest: list[Operand]) -> Given:
    dimensions = given[Bulk.SIZE]
    assert isinstance(dimensions, int)
    offsets = ins.read_vector(_next(ins, rest), dimensions - 2, TYPES["u16"])
    return dict(enumerate(offsets, Bulk.OFFSETS))


def _finish(ins: Operands, rest: list[Operand], given: Given) -> None:
    if ins.flag("L2::cache_hint"):
        ins.read(_next(ins, rest), B64)
    if given.get(Bulk.ROUTE) is Route.TO_GLOBAL and ins.flag("cp_mask"):
        given[Bulk.BYTE_MASK] = ins.read(_next(ins, rest), TYPES["b16"])
    if rest:
        raise ins.error("it has too many operands")


def _reduction(ins: Operands, is_tensor: bool) -> Given:
    name = ins.choice(" ".join(_REDUCED))
    given: Given = {Bulk.REDUCTION: Combining[name.upper()]}
    if not is_tensor:
        type_ = ins.choice(_REDUCED[name])
        if name == "add" and "f16" in type_:
            ins.choice("noftz")
        given[Bulk.TYPE] = Stored[{"b32": "u32", "b64": "u64"}.get(type_, type_).upper()]
    return given


@handles("cp.async.bulk cp.async.bulk.tensor cp.reduce.async.bulk")
def copy_in_bulk(ins: Operands) -> None:
    is_tensor, rest = ins.opcode.endswith("tensor") or ins.flag("tensor"), list(ins.all)
    to, from_ = ins.choice(_SIDES), ins.choice("global shared::cta")
    route = {to: Route.TO_GLOBAL, from_: Route.TO_SHARED}.get("global", Route.WITHIN_CLUSTER)
    if to == from_ or (is_tensor and route is Route.WITHIN_CLUSTER):
        raise ins.error(f"it cannot copy from .{from_} to .{to}")
    shared, other = (_next(ins, rest), _next(ins, rest))[:: -1 if to == "global" else 1]
    mode = _take_mode(ins) if is_tensor else ""
    given = _tensor(ins, mode, other) if is_tensor else _line(ins, route, other, rest)
    given |= {Bulk.ROUTE: route, Bulk.SHARED: shared_address(ins, shared), Bulk.BLOCKS: -1}
    given |= {Bulk.WARP: ins.b.query(Query.WARP), Bulk.BYTE_MASK: 0xFFFF}
    if "reduce" in ins.opcode:
        given |= _reduction(ins, is_tensor)
    if ins.choice("bulk_group" if route is Route.TO_GLOBAL else COMPLETION) == COMPLETION:
        given[Bulk.BARRIER] = shared_address(ins, _next(ins, rest))
        given[Bulk.IS_PAIRED] = is_tensor and ins.option("cta_group::1 cta_group::2").endswith("2")
        given |= _offsets(ins, given, rest) if mode == "im2col" else {}
        if route is Route.TO_SHARED and ins.flag("multicast::cluster"):
            given[Bulk.BLOCKS] = ins.read(_next(ins, rest), TYPES["b16"])
    _finish(ins, rest, given)
    serve(ins.b, Service.COPY_IN_BULK, in_order(given, Bulk.LAST_OFFSET + 1))


@handles("cp.async.bulk.prefetch")
def prefetch_in_bulk(ins: Operands) -> None:
    """It is only a hint."""
    ins.choice("L2")
    ins.choice("global")
    rest = list(ins.all)
    if ins.flag("tensor"):
        given = _tensor(ins, mode := _take_mode(ins), _next(ins, rest))
        if mode == "im2col":
            _offsets(ins, given, rest)
    else:
        _line(ins, Route.TO_SHARED, _next(ins, rest), rest)
    _finish(ins, rest, {})


@handles("cp.async.bulk.commit_group")
def commit_group(ins: Operands) -> None:
    ins.take(0)
    serve(ins.b, Service.COMMIT_BULK_COPIES, [ins.b.query(Query.WARP), 0])


@handles("cp.async.bulk.wait_group")
def wait_for_groups(ins: Operands) -> None:
    ins.flag("read")
    serve(ins.b, Service.AWAIT_BULK_COPIES, [ins.b.query(Query.WARP), ins.literal(ins.take(1)[0])])


@handles("tensormap.replace")
def replace_field(ins: Operands) -> None:
    b, name = ins.b, ins.choice(" ".join(_FIELDS))
    field, size, dimensions = _FIELDS[name]
    ins.choice("tile")
    ins.choice("b1024")
    space = Space.GLOBAL if ins.flag("global") else shared_or_generic(ins, "shared::cta")
    place, *axes, source = ins.take(3 if dimensions else 2)
    axis = ins.literal(axes[0]) if axes else 0
    if dimensions and not 0 <= axis < dimensions:
        raise ins.error(f"the ordinal must be below {dimensions}")
    value = b.sub(
        ins.read(source, ins.type("b64" if size is I64 else "b32")), int(name == "global_dim")
    )
    space, address, offset = ins.location(place, space)
    b.store(address, [b.resize(value, size)], Access(space, offset + field + axis * size.size))


@handles("tensormap.cp_fenceproxy")
def publish_map(ins: Operands) -> None:
    b, (to, from_, size) = ins.b, ins.take(3)
    for modifiers in (
        "global",
        "shared::cta",
        "tensormap::generic",
        "release",
        "cta cluster gpu sys",
    ):
        ins.choice(modifiers)
    if ins.literal(size) != TENSOR_MAP_SIZE:
        raise ins.error(f"it copies {TENSOR_MAP_SIZE} bytes")
    gather_whole_warp(ins)
    target, source = ins.location(to, Space.GLOBAL), ins.location(from_, Space.SHARED)
    within = b.mul(b.query(Query.LANE), B32.size)
    word = b.load(I32, b.add(source.address, within), source.access)
    b.store(b.add(target.address, b.resize(within, I64)), [word], target.access)
    converge(ins, Const.of(I32, -1), "sync")  # any lane may use it next


@handles("st.bulk")
def clear_in_bulk(ins: Operands) -> None:
    b, (place, amount, value) = ins.b, ins.take(3)
    ins.flag("weak")
    if ins.literal(value):
        raise ins.error("it can store only zeros")
    start = shared_address(ins, place, shared_or_generic(ins, "shared::cta"))
    left, again, done = (
        b.copy(b.and_(ins.read(amount, U32, wider=True), -8)),
        b.new_block(),
        b.new_block(),
    )
    b.branch(b.compare(left, "ne", 0), again, done)
    b.block = again
    b.assign(left, b.sub(left, 8))
    b.store(b.add(start, left), [Const(I64, 0)], Access(Space.SHARED))
    b.branch(b.compare(left, "ne", 0), again, done)
    b.block = done
