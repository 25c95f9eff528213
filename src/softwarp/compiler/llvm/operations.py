"""The LLVM code of each per-warp operation that does not end a block."""

import zlib
from collections.abc import Sequence

from softwarp.abi.kernels import ENGINE_WORDS, MAX_LANES, SERVICE_WORDS, Context
from softwarp.compiler.layout import NARROW
from softwarp.compiler.llvm import context, copying, indexed, masks
from softwarp.compiler.llvm.arithmetic import DIVISIONS, compute, divide_by_scalar, select_by_bits
from softwarp.compiler.llvm.atomics import Update, update_lanes
from softwarp.compiler.llvm.code import (
    INT,
    LONG,
    POINTER,
    VOID,
    Code,
    Term,
    Ty,
    constant,
    constants,
)
from softwarp.compiler.llvm.context import CONTEXT
from softwarp.compiler.llvm.guards import Guard
from softwarp.compiler.llvm.indexed import Indexed
from softwarp.compiler.llvm.permutation import permute_by_lanes
from softwarp.compiler.llvm.pieces import Piece, Queue, Vector
from softwarp.compiler.llvm.pointers import Pointers
from softwarp.compiler.llvm.registers import Registers
from softwarp.compiler.llvm.rows import Rows
from softwarp.compiler.options import Compilation, Optimisation
from softwarp.ir import (
    I1,
    AtomicOp,
    Const,
    Effect,
    Function,
    Inst,
    Op,
    Order,
    Reg,
    RowAccess,
    Space,
    Value,
)
from softwarp.ir.evaluate import identity

Results = Sequence[Term | Vector]
_REDUCTIONS = {
    Op.ADD: "add", Op.AND: "and", Op.OR: "or", Op.XOR: "xor",
    Op.MIN_S: "smin", Op.MIN_U: "umin", Op.MAX_S: "smax", Op.MAX_U: "umax",
}  # fmt: skip


def _scalar_operand(inst: Inst) -> int | None:
    """The position of the one that is better not spread over the lanes, if there is one."""
    if inst.op is Op.SELECT and not inst.args[0].vector:
        return 0
    last = inst.args[-1]
    is_by_scalar = inst.op in DIVISIONS and isinstance(last, Reg) and not last.vector
    return 1 if is_by_scalar and last.type.bits <= 32 else None


