"""`mma`, `mma.sp` and `wmma.mma`, as shuffles and multiply-adds of whole vectors."""

import re
from dataclasses import dataclass
from functools import cache

from softwarp.abi.engines import Factor
from softwarp.abi.kernels import Service
from softwarp.ir import F32, I32, Builder, Const, Function, Op, Reg, Rounding, Value
from softwarp.ir.library import bits, lanes
from softwarp.ptx import fragments
from softwarp.ptx.fragments import ELEMENTS, LANES, Cell, Element, Fragment
from softwarp.ptx.instructions.block_scales import (
    PACKED_KINDS,
    Scales,
    Scaling,
    read_scales,
    take_scaling,
)
from softwarp.ptx.instructions.floating import ROUNDINGS, canonical
from softwarp.ptx.instructions.operands import Operands
from softwarp.ptx.instructions.registry import handles
from softwarp.ptx.instructions.services import serve
from softwarp.ptx.instructions.warp import gather_whole_warp
from softwarp.ptx.types import B32

_WMMA_TILES = "m16n16k16 m8n32k16 m32n8k16"
# For the names of multiplicands: the shapes of `mma`, of `mma.sp` and of `wmma`.
_SHAPES = {
    "f16": ("m8n8k4 m16n8k8 m16n8k16", "m16n8k16 m16n8k32", _WMMA_TILES),
    "bf16": ("m16n8k8 m16n8k16", "m16n8k16 m16n8k32", _WMMA_TILES),
    "tf32": ("m16n8k4 m16n8k8", "m16n8k8 m16n8k16", "m16n16k8"),
    "f64": ("m8n8k4 m16n8k4 m16n8k8 m16n8k16", "", "m8n8k4"),
    "e4m3 e5m2 e3m2 e2m3 e2m1": ("m16n8k16 m16n8k32", "m16n8k64", ""),
    "packed_e2m1": ("m16n8k64", "", ""),
    "s8 u8": ("m8n8k16 m16n8k16 m16n8k32", "m16n8k32 m16n8k64", _WMMA_TILES),
    "s4 u4": ("m8n8k32 m16n8k32 m16n8k64", "m16n8k64 m16n8k128", "m8n8k32"),
    "b1": ("m8n8k128 m16n8k128 m16n8k256", "", "m8n8k128"),
}
_DENSE, _SPARSE, WMMA = range(3)
WMMA_HALF_REGISTERS = 8  # whatever the shape: the elements repeat


@dataclass(frozen=True)
class _Product:
    a: Fragment
    b: Fragment
    c: Fragment
    d: Fragment
    rounding: Rounding | None
    saturate: bool
    bit_op: Op | None
    selector: int | None  # only if A is sparse: which lanes hold the positions of its elements
    sums_as_hardware: bool
    scaling: Scaling | None


def take_shape(ins: Operands, family: int, *elements: str) -> tuple[int, int, int]:
    allowed = [
        shapes[family] for names, shapes in _SHAPES.items() if {*elements} & {*names.split()}
    ]
    if not any(allowed):
        raise ins.error(f"it cannot multiply .{elements[0]}")
    m, n, k = map(int, re.findall(r"\d+", ins.choice(" ".join(dict.fromkeys(allowed)))))
    return m, n, k


def take_element(ins: Operands, names: str = " ".join(ELEMENTS)) -> Element:
    return ELEMENTS[ins.choice(names)]


def _take_types(ins: Operands, family: int) -> list[Element]:
    """Those of D, A, B and C."""
    given = [take_element(ins) for modifier in list(ins.modifiers) if modifier in ELEMENTS]
    if family == WMMA and len(given) == 2:
        given[1:1] = [ELEMENTS["f16"]] * 2
    if len(given) != 4:
        raise ins.error("it needs the types of D, A, B and C")
    d, a, b, c = given
    if any(kind in ins.modifiers for kind in PACKED_KINDS) and a.name == b.name == "e2m1":
        a = b = ELEMENTS["packed_e2m1"]
    alike = any({a.name, b.name} <= {*names.split()} for names in _SHAPES)
    sums = (
        ["f32", "f16"]
        if a.format and a.name not in ("bf16", "tf32")
        else [str(a.arithmetic).replace("i", "s")]
    )
    if not (alike and c.name in sums and d.name in sums):
        raise ins.error(f"it cannot add .{a.name} times .{b.name} to .{c.name}, giving .{d.name}")
    return [d, a, b, c]


