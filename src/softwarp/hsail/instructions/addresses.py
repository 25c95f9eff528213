"""Addresses: what the operands stand for, the segments, and the small machine model."""

from softwarp.abi.hsa import SMALL_GROUP_WINDOW, SMALL_PRIVATE_WINDOW, SMALL_WINDOW_SIZE
from softwarp.abi.kernels import Fault
from softwarp.hsail import entries as e
from softwarp.hsail.data import REGION_SIZE
from softwarp.hsail.enumerations import Segment
from softwarp.hsail.instructions.operation import Operation
from softwarp.hsail.instructions.registry import handles
from softwarp.hsail.kernel import Kernel
from softwarp.hsail.opcodes import Opcode
from softwarp.hsail.rules import address_bits
from softwarp.ir import I32, I64, Builder, Const, Op, Query, Space, Value
from softwarp.ir.types import INTEGERS

SPACES = {
    Segment.FLAT: Space.GENERIC, Segment.KERNARG: Space.ARGUMENT, Segment.GROUP: Space.SHARED,
    **dict.fromkeys((Segment.GLOBAL, Segment.READONLY, Segment.AMD_GCN), Space.GLOBAL),
    **dict.fromkeys((Segment.PRIVATE, Segment.SPILL, Segment.ARG), Space.LOCAL),
}  # fmt: skip
_SMALL_WINDOWS = {Space.SHARED: SMALL_GROUP_WINDOW, Space.LOCAL: SMALL_PRIVATE_WINDOW}
_NULL = -1  # in every segment but flat, global and readonly


def fact(b: Builder, kernel: Kernel, name: str) -> Value:
    """Of the launch, as an i64."""
    return b.result(Op.ARGUMENT, I64, attr=kernel.facts[name])


def check_small_data(b: Builder, kernel: Kernel) -> None:
    if kernel.is_small and kernel.data.size:
        end = b.add(b.query(Query.MODULE_DATA, I64), kernel.data.size)
        fits = b.compare(b.sub(end, fact(b, kernel, "memory_base")), "ule", SMALL_GROUP_WINDOW)
        b.check(fits, Fault.BEYOND_SMALL_MODEL)


def variable_in(op: Operation, address: e.Address) -> e.Variable | None:
    if not isinstance(address.symbol, e.Variable):
        return None
    return op.kernel.linked.definition(address.symbol, op.instruction)


def address_operand(op: Operation) -> e.Address:
    return next(operand for operand in op.operands if isinstance(operand, e.Address))


def segment_address(op: Operation) -> Value:
    """It wraps at the width of the segment's addresses."""
    b, kernel, operand = op.b, op.kernel, address_operand(op)
    type_ = INTEGERS[address_bits(op.given.segment, kernel.linked.header.model)]
    variable, space = variable_in(op, operand), SPACES[op.given.segment]
    total: Value = Const(type_, 0)
    if variable and space is Space.GLOBAL:
        start = b.add(b.query(Query.MODULE_DATA, I64), kernel.data.offsets[variable])
        total = b.resize(start, type_)
    elif variable and space is Space.LOCAL:
        total = op.body.private_address(variable)
    elif variable and space is Space.SHARED:
        name, align = variable.name[1:], variable.align.size
        total = Const(type_, kernel.group.place(variable, name, variable.size, align))
    elif variable:
        total = Const(type_, kernel.arguments.of(variable))
    if operand.register:
        total = b.add(op.words(operand.register, type_.bits)[0], total)
    return b.add(total, operand.offset)


def _in_small_window(b: Builder, address: Value, space: Space) -> Value:
    return b.compare(b.sub(address, _SMALL_WINDOWS[space]), "ult", SMALL_WINDOW_SIZE)


def location(op: Operation, size: int) -> tuple[Space, Value]:
    """Where an access of so many bytes goes."""
    b, kernel, space, address = op.b, op.kernel, SPACES[op.given.segment], segment_address(op)
    if op.given.segment is Segment.AMD_GCN:
        b.check(b.compare(address, "ule", REGION_SIZE - size), Fault.BEYOND_REGION)
        start = b.add(b.query(Query.MODULE_DATA, I64), kernel.data.region)
        return space, b.add(start, b.resize(address, I64))
    if space not in (Space.GLOBAL, Space.GENERIC):
        return space, b.resize(address, I32)
    if not kernel.is_small:
        return space, address
    whole = b.add(fact(b, kernel, "memory_base"), b.resize(address, I64))
    if space is Space.GLOBAL or Opcode.STOF not in kernel.opcodes:
        return Space.GLOBAL, whole
    for inner, window in _SMALL_WINDOWS.items():
        generic = b.compute(Op.TO_GENERIC, I64, (b.sub(address, window),), inner)
        whole = b.select(_in_small_window(b, address, inner), generic, whole)
    return space, whole


@handles("lda")
def take_address(op: Operation) -> None:
    op.write(segment_address(op))


@handles("nullptr")
def null_pointer(op: Operation) -> None:
    op.write(Const.of(INTEGERS[op.type.bits], 0 if op.given.segment is Segment.FLAT else _NULL))


@handles("stof")
def to_flat(op: Operation) -> None:
    b, space, address = op.b, SPACES[op.given.segment], op.one(1)
    if op.kernel.is_small:
        flat = b.add(address, _SMALL_WINDOWS[space])
    else:
        flat = b.compute(Op.TO_GENERIC, I64, (address,), space)
    op.write(flat if op.given.nonull else b.select(b.compare(address, "eq", _NULL), 0, flat))


@handles("ftos")
def from_flat(op: Operation) -> None:
    b, space, flat = op.b, SPACES[op.given.segment], op.one(1)
    if op.kernel.is_small:
        address = b.sub(flat, _SMALL_WINDOWS[space])
    else:
        address = b.compute(Op.FROM_GENERIC, I32, (flat,), space)
    op.write(address if op.given.nonull else b.select(b.compare(flat, "eq", 0), _NULL, address))


@handles("segmentp")
def is_in_segment(op: Operation) -> None:
    b, flat = op.b, op.one(1)

    def is_in(space: Space) -> Value:
        if op.kernel.is_small:
            return _in_small_window(b, flat, space)
        return b.compute(Op.IN_SPACE, INTEGERS[1], (flat,), space)

    if op.given.segment is Segment.GLOBAL:
        op.write(b.not_(b.or_(is_in(Space.SHARED), is_in(Space.LOCAL))))
    else:
        op.write(b.or_(is_in(SPACES[op.given.segment]), b.compare(flat, "eq", 0)))