class Operations:
    """Each operation that is not plain arithmetic has a method with its name."""

    def __init__(self, c: Code, compilation: Compilation, function: Function) -> None:
        self.c, self.compilation, self.lanes = c, compilation, function.lanes
        self.target = compilation.options.target
        divides = compilation.enabled(Optimisation.SPLIT_LONG_VECTORS) and not self.target.is_wide
        self.queue = Queue(c, self.lanes or 1, divides=divides)
        self.registers = Registers(c, function, self.queue)
        self.read, self.vector = self.registers.read, self.registers.vector
        self._guard = Guard(c, compilation.options.guards)
        self._pointers = Pointers(c, function)
        self.used = {arg for inst in function.instructions() for arg in inst.args}

    def emit(self, inst: Inst) -> None:
        if inst.op.effect is Effect.WRITES:
            self.queue.flush()
        is_arithmetic = inst.op.effect is Effect.PURE and inst.op is not Op.TABLE
        results = self.arithmetic(inst) if is_arithmetic else getattr(self, str(inst.op))(inst)
        for dest, term in zip(
            inst.dests, [results] if isinstance(results, Term) else results or (), strict=True
        ):
            self.registers.write(dest, term)

    def _type(self, inst: Inst) -> Ty:
        return self.registers.type_of(inst.dest)

    def arithmetic(self, inst: Inst) -> Results:
        op, last, ty = inst.op, inst.args[-1], self.registers.piece_type(inst.dest)
        takes_scalar = inst.dest.vector and _scalar_operand(inst) is not None

        def build(*args: Term) -> list[Term]:
            if op in DIVISIONS and isinstance(last, Const) and last.signed not in (0, -1):
                return [self.c.binary(DIVISIONS[op], *args)]
            if takes_scalar and op in DIVISIONS:
                return [divide_by_scalar(self.c, DIVISIONS[op], *args)]
            if op is Op.SELECT and self.lanes == 1 and not self.target.selects_floats:
                return [select_by_bits(self.c, *args)]
            return [compute(self.c, op, inst.attr, ty, *args)]

        if not inst.dest.vector:
            operands = [self.read(arg) for arg in inst.args]
            (result,) = build(*operands)
            if op is Op.ADD and ty == LONG:
                self._pointers.note_sum(inst, operands, result)
            return [result]
        args = [
            self.queue.repeat(self.read(arg))
            if i == _scalar_operand(inst)
            else self.registers.in_pieces(arg)
            for i, arg in enumerate(inst.args)
        ]
        return self.queue.add(lambda piece: build(*(arg[piece] for arg in args)))

    def table(self, inst: Inst) -> Term:
        c, element = self.c, self._type(inst).scalar
        table = c.unit.table(element, inst.numbers)
        index = (self.vector if inst.dest.vector else self.read)(inst.args[0])
        index = c.intrinsic("umin", index, constant(index.ty, len(inst.numbers) - 1))
        if inst.dest.vector:
            return copying.look_up(c, table, element, index)
        return c.load(element, c.offset(table, c.resize(index, 64), element.size))

    # What the runtime provides.

    def query(self, inst: Inst) -> Term:
        return self.c.resize(context.word(self.c, Context[inst.query.name]), inst.dest.type.bits)

    def argument(self, inst: Inst) -> Term:
        return context.argument(self.c, inst.offset, self._type(inst))

    def _call_runtime(self, function: Context, *args: Term | int) -> None:
        terms = [constant(LONG, arg) if isinstance(arg, int) else arg for arg in args]
        self.c.call(VOID, context.word(self.c, function, POINTER).text, CONTEXT, *terms)

    def _by_address(self, element: Ty, values: Sequence[Value], most: int = SERVICE_WORDS) -> Term:
        """Each value gets a row of MAX_LANES elements."""
        rows = self.c.buffer("runtime", Ty(element.element, MAX_LANES * most))
        for i, value in enumerate(values):
            self.c.store(self.vector(value), self.c.offset(rows, i * MAX_LANES, element.size))
        return rows

    def service(self, inst: Inst) -> Results:
        c, (mask, *operands) = self.c, inst.args
        most = ENGINE_WORDS if inst.service.is_of_engine else SERVICE_WORDS
        rows, lanes = self._by_address(LONG, operands, most), c.resize(self.read(mask), 64)
        self._call_runtime(
            Context.SERVICE, inst.service, lanes, rows, len(operands), len(inst.dests)
        )
        places = (c.offset(rows, i * MAX_LANES, LONG.size) for i in range(len(inst.dests)))
        return [c.op(self._type(inst), f"freeze {c.load(self._type(inst), p)}") for p in places]

    def call_tool(self, inst: Inst) -> Results:
        c, event, probe = self.c, inst.notice.event, inst.notice.probe
        rows = self._by_address(LONG, inst.args[2:])
        events = context.word(c, Context.EVENTS, POINTER)
        mask, warp = (c.resize(self.read(arg), 64) for arg in inst.args[:2])
        function = c.load(POINTER, c.offset(events, int(event), 8), 8).text
        c.call(VOID, function, CONTEXT, constant(LONG, probe), warp, mask, rows)
        places = (c.offset(rows, i, LONG.size) for i in range(len(inst.dests)))
        return [c.load(self._type(inst), place) for place in places]

    def tool_word(self, inst: Inst) -> Term:
        words = context.word(self.c, Context.SLOTS, POINTER)
        return self.c.load(LONG, self.c.offset(words, inst.index, 8), 8)

    def tally(self, inst: Inst) -> None:
        c = self.c
        place = c.offset(context.word(c, Context.TALLIES, POINTER), inst.index, 8)
        c.store(c.binary("add", c.load(LONG, place, 8), self.read(inst.args[0])), place, 8)

    def park(self, inst: Inst) -> None:
        waiting, point = inst.parking.waiting, inst.parking.resume_point
        mask, warp = (self.c.resize(self.read(arg), 64) for arg in inst.args[:2])
        values, tag = inst.args[2:], zlib.crc32(waiting.tag.encode())
        rows = self._by_address(INT, values)
        self._call_runtime(Context.WAIT, warp, waiting.kind, tag, point, mask, rows, len(values))

    def receive(self, inst: Inst) -> Term:
        rows = context.word(self.c, Context.EXCHANGE, POINTER)
        return self.c.load(self._type(inst), self.c.offset(rows, (1 + inst.index) * MAX_LANES, 4))

    def _frame_slot(self, inst: Inst, ty: Ty) -> tuple[Term, int]:
        c, size, offset = self.c, inst.frame_slot.frame_size, inst.frame_slot.offset
        frame = c.offset(
            context.word(c, Context.FRAMES, POINTER), c.resize(self.read(inst.args[0]), 64), size
        )
        return c.offset(frame, offset), min(ty.size, 64)

    def save(self, inst: Inst) -> None:
        value = inst.args[1]
        place, align = self._frame_slot(inst, self.registers.type_of(value))
        if not value.vector or value.type is I1:
            self.c.store(self.read(value), place, align)
            return
        for i, piece in enumerate(self.queue.finish(self.registers.in_pieces(value))):
            self.c.store(piece, self.c.offset(place, i, piece.ty.size), min(align, piece.ty.size))

    def restore(self, inst: Inst) -> Results:
        c, (place, align) = self.c, self._frame_slot(inst, self._type(inst))
        if not inst.dest.vector or inst.dest.type is I1:
            return [c.load(self._type(inst), place, align)]
        ty = self.registers.piece_type(inst.dest)
        return self.queue.add(
            lambda piece: [
                c.load(ty, c.offset(place, piece.start, ty.scalar.size), min(align, ty.size))
            ]
        )

    # Across lanes.

    def undefined(self, inst: Inst) -> Results:
        ty = self.registers.piece_type(inst.dest)
        anything = self.c.op(ty, f"freeze {ty} poison")
        return [self.queue.repeat(anything) if inst.dest.vector else anything]

    def lane_constant(self, inst: Inst) -> Results:
        element = self._type(inst).scalar
        pieces = {p: constants(element, inst.numbers[p.start : p.stop]) for p in self.queue.pieces}
        return [Vector(pieces, constants(element, inst.numbers))]

    def ballot(self, inst: Inst) -> Term:
        pieces = self.queue.finish(self.registers.in_pieces(inst.args[0]))
        return masks.to_bits(self.c, pieces, inst.dest.type.bits)

    def unballot(self, inst: Inst) -> Results:
        mask = self.read(inst.args[0])
        return self.queue.add(lambda piece: [masks.to_lanes(self.c, self.target, mask, piece)])

    def spread(self, inst: Inst) -> Results:
        c, share = self.c, self.lanes // len(inst.args)
        rows = [self.read(arg) for arg in inst.args]

        def build(piece: Piece) -> list[Term]:
            length = min(share, len(piece))
            return [
                c.concatenate([c.splat(rows[lane // share], length) for lane in piece[::share]])
            ]

        return self.queue.add(build)

    def extract(self, inst: Inst) -> Term:
        lane = self.c.binary("and", self.read(inst.args[1]), self.lanes - 1)
        return self.c.op(self._type(inst), f"extractelement {self.vector(inst.args[0])}, {lane}")

    def shuffle(self, inst: Inst) -> Term:
        c, source = self.c, self.vector(inst.args[0])
        if inst.attr is not None:
            return c.shuffle(source, inst.numbers)
        lanes = c.binary("and", self.vector(inst.args[1]), self.lanes - 1)
        if self.target.is_wide and source.ty.lanes == 32 and source.ty.bits == 32:
            return permute_by_lanes(c, source, lanes)
        return copying.look_up(c, c.buffer("shuffled", source.ty, source), source.ty.scalar, lanes)

    def reduce(self, inst: Inst) -> Term:
        values = self.vector(inst.args[0])
        nothing = constant(values.ty, identity(inst.reduction, inst.dest.type))
        members = masks.to_lanes(self.c, self.target, self.read(inst.args[1]), range(self.lanes))
        counted = self.c.select(members, values, nothing)
        return self.c.intrinsic(
            f"vector.reduce.{_REDUCTIONS[inst.reduction]}", counted, result=self._type(inst)
        )

    # Memory.

    def fence(self, inst: Inst) -> None:
        context.fence(self.c, inst.fence.order, inst.fence.scope)

    def _place(self, inst: Inst) -> Term:
        c, place = self.c, self._pointers.to(self.read(inst.args[1]), inst.access)
        is_on = self.read(inst.args[0])
        self._guard.one(inst, is_on, place)
        return place if inst.args[0] == Const(I1, 1) else context.harmless_unless(c, is_on, place)

    def load_one(self, inst: Inst) -> Results:
        c, place, ty = self.c, self._place(inst), self._type(inst)
        with context.ordered(c, inst.access):
            return [c.load(ty, c.offset(place, i, ty.size)) for i in range(len(inst.dests))]

    def store_one(self, inst: Inst) -> None:
        c, place = self.c, self._place(inst)
        with context.ordered(c, inst.access):
            for i, value in enumerate(inst.args[2:]):
                c.store(self.read(value), c.offset(place, i, value.type.size))

    def _rows(self, inst: Inst, elements: Sequence[Value]) -> Rows:
        mask, *bases = inst.args[: 1 + inst.row_access.rows]
        pointers = [self._pointers.to(self.read(base), inst.access) for base in bases]
        known = mask.bits if isinstance(mask, Const) else None
        rows = Rows(self.c, self.target, inst.row_access, self.read(mask), known, pointers)
        self._guard.rows(inst, rows.mask, rows.pointers)
        if self._gains_by_prefetch(inst.row_access):
            rows.prefetch(Ty.of(elements[0].type), len(elements))
        elif inst.marks.strides_by_grid and self.compilation.enabled(Optimisation.PREFETCH_MEMORY):
            rows.prefetch_rounds(Ty.of(elements[0].type), len(elements))
        elif inst.marks.is_streamed:
            rows.prefetch_stream(Ty.of(elements[0].type), len(elements))
        return rows

    def _gains_by_prefetch(self, rows: RowAccess) -> bool:
        """Blocks of several rows gain; in a loop, only if it fills a tile between barriers."""
        compilation = self.compilation
        return (
            compilation.enabled(Optimisation.PREFETCH_MEMORY)
            and rows.access.space is Space.GLOBAL
            and compilation.layout.block[1:] != (1, 1)
            and (not rows.in_loop or compilation.frame_size > 0)
        )

    def load_rows(self, inst: Inst) -> Results:
        element, count = self._type(inst).scalar, len(inst.dests)
        with context.ordered(self.c, inst.access):
            rows = self._rows(inst, inst.dests)
            results = self.queue.add(lambda piece: rows.load(piece, element, count), count)
            if inst.access.order is not Order.WEAK:
                self.queue.flush()
        return results

    def store_rows(self, inst: Inst) -> None:
        values = inst.args[1 + inst.row_access.rows :]
        with context.ordered(self.c, inst.access):
            rows, vectors = self._rows(inst, values), list(map(self.registers.in_pieces, values))
            self.queue.flush()
            for piece in self.queue.pieces:
                rows.store(piece, [vector[piece] for vector in vectors])

    def _indexed(self, inst: Inst) -> Indexed:
        mask, base, index = inst.args[:3]
        indices = (self.read if inst.op is Op.ATOMIC_LANES else self.vector)(index)
        where = Indexed.of(self.c, inst.indexed_access, self.read(mask), self.read(base), indices)
        self._guard.indexed(inst, where)
        return where

    def _probes(self, where: Indexed) -> int:
        """How many lanes are tested for contiguity together, or 0."""
        if where.is_constant or not self.compilation.enabled(Optimisation.TEST_CONTIGUITY):
            return 0
        return min(max(self.compilation.layout.row_length, copying.SHORTEST_CHUNK), copying.CHUNK)

    def gather(self, inst: Inst) -> Results:
        c, where, element = self.c, self._indexed(inst), self._type(inst).scalar
        native = self.target.gathers and element.size >= 4
        with context.ordered(c, inst.access):
            if where.index.ty.lanes <= NARROW and inst.indexed_access.in_loop:
                return indexed.gather_in_line(c, where, element, len(inst.dests))
            if native and where.is_constant:
                return [
                    indexed.gather_natively(c, where, element, i) for i in range(len(inst.dests))
                ]
            return copying.gather(c, where, element, len(inst.dests), probe=self._probes(where))

    def scatter(self, inst: Inst) -> None:
        where, values = self._indexed(inst), [self.vector(value) for value in inst.args[3:]]
        with context.ordered(self.c, inst.access):
            copying.scatter(self.c, where, values, probe=self._probes(where))

    def atomic_lanes(self, inst: Inst) -> Term:
        operands = [self.vector(value) for value in inst.args[3:]]
        update = self._update(inst.atomic.update)
        with context.ordered(self.c, inst.access, atomic=True):
            return update_lanes(
                self.c, inst.atomic, self._indexed(inst), operands, update, inst.dest in self.used
            )

    def _update(self, update: AtomicOp | Function) -> Update:
        if update is AtomicOp.EXCHANGE:
            return lambda c, old, new: new
        if update is AtomicOp.COMPARE_EXCHANGE:
            return lambda c, old, expected, new: c.select(c.compare(old, "eq", expected), new, old)
        if isinstance(update, AtomicOp):
            return lambda c, old, operand: compute(c, Op[update.name], None, old.ty, old, operand)

        def run(c: Code, *args: Term) -> Term:
            inner = Operations(c, self.compilation, update)
            for param, arg in zip(update.params, args, strict=True):
                inner.registers.write(param, arg)
            for inst in update.entry.insts[:-1]:
                inner.emit(inst)
            return inner.read(update.entry.terminator.args[0])

        return run