@handles("mma mma.sp mma.sp::ordered_metadata wmma.mma")
def multiply_matrices(ins: Operands) -> None:
    family = {"mma": _DENSE, "wmma.mma": WMMA}.get(ins.opcode, _SPARSE)
    product = _describe(ins, family)
    dest, *sources = ins.take(6 if family == _SPARSE else 8 if product.scaling else 4)
    gather_whole_warp(ins)
    args: list[Value] = []
    for operand, fragment in zip(sources, (product.a, product.b, product.c), strict=False):
        repeats = family == WMMA and fragment is not product.c and fragment.element.name == "f16"
        count = WMMA_HALF_REGISTERS if repeats else fragment.registers
        args += ins.read_vector(operand, count, fragment.element.register)[: fragment.registers]
    if family == _SPARSE:
        args.append(ins.read(sources[3], B32))
    args += read_scales(ins, sources[3:]) if product.scaling else ()
    type_ = product.d.element.register
    results = [Reg(type_.storage) for _ in range(product.d.registers)]
    function = ins.env.gathering.built_in(ins.opcode, product, lambda b: _define(b, product))
    ins.b.emit(Op.CALL, results, args, function.name)
    ins.write_vector(dest, [canonical(ins.b, result) for result in results], type_)


def _describe(ins: Operands, family: int) -> _Product:
    d, a, b, c = _take_types(ins, family)
    m, n, k = take_shape(ins, family, a.name)
    scaling = take_scaling(ins, (a, b), k)
    if scaling and family != _DENSE:
        raise ins.unsupported("a sparse product with scales")
    layouts = ins.choice("row col"), ins.choice("row col")
    quad_pairs = (a.name, k) == ("f16", 4)
    if layouts != ("row", "col") and not (quad_pairs or (family == WMMA and a.bits >= 8)):
        raise ins.error("this shape needs .row.col")
    if quad_pairs:
        factors = [
            fragments.quad_pair_left(layouts[0] == "row"),
            fragments.quad_pair_left(layouts[1] == "col").transposed(),
        ]
        sums = [fragments.quad_pair_accumulator(element) for element in (c, d)]
    else:
        factors = [
            fragments.left(a, m, k // 2 if family == _SPARSE else k),
            fragments.right(b, k, n),
        ]
        sums = [fragments.accumulator(element, m, n) for element in (c, d)]
    selector = None
    if family == _SPARSE:
        selector = ins.literal(ins.take(6)[5])
        if not 0 <= selector < 4 // _metadata_lanes(factors[0]):
            raise ins.error(f"the selector {selector} is out of range for this shape")
    return _Product(
        factors[0], factors[1], sums[0], sums[1],
        rounding=ROUNDINGS[ins.option("rn rz rm rp")] if a.name == "f64" else None,
        saturate=a.arithmetic is I32 and a.bits > 1 and ins.flag("satfinite"),
        bit_op=Op[ins.choice("popc") and ins.choice("xor and").upper()] if a.bits == 1 else None,
        selector=selector, scaling=scaling,
        sums_as_hardware=a.format is not None and (a.bits <= 8 or ins.env.gathering.hardware_sums),
    )  # fmt: skip


def _define(b: Builder, product: _Product) -> None:
    """A function of the registers of A, B and C, and of the metadata."""
    function: Function = b.function

    def parameters(fragment: Fragment) -> list[Value]:
        words = [Reg(fragment.element.register.storage) for _ in range(fragment.registers)]
        function.params += tuple(words)
        return [value for word in words for value in fragment.element.unpack(b, word)]

    a, right, c = (_Spread(b, f, parameters(f)) for f in (product.a, product.b, product.c))
    positions = None
    if product.selector is not None:
        function.params += (Reg(I32, "metadata"),)
        positions = _SparsePositions(b, product.a, function.params[-1], product.selector)
    scales = Scales(b, product.scaling) if product.scaling else None
    addends = [c.at(cells) for cells in product.d.cells]
    sums = [Const(I32, 0) if product.saturate else addend for addend in addends]
    factors: list[list[Value]] = [[] for _ in sums]
    for k in range(1 + max(cell.column for cell in product.a.holders())):
        for i, cells in enumerate(product.d.cells):
            x = a.at(tuple(cell._replace(column=k) for cell in cells))
            y = positions.partner(right, cells, k) if positions else right.in_row(cells, k)
            if scales:
                x, y = scales.applied(x, y, cells, k)
            if product.sums_as_hardware:
                factors[i] += x, y
            else:
                sums[i] = _accumulate(b, product, x, y, sums[i])
    if product.sums_as_hardware:
        types = [Factor[each.element.name.upper()] for each in (product.a, product.b, product.d)]
        for i, pairs in enumerate(factors):
            (total,) = serve(
                b, Service.SUM_PRODUCTS, [*types, bool(scales), sums[i], *pairs], 1, I32
            )
            sums[i] = b.bitcast(total, F32)
    if product.saturate:
        sums = [bits.saturating(b, Op.ADD, x, y) for x, y in zip(sums, addends, strict=True)]
    results = product.d.element.pack(b, sums)
    function.results = tuple(Reg(result.type) for result in results)
    b.end(Op.RETURN, results)


def _accumulate(b: Builder, product: _Product, x: Value, y: Value, total: Value) -> Value:
    if product.bit_op:
        return b.add(total, b.apply(Op.POPCOUNT, b.apply(product.bit_op, x, y)))
    if total.type.is_float:
        return b.apply(Op.FMA, x, y, total, rounding=product.rounding)
    return b.add(total, b.mul(x, y))


class _Spread:
    """A matrix, from which each lane can have any one cell."""

    def __init__(self, b: Builder, fragment: Fragment, values: list[Value]) -> None:
        holders = fragment.holders()
        self.at = cache(lambda cells: lanes.permute(b, values, [holders[cell] for cell in cells]))

    def in_row(self, cells: tuple[Cell, ...], row: int) -> Value:
        return self.at(tuple(cell._replace(row=row) for cell in cells))


def _metadata_lanes(a: Fragment) -> int:
    """How many lanes of each four hold metadata. It has four bits for each chunk of a row."""
    return a.registers // 2 * (1 if a.element.bits >= 16 else 2)


class _SparsePositions:
    """Each chunk of a row stores two of its four parts, and has a 2-bit index for each."""

    def __init__(self, b: Builder, a: Fragment, metadata: Value, selector: int) -> None:
        self.b, self.a, self.metadata = b, a, metadata
        self.first_lane = selector * _metadata_lanes(a)
        self.part_bits = min(max(a.element.bits, 8), 16)

    def partner(self, right: _Spread, cells: tuple[Cell, ...], stored: int) -> Value:
        """The element of B that meets this stored element of A's row."""
        b, width = self.b, self.a.element.bits
        part, within = divmod(stored * width, self.part_bits)
        index = self._index(cells[0].row >= 8, part)
        step = max(1, width // self.part_bits)  # a tf32 is two parts
        rows = {
            i: ((part // 2 * 4 + i) * self.part_bits + within) // width for i in range(0, 4, step)
        }
        chosen = right.in_row(cells, rows.pop(0))
        for i, row in rows.items():
            chosen = b.select(b.compare(index, "eq", i), right.in_row(cells, row), chosen)
        return chosen

    def _index(self, lower_half: bool, part: int) -> Value:
        if self.part_bits == 16:
            holder, position = part // 8, 16 * lower_half + 2 * (part % 8)
        else:
            holder, position = 2 * (part // 16) + lower_half, 2 * (part % 16)
        source = lanes.per_lane(self.b, (lane & ~3 | self.first_lane + holder for lane in LANES))
        return bits.field(
            self.b, lanes.from_lane(self.b, self.metadata, source), position, 2, signed=False
        )
