"""Fragments to and from memory: `wmma.load`, `wmma.store`, `ldmatrix` and `movmatrix`."""

from collections.abc import Callable, Hashable, Sequence
from functools import cache, reduce

from softwarp.abi.kernels import Fault
from softwarp.ir import I16, I32, Access, Builder, Const, Op, Query, Reg, Space, Type, Value
from softwarp.ir.library import bits, lanes
from softwarp.ir.types import INTEGERS
from softwarp.ptx import fragments
from softwarp.ptx.expressions import WARP_SIZE
from softwarp.ptx.fragments import ELEMENTS, LANES, Fragment
from softwarp.ptx.instructions.matrix_product import (
    WMMA,
    WMMA_HALF_REGISTERS,
    take_element,
    take_shape,
)
from softwarp.ptx.instructions.memory import SPACES
from softwarp.ptx.instructions.operands import Location, Operands
from softwarp.ptx.instructions.registry import handles
from softwarp.ptx.instructions.services import shared_or_generic
from softwarp.ptx.instructions.warp import gather_whole_warp
from softwarp.ptx.syntax import Operand
from softwarp.ptx.types import B32, U32

_MULTIPLICANDS = {"f16": "f16", "f32": "f16 tf32", "s32": "s8 s4 b1", "f64": "f64"}
_EIGHT_BY_EIGHT = fragments.left(ELEMENTS["f16"], 8, 8)


@cache
def _extent(fragment: Fragment) -> tuple[int, int]:
    """The rows, and the elements in each."""
    last = max(fragment.holders())
    return last.row + 1, last.column + 1


