"""Appends operations to a function, at either level."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager

from softwarp.abi.kernels import Fault
from softwarp.ir.attributes import Access, Compare, Fence, Order, Query, Rounding, Scope
from softwarp.ir.evaluate import FOLDABLE, evaluate
from softwarp.ir.marks import NO_MARKS, Marks
from softwarp.ir.nodes import Atomic, Attribute, Block, Const, Function, Inst, Reg, Site, Value
from softwarp.ir.ops import Op
from softwarp.ir.types import I1, I32, INTEGERS, Type

Operand = Value | int | float  # a Python number takes the type of the operands beside it

_VALUES = (Reg, Const)
_ZERO_IS_NEUTRAL = frozenset({Op.ADD, Op.SUB, Op.OR, Op.XOR, Op.SHL, Op.LSHR, Op.ASHR})


def _binary(op: Op) -> Callable[["Builder", Operand, Operand], Value]:
    return lambda self, a, b: self.apply(op, a, b)


def _unary(op: Op) -> Callable[["Builder", Value], Value]:
    return lambda self, a: self.apply(op, a)


def _typed(operands: Sequence[Operand]) -> tuple[Value, ...]:
    values = [x for x in operands if isinstance(x, _VALUES)]
    if len(values) < len(operands):
        values = [x if isinstance(x, _VALUES) else Const.of(values[0].type, x) for x in operands]
    return tuple(values)


class Builder:
    """Each result is a fresh register, which is a vector if any operand is one."""

    def __init__(self, function: Function, block: Block | None = None) -> None:
        self.function = function
        self.block = self.new_block("entry") if block is None else block
        self.site: Site | None = None

    def new_block(self, name: str = "") -> Block:
        block = Block(name)
        self.function.blocks.append(block)
        return block

    def emit(
        self,
        op: Op,
        dests: Sequence[Reg] = (),
        args: Sequence[Value] = (),
        attr: Attribute = None,
        marks: Marks = NO_MARKS,
    ) -> None:
        self.block.insts.append(Inst(op, tuple(dests), tuple(args), attr, self.site, (), marks))

    def result(
        self,
        op: Op,
        type_: Type,
        args: Sequence[Value] = (),
        attr: Attribute = None,
        vector: bool = False,
    ) -> Reg:
        dest = Reg(type_, "", vector)
        self.block.insts.append(Inst(op, (dest,), tuple(args), attr, self.site))
        return dest

    def compute(self, op: Op, type_: Type, args: Sequence[Value], attr: Attribute = None) -> Value:
        """A lane-by-lane operation, folded where that is trivial."""
        last = args[-1]
        if isinstance(last, Const):
            known = [arg.bits for arg in args if isinstance(arg, Const)]
            if len(known) == len(args) and op in FOLDABLE:
                return Const(type_, evaluate(op, attr, args[0].type, type_, known))
            if last.bits == 0 and op in _ZERO_IS_NEUTRAL:
                return args[0]
        if op is Op.SELECT and isinstance(args[0], Const):
            return args[1] if args[0].bits else args[2]
        return self.result(op, type_, args, attr, vector=any(arg.vector for arg in args))

    def apply(self, op: Op, *operands: Operand, rounding: Rounding | None = None) -> Value:
        """An operation whose operands and result all have one type."""
        args = _typed(operands)
        return self.compute(op, args[0].type, args, rounding)

    def assign(self, dest: Reg, value: Operand) -> None:
        source = value if isinstance(value, _VALUES) else Const.of(dest.type, value)
        self.block.insts.append(Inst(Op.MOV, (dest,), (source,), None, self.site))

    def copy(self, value: Value) -> Reg:
        return self.result(Op.MOV, value.type, (value,), vector=value.vector)

    add = _binary(Op.ADD)
    sub = _binary(Op.SUB)
    mul = _binary(Op.MUL)
    and_ = _binary(Op.AND)
    or_ = _binary(Op.OR)
    xor = _binary(Op.XOR)
    shl = _binary(Op.SHL)
    lshr = _binary(Op.LSHR)
    ashr = _binary(Op.ASHR)
    min_s = _binary(Op.MIN_S)
    min_u = _binary(Op.MIN_U)
    max_s = _binary(Op.MAX_S)
    max_u = _binary(Op.MAX_U)
    div_u = _binary(Op.DIV_U)
    rem_u = _binary(Op.REM_U)
    fadd = _binary(Op.FADD)
    fsub = _binary(Op.FSUB)
    fmul = _binary(Op.FMUL)
    fdiv = _binary(Op.FDIV)
    fneg = _unary(Op.FNEG)
    fabs = _unary(Op.FABS)
    flush = _unary(Op.FLUSH)

    def fma(self, a: Operand, b: Operand, c: Operand) -> Value:
        return self.apply(Op.FMA, a, b, c)

    def not_(self, a: Value) -> Value:
        return self.xor(a, -1)

    def neg(self, a: Value) -> Value:
        return self.sub(0, a)

    def shr(self, a: Value, amount: Operand, *, signed: bool) -> Value:
        return self.apply(Op.ASHR if signed else Op.LSHR, a, amount)

    def compare(self, a: Operand, relation: str, b: Operand) -> Value:
        args = _typed((a, b))
        op = Op.FCMP if args[0].type.is_float else Op.ICMP
        return self.compute(op, I1, args, Compare(relation))

    def is_nan(self, a: Value) -> Value:
        return self.compare(a, "uno", a)

    def select(self, condition: Value, a: Operand, b: Operand) -> Value:
        args = _typed((a, b))
        return self.compute(Op.SELECT, args[0].type, (condition, *args))

    def convert(self, op: Op, a: Value, type_: Type, rounding: Rounding | None = None) -> Value:
        return self.compute(op, type_, (a,), rounding)

    def resize(self, a: Value, type_: Type, *, signed: bool = False) -> Value:
        """Extend or truncate an integer."""
        if a.type is type_:
            return a
        op = Op.TRUNC if type_.bits < a.type.bits else Op.SEXT if signed else Op.ZEXT
        return self.convert(op, a, type_)

    def bitcast(self, a: Value, type_: Type) -> Value:
        return a if a.type is type_ else self.convert(Op.BITCAST, a, type_)

    def bits(self, a: Value) -> Value:
        """The integer with the same bits."""
        return self.bitcast(a, INTEGERS[a.type.bits])

    def ballot(self, opinion: Value, type_: Type) -> Reg:
        return self.result(Op.BALLOT, type_, (opinion,))

    def table(self, index: Value, entries: Sequence[int], type_: Type) -> Value:
        return self.compute(Op.TABLE, type_, (index,), tuple(entries))

    def query(self, what: Query, type_: Type = I32) -> Reg:
        return self.result(Op.QUERY, type_, attr=what)

    def load(self, type_: Type, address: Value, access: Access) -> Reg:
        return self.result(Op.LOAD, type_, (address,), access)

    def store(self, address: Value, values: Sequence[Value], access: Access) -> None:
        self.emit(Op.STORE, (), (address, *values), access)

    def update(self, address: Value, operands: Sequence[Value], access: Atomic) -> Reg:
        """An atomic update. Returns the old value."""
        return self.result(Op.ATOMIC, operands[0].type, (address, *operands), access)

    def fence(self, order: Order, scope: Scope) -> None:
        self.emit(Op.FENCE, attr=Fence(order, scope))

    def check(self, holds: Value, fault: Fault) -> None:
        self.emit(Op.CHECK, (), (holds,), fault)

    def end(
        self,
        op: Op,
        args: Sequence[Value] = (),
        attr: Attribute = None,
        targets: Sequence[Block] = (),
    ) -> None:
        self.block.insts.append(Inst(op, (), tuple(args), attr, self.site, tuple(targets)))

    def jump(self, target: Block) -> None:
        self.end(Op.JUMP, targets=(target,))

    def branch(
        self, condition: Value, then: Block, otherwise: Block, likely: bool | None = None
    ) -> None:
        self.end(Op.BRANCH, (condition,), likely, (then, otherwise))

    def leave_if(self, condition: Value, target: Block, likely: bool | None = None) -> None:
        """Branch to `target`, or else go on in a new block."""
        rest = self.new_block()
        self.branch(condition, target, rest, likely)
        self.block = rest

    def astray(self) -> Block:
        """A block that traps, for an indirect jump whose value matches no target."""
        with self.at(self.new_block("astray")) as block:
            self.end(Op.TRAP, attr=Fault.ILLEGAL_JUMP)
        return block

    def switch(
        self, value: Value, cases: Mapping[int, Block], default: Block | None = None
    ) -> None:
        default = default or self.astray()
        for case, target in cases.items():
            self.leave_if(self.compare(value, "eq", case), target)
        self.jump(default)

    @contextmanager
    def at(self, block: Block) -> Iterator[Block]:
        """Append to another block for a while."""
        previous, self.block = self.block, block
        yield block
        self.block = previous

    @contextmanager
    def when(self, condition: Value, likely: bool | None = None) -> Iterator[None]:
        """What is built inside runs only if the condition holds."""
        then, after = self.new_block(), self.new_block()
        self.branch(condition, then, after, likely)
        self.block = then
        yield
        self.jump(after)
        self.block = after
