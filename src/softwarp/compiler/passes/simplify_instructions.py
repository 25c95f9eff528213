"""Propagates constants and copies, numbers values within a block, and applies the identities."""

from collections.abc import Sequence
from dataclasses import replace

from softwarp.abi.implicit import known_bytes
from softwarp.compiler.analysis.bounds import Bounds
from softwarp.compiler.options import Compilation
from softwarp.compiler.passes.identities import Identities
from softwarp.compiler.passes.rewriting import reassigned
from softwarp.ir import (
    I1,
    Attribute,
    Block,
    Builder,
    Const,
    Effect,
    Function,
    Inst,
    Op,
    Program,
    Query,
    Reg,
    Type,
    Value,
)
from softwarp.ir.graph import reverse_postorder
from softwarp.ir.ops import MEMORY

_LARGEST_FOLDED_OFFSET = 1 << 24


def simplify_instructions(compilation: Compilation) -> None:
    program = compilation.program
    known = known_bytes(program.implicit, compilation.options.block)
    for function in program.functions:
        simplifier = _Simplifier(function, program, Bounds(compilation), known)
        for block in reverse_postorder(function):
            simplifier.visit(block)


class _Simplifier(Builder):
    """A builder that simplifies what it builds, and through which each block is built again."""

    def __init__(
        self, function: Function, program: Program, bounds: Bounds, known: dict[int, int]
    ) -> None:
        super().__init__(function, function.entry)
        self.program = program
        self.several = reassigned(function)
        self.identities = Identities(self, bounds, known)
        self.replaced: dict[Reg, Value] = {}  # for registers with one definition
        self.current: dict[Reg, Value] = {}  # for the others, within the block
        self.numbered: dict[tuple[object, ...], Value] = {}

    def visit(self, block: Block) -> None:
        insts, block.insts, self.block = block.insts, [], block
        self.current.clear()
        self.numbered.clear()
        for inst in insts:
            self.site = inst.site
            args = tuple([self.read(arg) for arg in inst.args])
            of_masks = self.program.lockstep and inst.op in (Op.BALLOT, Op.UNBALLOT)
            if of_masks or inst.op.effect in (Effect.PURE, Effect.FIXED):
                self.define(inst.dest, self.compute(inst.op, inst.dest.type, args, inst.attr))
            elif not (inst.op is Op.CHECK and args[0] == Const(args[0].type, 1)):
                self.keep(inst, args)

    def read(self, value: Value) -> Value:
        """The operand as a value that never changes. A reassigned register is copied first."""
        if isinstance(value, Const):
            return value
        if value in self.several:
            if value not in self.current:
                self.current[value] = self.copy(value)
            return self.current[value]
        value = self.replaced.get(value, value)
        # A fixed value is computed again, which is no dearer than keeping it across blocks.
        source = self.identities.definitions.get(value)
        if source and source.op.effect is Effect.FIXED:
            return self.compute(source.op, value.type, (), source.attr)
        return value

    def define(self, dest: Reg, value: Value) -> None:
        if dest in self.several:
            self.assign(dest, value)
            self.current[dest] = value
        else:
            self.replaced[dest] = value
            if isinstance(value, Reg) and not value.name:
                value.name = dest.name

    def keep(self, inst: Inst, args: tuple[Value, ...]) -> None:
        if inst.op in MEMORY:
            base, offset = self.identities.as_sum(args[0])
            if self.read_arguments(inst, base, offset + inst.access.offset):
                return
            if inst.access.guarded and args[-1] == Const(I1, 1):
                args, inst.attr = args[:-1], replace(inst.access, guarded=False)
            if offset and abs(offset + inst.access.offset) <= _LARGEST_FOLDED_OFFSET:
                args = (self.read(base), *args[1:])
                inst.attr = replace(inst.access, offset=inst.access.offset + offset)
        dests = inst.dests
        inst.args, inst.dests = args, tuple(Reg(dest.type, dest.name) for dest in dests)
        self.block.insts.append(inst)
        for dest, value in zip(dests, inst.dests, strict=True):
            self.define(dest, value)

    def read_arguments(self, inst: Inst, base: Value, offset: int) -> bool:
        """Turns a load through the arguments' address into ARGUMENTs. Returns whether it did."""
        source = self.identities.definitions.get(base)
        if not (inst.op is Op.LOAD and source and source.attr is Query.ARGUMENTS):
            return False
        size = inst.dest.type.size
        if not 0 <= offset <= self.program.argument_size - size * len(inst.dests):
            return False
        for i, dest in enumerate(inst.dests):
            self.define(dest, self.compute(Op.ARGUMENT, dest.type, (), offset + i * size))
        return True

    def compute(self, op: Op, type_: Type, args: Sequence[Value], attr: Attribute = None) -> Value:
        key = (op, type_, attr, *args)
        value = self.numbered.get(key)
        if value is None:
            inst = Inst(op, (Reg(type_),), tuple(args), attr, self.site)
            value = self.identities.apply(inst)
            if value is inst.dest:
                self.block.insts.append(inst)
            self.numbered[key] = value
        return value