def _load_lines(
    b: Builder, lines: Sequence[Value], like: Location, word: Type, length: int
) -> list[Value]:
    """The words of the lines, one after another across the lanes. Each line is one vector load."""
    offsets = b.resize(
        lanes.per_lane(b, (lane % length * word.size for lane in LANES)), lines[0].type
    )
    access = Access(like.space, like.offset, whole_warp=True)
    loaded = [b.load(word, b.add(line, offsets), access) for line in lines]
    starts = range(0, len(lines), WARP_SIZE // length)
    return [lanes.choose(b, loaded, [start + lane // length for lane in LANES]) for start in starts]


def _deal(b: Builder, words: Sequence[Value], fragment: Fragment) -> list[Value]:
    """The registers of a fragment, from its matrix's words in row-major order."""
    per_word = fragment.element.per_register
    width = fragment.element.bits
    columns = _extent(fragment)[1]
    places = [
        [divmod(cell.row * columns + cell.column, per_word) for cell in cells]
        for cells in fragment.cells
    ]

    def word_of(place: list[tuple[int, int]]) -> Value:
        return lanes.permute(b, words, [divmod(word, WARP_SIZE)[::-1] for word, _ in place])

    def element(place: list[tuple[int, int]], position: int) -> Value:
        shifted = b.lshr(word_of(place), lanes.per_lane(b, (width * within for _, within in place)))
        return b.shl(b.and_(shifted, (1 << width) - 1), width * position)

    registers = []
    for group in (places[first : first + per_word] for first in range(0, len(places), per_word)):
        whole = all(within == i for i, place in enumerate(group) for _, within in place)
        registers.append(
            word_of(group[0]) if whole else reduce(b.or_, map(element, group, range(per_word)))
        )
    return registers


def _stored_matrix(ins: Operands, role: str) -> Fragment:
    """With its rows as they lie in memory."""
    if role in "ab":
        element = take_element(ins, "f16 bf16 tf32 f64 s8 u8 s4 u4 b1")
        m, n, k = take_shape(ins, WMMA, element.name)
        fragment = fragments.left(element, m, k) if role == "a" else fragments.right(element, k, n)
    else:
        element = take_element(ins, " ".join(_MULTIPLICANDS))
        m, n, _ = take_shape(ins, WMMA, *_MULTIPLICANDS[element.name].split())
        fragment = fragments.accumulator(element, m, n)
    layout = ins.choice("row col" if element.bits >= 8 else "row" if role == "a" else "col")
    return fragment if layout == "row" else fragment.transposed()


def _start_and_pitch(
    ins: Operands, fragment: Fragment, place: Operand, stride: Sequence[Operand]
) -> tuple[Location, Value]:
    """Every lane must give the same, so taking the first lane's makes them provably uniform."""
    b, width, first = ins.b, fragment.element.bits, Const(I32, 0)
    location = ins.location(
        place, SPACES.get(ins.option("global shared shared::cta"), Space.GENERIC)
    )
    default = _extent(fragment)[1] * (32 if width == 1 else 1)
    elements = (
        lanes.from_lane(b, ins.read(stride[0], U32), first) if stride else Const(I32, default)
    )
    elements = b.resize(elements, location.address.type)
    pitch = b.mul(elements, width // 8) if width >= 8 else b.div_u(elements, 8 // width)
    return location._replace(address=lanes.from_lane(b, location.address, first)), pitch


def _as_one_operation(
    ins: Operands, key: Hashable, build: Callable[..., list[Value]], *args: Value
) -> list[Value]:
    """A call of a function that is built once. But tools must see each instruction's accesses."""
    gathering = ins.env.gathering
    if gathering.tracing:
        return build(ins.b, *args)

    def define(b: Builder) -> None:
        b.function.params = tuple(Reg(arg.type) for arg in args)
        values = build(b, *b.function.params)
        b.function.results = tuple(Reg(value.type) for value in values)
        b.end(Op.RETURN, values)

    function = gathering.built_in(ins.opcode, (ins.opcode, key), define)
    results = [Reg(each.type) for each in function.results]
    ins.b.emit(Op.CALL, results, args, function.name)
    return [*results]


@handles("wmma.load")
def load_fragment(ins: Operands) -> None:
    b, role = ins.b, ins.choice("a b c")
    fragment, (dest, place, *stride) = _stored_matrix(ins, role), ins.take(2, 3)
    gather_whole_warp(ins)
    start, pitch = _start_and_pitch(ins, fragment, place, stride)
    type_ = fragment.element.register

    def load(b: Builder, address: Value, pitch: Value) -> list[Value]:
        address, pitch = (lanes.from_lane(b, each, Const(I32, 0)) for each in (address, pitch))
        rows, columns = _extent(fragment)
        lines = [b.add(address, b.mul(pitch, row)) for row in range(rows)]
        words = _load_lines(
            b, lines, start, type_.storage, columns // fragment.element.per_register
        )
        return _deal(b, words, fragment)

    start = start._replace(address=b.add(start.address, start.offset), offset=0)
    registers = _as_one_operation(ins, (fragment, start.space), load, start.address, pitch)
    if role != "c" and fragment.element.name == "f16":
        registers *= WMMA_HALF_REGISTERS // len(registers)
    ins.write_vector(dest, registers, type_)


@handles("wmma.store.d")
def store_fragment(ins: Operands) -> None:
    b, fragment, (place, source, *stride) = ins.b, _stored_matrix(ins, "d"), ins.take(2, 3)
    gather_whole_warp(ins)
    start, pitch = _start_and_pitch(ins, fragment, place, stride)
    values = ins.read_vector(source, fragment.registers, fragment.element.register)
    if fragment.element.format:
        values = [half for word in values for half in bits.split(b, word, I16)]
    size = INTEGERS[fragment.element.bits].size
    together = 2 if fragment.cells[1][0].row == fragment.cells[0][0].row else 1
    for i in range(0, len(values), together):
        rows = b.resize(lanes.per_lane(b, (cell.row for cell in fragment.cells[i])), pitch.type)
        within = b.resize(
            lanes.per_lane(b, (cell.column * size for cell in fragment.cells[i])), pitch.type
        )
        address = b.add(b.add(start.address, within), b.mul(rows, pitch))
        b.store(address, values[i : i + together], Access(start.space, start.offset))


def _require_aligned_lines(b: Builder, location: Location, count: int) -> None:
    low_bits = b.and_(b.add(b.resize(location.address, I32), location.offset), 15)
    names_none = b.compare(b.query(Query.LANE), "uge", 8 * count)
    b.check(b.or_(names_none, b.compare(low_bits, "eq", 0)), Fault.MISALIGNED_ADDRESS)


def _load_own_lines(b: Builder, location: Location, count: int) -> list[Value]:
    """Slower, but the tools see the accesses that a GPU makes: each lane loads its line."""
    words = [Reg(I32) for _ in range(4)]
    names_one = b.compare(b.query(Query.LANE), "ult", 8 * count)
    access = Access(location.space, location.offset, guarded=True)
    b.emit(Op.LOAD, words, (location.address, names_one), access)
    return [
        lanes.permute(b, words, [(8 * matrix + lane // 4, lane % 4) for lane in LANES])
        for matrix in range(count)
    ]


@handles("ldmatrix")
def load_matrices(ins: Operands) -> None:
    b, count, (dest, place) = ins.b, int(ins.choice("x1 x2 x4")[1]), ins.take(2)
    ins.choice("m8n8")
    ins.choice("b16")
    gather_whole_warp(ins)
    location = ins.location(place, shared_or_generic(ins))
    transposes = ins.flag("trans")

    def load(b: Builder, address: Value) -> list[Value]:
        own = Location(location.space, address, 0)
        if ins.env.gathering.tracing:
            registers = _load_own_lines(b, own, count)
        else:
            _require_aligned_lines(b, own, count)
            lines = [lanes.from_lane(b, address, Const(I32, i)) for i in range(8 * count)]
            registers = _load_lines(b, lines, own, I32, 4)
        turned = _EIGHT_BY_EIGHT.transposed()
        return [_deal(b, [word], turned)[0] for word in registers] if transposes else registers

    key, address = (location.space, count, transposes), b.add(location.address, location.offset)
    registers = _as_one_operation(ins, key, load, address)
    ins.write_vector(dest, registers, B32)


@handles("stmatrix")
def store_matrices(ins: Operands) -> None:
    """Each of the first lanes collects a line, and stores it."""
    b, count, (place, source) = ins.b, int(ins.choice("x1 x2 x4")[1]), ins.take(2)
    ins.choice("m8n8")
    ins.choice("b16")
    gather_whole_warp(ins)
    location, transposes = ins.location(place, shared_or_generic(ins)), ins.flag("trans")

    def collect(b: Builder, *registers: Value) -> list[Value]:
        turned = _EIGHT_BY_EIGHT.transposed()
        words = [_deal(b, [word], turned)[0] for word in registers] if transposes else registers
        return [
            lanes.permute(b, words, [(lane % 8 * 4 + i, lane // 8 % count) for lane in LANES])
            for i in range(4)
        ]

    line = _as_one_operation(
        ins, (count, transposes), collect, *ins.read_vector(source, count, B32)
    )
    names_one = b.compare(b.query(Query.LANE), "ult", 8 * count)
    access = Access(location.space, location.offset, guarded=True)
    b.emit(Op.STORE, (), (location.address, *line, names_one), access)


@handles("movmatrix")
def transpose_matrix(ins: Operands) -> None:
    for modifier in ("m8n8", "trans", "b16"):
        ins.choice(modifier)
    gather_whole_warp(ins)
    ins.result(_deal(ins.b, ins.sources(B32), _EIGHT_BY_EIGHT.transposed())[0], B32)
