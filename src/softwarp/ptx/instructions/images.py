"""Textures and surfaces. The runtime does the work: here operands only go to their places."""

from collections.abc import Sequence

from softwarp.abi.images import BeyondEdge, Geometry, ImageOperand, ImageQuery, Level, Reduction
from softwarp.abi.kernels import Service
from softwarp.ir import F32, I16, I32, Const, Op
from softwarp.ir.library import bits, formats
from softwarp.ir.library.images import Request, ask
from softwarp.ptx.instructions.operands import Operands
from softwarp.ptx.instructions.registry import handles
from softwarp.ptx.syntax import Address, Group, Operand
from softwarp.ptx.types import B32, B64, FLOAT, PRED, S32, U32, PtxType

# The dimensions and the flags of each geometry.
_GEOMETRIES = {
    "1d": (1, 0), "2d": (2, 0), "3d": (3, 0),
    "a1d": (1, Geometry.LAYERED), "a2d": (2, Geometry.LAYERED),
    "cube": (3, Geometry.CUBE), "acube": (3, Geometry.CUBE | Geometry.LAYERED),
    "2dms": (2, Geometry.SAMPLES), "a2dms": (2, Geometry.SAMPLES | Geometry.LAYERED),
}  # fmt: skip
_SURFACE_QUERIES = "width height depth channel_data_type channel_order array_size"
_TEXTURE_QUERIES = (
    "normalized_coords num_mipmap_levels num_samples force_unnormalized_coords filter_mode"
    " addr_mode_0 addr_mode_1 addr_mode_2"
)


def _vector(ins: Operands, operand: Operand, first: int, types: Sequence[PtxType]) -> Request:
    """Elements beyond those that the geometry has are padding."""
    items = ins.elements(operand, *sorted({len(types), 4}))
    return {first + i: ins.read(items[i], type_) for i, type_ in enumerate(types)}


def _place(ins: Operands, operand: Operand, geometries: str, coordinate: PtxType) -> Request:
    """`[image, coordinates]` or `[image, sampler, coordinates]`."""
    if not (isinstance(operand, Address) and operand.base and 1 <= len(operand.extra) <= 2):
        raise ins.error("an operand must be `[image, coordinates]`")
    dimensions, flags = _GEOMETRIES[ins.choice(geometries)]
    selectors = [
        selector
        for flag, selector in (
            (Geometry.SAMPLES, ImageOperand.SAMPLE),
            (Geometry.LAYERED, ImageOperand.LAYER),
        )
        if flags & flag
    ]
    if flags & (Geometry.SAMPLES if coordinate is FLOAT else Geometry.CUBE):
        raise ins.error(f"this geometry cannot take {coordinate} coordinates")
    values = _vector(ins, operand.extra[-1], 0, [U32] * len(selectors) + [coordinate] * dimensions)
    request: Request = dict(
        zip([*selectors, *range(ImageOperand.X, ImageOperand.X + 3)], values.values(), strict=False)
    )
    request[ImageOperand.IMAGE] = ins.read(operand.base, B64)
    request[ImageOperand.SAMPLER] = ins.read(
        operand.extra[0] if len(operand.extra) == 2 else operand.base, B64
    )
    request[ImageOperand.DIMENSIONS] = dimensions
    request[ImageOperand.GEOMETRY] = flags | Geometry.REAL * (coordinate is FLOAT)
    return request


@handles("tex tld4")
def sample(ins: Operands) -> None:
    b, gathers = ins.b, ins.opcode == "tld4"
    count = int(ins.choice("v4" if gathers else "v4 v2")[1])
    type_ = ins.type("f16x2" if count == 2 else "u32 s32 f32" + " f16" * (not gathers))
    coordinate = ins.type("f32" if gathers else "s32 f32")
    level = Level[("" if gathers else ins.option("base level grad")).upper() or "BASE"]
    dest, place, *rest = ins.take(*range(2 + level, 5 + level))
    request = _place(
        ins, place, "2d a2d cube acube" if gathers else " ".join(_GEOMETRIES), coordinate
    )
    dimensions, geometry = request[ImageOperand.DIMENSIONS], request[ImageOperand.GEOMETRY]
    assert isinstance(dimensions, int) and isinstance(geometry, int)
    request[ImageOperand.MODE] = "rgba".index(ins.choice("r g b a")) if gathers else level
    if level is Level.LEVEL:
        lod = ins.read(rest[0], coordinate)
        request[ImageOperand.VALUE_0] = (
            lod if coordinate is FLOAT else b.convert(Op.S_TO_FLOAT, lod, F32)
        )
    elif level is Level.GRAD:
        request |= _vector(ins, rest[0], ImageOperand.VALUE_0, [FLOAT] * dimensions)
        request |= _vector(ins, rest[1], ImageOperand.VALUE_3, [FLOAT] * dimensions)
    for extra in rest[level:]:
        if (
            not isinstance(extra, Group)
            or geometry & Geometry.CUBE
            or ImageOperand.OFFSET_X in request
        ):
            raise ins.unsupported("a depth comparison, or an offset into a cubemap")
        request |= _vector(ins, extra, ImageOperand.OFFSET_X, [S32] * dimensions)

    texel = [
        b.resize(x, I32)
        for x in ask(ins.b, Service.GATHER_TEXELS if gathers else Service.SAMPLE, request, 4)
    ]
    if type_.format:
        halves = [b.resize(formats.narrow(b, b.bitcast(x, F32), formats.HALF), I16) for x in texel]
        texel = halves if count == 4 else [bits.join(b, halves[:2]), bits.join(b, halves[2:])]
    if isinstance(dest, Group) and dest.mark == "|":
        dest, resident = dest.items
        ins.write(resident, Const(PRED.storage, 1), PRED)
    ins.write_vector(dest, texel, type_)


