"""Rebuilds 64-bit values from halves that lived in two registers, so that addresses have shapes."""

from collections import defaultdict
from itertools import pairwise

from softwarp.compiler.options import Compilation
from softwarp.compiler.passes.remove_dead_code import remove_dead_code
from softwarp.compiler.passes.rewriting import reassigned
from softwarp.compiler.passes.split_live_ranges import split_live_ranges
from softwarp.ir import I32, I64, Block, Builder, Const, Function, Inst, Op, Reg, Value

_ZERO = Const(I32, 0)
_DEPTH = 6  # how many levels of an expression are looked through


def join_register_pairs(compilation: Compilation) -> None:
    if compilation.program.lockstep:
        split_live_ranges(compilation)
        remove_dead_code(compilation)
        _Pairs(compilation.program.kernel).run()


class _Pairs:
    def __init__(self, function: Function) -> None:
        self.function, self.b = function, Builder(function, function.entry)
        self.several = reassigned(function)
        self.definitions: dict[Value, Inst] = {}
        # Each block begins with a copy of each reassigned register that it reads.
        self.on_entry: dict[Block, dict[Reg, Reg]] = defaultdict(dict)
        self.on_exit: dict[Block, dict[Reg, Value]] = defaultdict(dict)
        self.copied: dict[Value, tuple[Block, Reg]] = {}
        self.shadows: dict[tuple[Reg, Reg], Reg] = {}  # each joins two reassigned registers
        self.unmaintained: list[tuple[Reg, Reg]] = []

    def run(self) -> None:
        blocks = self.function.blocks
        self.propagate_copies()
        whole = {a for i in self.function.instructions() if i.op is not Op.TRUNC for a in i.args}
        for step in (lambda inst: self.narrow(inst, whole), self.pair_up, self.fuse):
            for block in blocks:
                insts, block.insts, self.b.block = block.insts, [], block
                for inst in insts:
                    self.b.site = inst.site
                    step(inst)
                    block.insts.append(inst)
        while self.unmaintained:
            self.maintain(*self.unmaintained.pop())
        for block in blocks:
            block.insts[:0] = [Inst(Op.MOV, (c,), (r,)) for r, c in self.on_entry[block].items()]

    def propagate_copies(self) -> None:
        """Afterwards every operand has one definition, which is no copy."""
        same: dict[Value, Value] = {}
        for block in self.function.blocks:
            written = self.on_exit[block]
            for inst in block.insts:
                args = (self.current(block, a) if a in self.several else a for a in inst.args)
                inst.args = tuple([same.get(arg, arg) for arg in args])
                for dest in inst.dests:
                    if dest in self.several:
                        assert inst.op is Op.MOV
                        written[dest] = inst.args[0]
                    elif inst.op is Op.MOV:
                        same[dest] = inst.args[0]
                    else:
                        self.definitions[dest] = inst

    def current(self, block: Block, reg: Value) -> Value:
        assert isinstance(reg, Reg)
        return self.on_exit[block].get(reg) or self.entry_copy(block, reg)

    def entry_copy(self, block: Block, reg: Reg) -> Reg:
        copy = self.on_entry[block].setdefault(reg, Reg(reg.type, reg.name))
        self.copied[copy] = block, reg
        return copy

    def made_by(self, value: Value, *ops: Op) -> Inst | None:
        inst = self.definitions.get(value)
        return inst if inst and inst.op in ops else None

    def narrow(self, inst: Inst, whole: set[Value]) -> None:
        """Does a 64-bit multiply-add in 32 bits, if only its lower half is used."""
        if inst.op is Op.TRUNC and inst.dest.type is I32 and inst.args[0] not in whole:
            sum_ = self.made_by(inst.args[0], Op.ADD)
            if sum_:
                inst.op, inst.args = Op.ADD, tuple(self.low(arg, _DEPTH) for arg in sum_.args)

    def low(self, value: Value, depth: int) -> Value:
        inst = self.made_by(value, Op.JOIN, Op.ZEXT, Op.SEXT, Op.ADD, Op.MUL)
        if not (inst and depth):
            return self.b.resize(value, I32)
        if inst.op in (Op.ADD, Op.MUL):
            return self.b.apply(inst.op, *(self.low(arg, depth - 1) for arg in inst.args))
        return self.b.resize(inst.args[0], I32, signed=inst.op is Op.SEXT)

    def pair_up(self, inst: Inst) -> None:
        """Swaps the upper halves of a sum's operands, if they fit the other lower halves better.

        An addition with a carry does not say which upper half belongs to which lower one.
        """
        if inst.op is not Op.ADD or inst.dest.type is not I64:
            return
        first, second = map(self.halves, inst.args)
        if first and second:
            crossed = (first[0], second[1]), (second[0], first[1])
            if sum(self.fit(*pair) for pair in crossed) > self.fit(*first) + self.fit(*second):
                inst.args = tuple(self.b.compute(Op.JOIN, I64, pair) for pair in crossed)

    def halves(self, value: Value) -> tuple[Value, ...] | None:
        if isinstance(value, Const):
            return Const.of(I32, value.bits), Const.of(I32, value.bits >> 32)
        inst = self.made_by(value, Op.JOIN)
        return inst.args if inst else None

    def fit(self, low: Value, high: Value) -> int:
        """How likely these are the halves of one value."""
        load = self.made_by(low, Op.LOAD)
        are_neighbours = load and any(pair == (low, high) for pair in pairwise(load.dests))
        are_constants = isinstance(low, Const) and isinstance(high, Const)
        if are_neighbours or are_constants or self.whole_of(low, high) or self.is_sign(high, low):
            return 2
        return int(high == _ZERO or (low in self.copied and high in self.copied))

    def shifted(self, value: Value, op: Op) -> tuple[Value, int] | None:
        inst = self.made_by(value, op)
        if inst and isinstance(inst.args[1], Const):
            return inst.args[0], inst.args[1].bits % value.type.bits
        return None

    def whole_of(self, low: Value, high: Value) -> Value | None:
        first, second = self.made_by(low, Op.TRUNC), self.made_by(high, Op.TRUNC)
        if first and second and self.shifted(second.args[0], Op.LSHR) == (first.args[0], 32):
            return first.args[0]
        return None

    def is_sign(self, high: Value, low: Value) -> bool:
        return self.shifted(high, Op.ASHR) == (low, 31)

    def fuse(self, inst: Inst) -> None:
        if inst.op is Op.JOIN:
            self.definitions[inst.dest] = Inst(inst.op, inst.dests, inst.args)
            inst.op, inst.args = Op.MOV, (self.joined(inst.args[0], inst.args[1]),)
        elif inst.op in (Op.ASHR, Op.LSHR) and (shift := self.shifted(inst.dest, inst.op)):
            halves, signed = self.halves(shift[0]), inst.op is Op.ASHR
            if inst.dest.type is I64 and halves and halves[0] == _ZERO and shift[1] < 32:
                wide = self.b.resize(halves[1], I64, signed=signed)
                inst.op, inst.args = Op.SHL, (wide, Const(I64, 32 - shift[1]))

    def joined(self, low: Value, high: Value, depth: int = _DEPTH) -> Value:
        b = self.b
        if whole := self.whole_of(low, high):
            return whole
        if high == _ZERO or self.is_sign(high, low):
            return b.resize(low, I64, signed=high != _ZERO)
        if low in self.copied and high in self.copied:
            (block, first), (other, second) = self.copied[low], self.copied[high]
            if block is other:
                return self.entry_copy(block, self.shadow(first, second))
        left, product = self.shifted(low, Op.SHL), self.made_by(low, Op.MUL)
        for right, upper, signed in ((Op.LSHR, Op.MULHI_U, False), (Op.ASHR, Op.MULHI_S, True)):
            if left and self.shifted(high, right) == (left[0], 32 - left[1]):
                return b.shl(b.resize(left[0], I64, signed=signed), left[1])
            rest = self.made_by(high, upper)
            if product and rest and {*product.args} == {*rest.args}:
                return b.mul(*(b.resize(arg, I64, signed=signed) for arg in product.args))
        first_choice, second_choice = self.made_by(low, Op.SELECT), self.made_by(high, Op.SELECT)
        if depth and first_choice and second_choice:
            (condition, *lows), (same, *highs) = first_choice.args, second_choice.args
            if condition == same:
                arms = (self.joined(x, y, depth - 1) for x, y in zip(lows, highs, strict=True))
                return b.select(condition, *arms)
        return b.compute(Op.JOIN, I64, (low, high))

    def shadow(self, low: Reg, high: Reg) -> Reg:
        if (low, high) not in self.shadows:
            self.shadows[low, high] = Reg(I64, low.name)
            self.unmaintained.append((low, high))
        return self.shadows[low, high]

    def maintain(self, low: Reg, high: Reg) -> None:
        for block in self.function.blocks:
            if low in self.on_exit[block] or high in self.on_exit[block]:
                end = block.insts.pop()
                self.b.block, self.b.site = block, end.site
                value = self.joined(self.current(block, low), self.current(block, high))
                self.b.assign(self.shadows[low, high], value)
                block.insts.append(end)
