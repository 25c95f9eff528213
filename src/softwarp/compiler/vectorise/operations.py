"""The per-warp code for the instructions of one block, under one mask."""

from collections.abc import Callable
from functools import reduce

from softwarp.abi.kernels import Service
from softwarp.compiler.analysis.divergence import Divergence
from softwarp.compiler.analysis.shapes import Affine
from softwarp.compiler.options import Options
from softwarp.compiler.probes import ALWAYS
from softwarp.compiler.vectorise.addresses import lane_offsets
from softwarp.compiler.vectorise.arithmetic import compute
from softwarp.compiler.vectorise.comparisons import compare_by_table
from softwarp.compiler.vectorise.homes import Homes
from softwarp.compiler.vectorise.memory import MemoryAccess
from softwarp.compiler.vectorise.notices import Notifier
from softwarp.compiler.vectorise.values import Lanes
from softwarp.ir import I1, I32, Const, Effect, Inst, Op, Query, Reg, Type, Value
from softwarp.ir.evaluate import identity
from softwarp.ir.ops import MEMORY


class Operations:
    def __init__(
        self, homes: Homes, divergence: Divergence, options: Options, warp: Reg | None
    ) -> None:
        self.homes, self.forms, self.b = homes, homes.forms, homes.b
        self.divergence, self.options, self.layout = divergence, options, homes.forms.layout
        self._warp = warp  # a callee is told which warp runs it
        self.mask: Value = Const(self.layout.mask_type, 0)
        self.in_loop = False
        self._handlers: dict[Op, Callable[..., list[Lanes]]] = {
            **dict.fromkeys(MEMORY, self._access),
            Op.QUERY: self._fixed,
            Op.ARGUMENT: self._fixed,
            Op.LANE_CONSTANT: self._lane_constant,
            Op.FENCE: self._fence,
            Op.CHECK: self._check,
            Op.CHECK_BELOW: self._check_below,
            Op.ACTIVE_MASK: lambda inst: [Lanes.uniform(self.mask)],
            Op.BALLOT: lambda inst, opinion: [Lanes.uniform(self.forms.mask(opinion))],
            Op.UNBALLOT: lambda inst, mask: [Lanes.predicate(_uniform(mask))],
            Op.SHUFFLE: self._shuffle,
            Op.MATCH: self._match,
            Op.REDUCE: self._reduce,
            Op.CALL: self._call,
            Op.SERVICE: self._service,
            Op.NOTE: self._notify,
            Op.WATCH: self._notify,
            Op.TALLY: self._tally,
        }

    def translate(self, inst: Inst) -> None:
        self.b.site = inst.site
        args = [self.homes.read(arg) for arg in inst.args]
        if inst.op.effect is Effect.PURE:
            (shape,) = self.divergence.results[inst]
            result = None
            if inst.op is Op.ICMP and shape is None:
                result = compare_by_table(self.forms, self.divergence.shapes, inst.relation, *args)
            results = [
                result or compute(self.forms, inst.op, inst.attr, inst.dest.type, shape, args)
            ]
        else:
            results = self._handlers[inst.op](inst, *args)
        self.homes.current.update(zip(inst.dests, results, strict=True))

    def across_active_lanes(self, op: Op, x: Lanes) -> Value:
        """Combines the active lanes. `op` must be idempotent, since a uniform value is kept."""
        if x.is_uniform:
            return x.parts[0]
        return self.b.result(Op.REDUCE, x.type, (self.forms.vector(x), self.mask), op)

    def _access(self, inst: Inst, address: Lanes, *operands: Lanes) -> list[Lanes]:
        shapes = self.divergence.shapes
        mask = self.mask
        if inst.access.guarded:
            mask, operands = self.b.and_(self.forms.mask(operands[-1]), mask), operands[:-1]
        access = MemoryAccess(self.forms, shapes, self.options, mask, inst, self.in_loop)
        return access.build(address, operands)

    def _fixed(self, inst: Inst) -> list[Lanes]:
        if inst.attr is Query.WARP and self._warp:
            return [Lanes.uniform(self._warp)]
        return [Lanes.uniform(self.b.result(inst.op, inst.dest.type, attr=inst.attr))]

    def _lane_constant(self, inst: Inst) -> list[Lanes]:
        (shape,) = self.divergence.results[inst]
        if isinstance(shape, Affine):
            return [self.forms.known(shape, inst.dest.type)]
        return [Lanes.varying(self.b.result(inst.op, inst.dest.type, attr=inst.attr, vector=True))]

    def _fence(self, inst: Inst) -> list[Lanes]:
        self.b.emit(Op.FENCE, attr=inst.attr)
        return []

    def _check(self, inst: Inst, condition: Lanes) -> list[Lanes]:
        b, holds = self.b, condition.parts[0]
        if not condition.is_uniform:
            holds = b.compare(b.and_(self.forms.mask(condition), self.mask), "eq", self.mask)
        b.check(holds, inst.fault)
        return []

    def _check_below(self, inst: Inst, x: Lanes, limit: Lanes) -> list[Lanes]:
        """If a scalar test shows that all lanes are below, it does not matter which are active."""
        b, after = self.b, self.b.new_block()
        if limit.is_uniform and (found := lane_offsets(self.divergence.shapes, x)):
            per_row, offsets = found
            least, spread = min(offsets), max(offsets) - min(offsets)
            room = b.sub(b.max_u(limit.parts[0], spread), spread)
            tests = (
                b.compare(b.add(base, least), "ult", room) for base in self.forms.bases(x, per_row)
            )
            b.leave_if(reduce(b.and_, tests), after, likely=True)
        with self.forms.aside():
            holds = b.compare(self.forms.vector(x), "ult", self.forms.vector(limit))
            self._check(inst, Lanes.varying(holds) if holds.vector else Lanes.uniform(holds))
        b.jump(after)
        b.block = after
        return []

    def _extract(self, vector: Value, lane: Value) -> Value:
        if not vector.vector:
            return vector
        return self.b.result(Op.EXTRACT, vector.type, (vector, lane))

    def _shuffle(self, inst: Inst, x: Lanes, lane: Lanes) -> list[Lanes]:
        vector = self.forms.vector(x)
        if lane.is_uniform:
            return [Lanes.uniform(self._extract(vector, lane.parts[0]))]
        args, pattern = (vector, self.forms.vector(lane)), lane.constants
        sources = tuple(source % self.layout.lanes for source in pattern) if pattern else None
        return [Lanes.varying(self.b.result(Op.SHUFFLE, x.type, args, sources, vector=True))]

    def _match(self, inst: Inst, x: Lanes) -> list[Lanes]:
        b, vector = self.b, self.forms.vector(x)
        alike: Value = Const(inst.dest.type, 0)
        for lane in range(self.layout.lanes):
            same = b.compare(vector, "eq", self._extract(vector, Const(I32, lane)))
            alike = b.or_(b.select(same, Const(alike.type, 1 << lane), 0), alike)
        return [Lanes.varying(alike)]

    def _reduce(self, inst: Inst, x: Lanes, members: Lanes) -> list[Lanes]:
        b, vector, masks = self.b, self.forms.vector(x), self.forms.vector(members)
        if members.is_uniform:
            return [Lanes.uniform(b.result(Op.REDUCE, x.type, (vector, masks), inst.attr))]
        nothing = Const(x.type, identity(inst.reduction, x.type))
        total: Value = nothing
        for lane in range(self.layout.lanes):
            counts = b.compare(b.and_(masks, 1 << lane), "ne", 0)
            term = b.select(counts, self._extract(vector, Const(I32, lane)), nothing)
            total = b.apply(inst.reduction, total, term)
        return [Lanes.varying(total)]

    def _call(self, inst: Inst, stack: Lanes, *args: Lanes) -> list[Lanes]:
        warp = self._warp or self.b.query(Query.WARP)
        top = self.across_active_lanes(Op.MAX_U, stack)
        results = [passed_register(dest, self.layout.mask_type) for dest in inst.dests]
        operands = (self.mask, warp, top, *map(self.passed, args))
        self.b.emit(Op.CALL, [reg for reg, _ in results], operands, inst.attr)
        return [value for _, value in results]

    def passed(self, x: Lanes) -> Value:
        """The form in which a parameter or a result passes between functions."""
        if x.type is I1:
            return self.forms.mask(x)
        vector = self.forms.vector(x)
        return vector if vector.vector else self.b.result(Op.SPREAD, x.type, (vector,), vector=True)

    def _service(self, inst: Inst, *args: Lanes) -> list[Lanes]:
        once = inst.attr is Service.CLOCK
        operands = (Const(self.mask.type, 1) if once else self.mask, *map(self.forms.vector, args))
        results = [Reg(dest.type, vector=not once) for dest in inst.dests]
        self.b.emit(Op.SERVICE, results, operands, inst.attr)
        return list(map(Lanes.uniform if once else Lanes.varying, results))

    def _notify(self, inst: Inst, guard: Lanes, *values: Lanes) -> list[Lanes]:
        b, mask = self.b, self.mask
        if inst.args[0] != ALWAYS:
            mask = b.and_(self.forms.mask(guard), mask)
        warp = self._warp or b.query(Query.WARP)
        notifier = Notifier(self.forms, self.divergence.shapes, inst.notice, mask, warp)
        if inst.op is Op.WATCH:
            return notifier.watch(values, self.divergence.results[inst][0] is not None)
        notifier.note(values)
        return []

    def _tally(self, inst: Inst, amount: Lanes) -> list[Lanes]:
        self.b.emit(Op.TALLY, (), (_uniform(amount),), inst.attr)
        return []


def _uniform(x: Lanes) -> Value:
    assert x.is_uniform
    return x.parts[0]


def passed_register(reg: Reg, mask_type: Type) -> tuple[Reg, Lanes]:
    """What carries a per-thread parameter or result between per-warp functions."""
    if reg.type is I1:
        mask = Reg(mask_type, reg.name)
        return mask, Lanes.predicate(mask)
    vector = Reg(reg.type, reg.name, vector=True)
    return vector, Lanes.varying(vector)