def _surface(ins: Operands, place: Operand, geometries: str, size: int) -> Request:
    request = _place(ins, place, geometries, S32)
    request[ImageOperand.MODE] = BeyondEdge[ins.choice("trap clamp zero").upper()]
    request[ImageOperand.SIZE] = size
    return request


@handles("suld.b sust.b sust.p")
def load_or_store_surface(ins: Operands) -> None:
    b, loads, formatted = ins.b, ins.opcode == "suld.b", ins.opcode == "sust.p"
    ins.option("ca cg cs cv" if loads else "wb cg cs wt")
    count = int(ins.option("v2 v4")[1:] or 1)
    type_ = ins.type("b32" if formatted else "b8 b16 b32 b64")
    data, place = ins.take(2)[:: 1 if loads else -1]
    request = _surface(ins, place, "1d 2d 3d a1d a2d", type_.size)
    request[ImageOperand.ELEMENTS] = count
    if loads:
        values = [
            b.resize(x, type_.storage) for x in ask(ins.b, Service.READ_IMAGE, request, count)
        ]
        ins.write_vector(data, values, type_, wider=True)
    else:
        request |= dict(
            enumerate(ins.read_vector(data, count, type_, wider=True), ImageOperand.VALUE_0)
        )
        ask(ins.b, Service.WRITE_TEXEL if formatted else Service.WRITE_IMAGE, request, 0)


@handles("sured.b sured.p")
def reduce_surface(ins: Operands) -> None:
    b, by_sample, (place, operand) = ins.b, ins.opcode == "sured.p", ins.take(2)
    name = ins.choice("add min max and or")
    type_ = ins.type(
        "b32 b64" if by_sample else "b32" if name in ("and", "or") else "u32 s32 u64 s64"
    )
    request = _surface(ins, place, "1d 2d 3d", type_.size)
    if by_sample:
        x = request[ImageOperand.X]
        assert not isinstance(x, int)
        request[ImageOperand.X] = b.mul(
            bits.clamp(b, x, 28, signed=True, to_signed=True), type_.size
        )
    request[ImageOperand.ELEMENTS] = 1
    request[ImageOperand.VALUE_0] = ins.read(operand, type_)
    request[ImageOperand.VALUE_1] = Reduction[name.upper()]
    request[ImageOperand.VALUE_2] = 2 if by_sample else int(type_.signed)  # 2: as the format is
    ask(ins.b, Service.REDUCE_IMAGE, request, 0)


@handles("txq txq.level suq")
def query_image(ins: Operands) -> None:
    names = {
        "txq": f"{_SURFACE_QUERIES} {_TEXTURE_QUERIES}",
        "suq": f"{_SURFACE_QUERIES} memory_layout",
    }
    query = ImageQuery[ins.choice(names.get(ins.opcode, "width height depth")).upper()]
    type_ = ins.type("b32")
    _, place, *level = ins.take(3 if ins.opcode == "txq.level" else 2)
    if not (isinstance(place, Address) and place.base and not place.extra):
        raise ins.error("an operand must be `[image]`")
    request: Request = {ImageOperand.IMAGE: ins.read(place.base, B64), ImageOperand.MODE: query}
    request[ImageOperand.VALUE_0] = ins.read(level[0], B32) if level else 0
    ins.result(ins.b.resize(ask(ins.b, Service.QUERY_IMAGE, request, 1)[0], I32), type_)
