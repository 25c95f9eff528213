"""The per-warp code that calls the tools, or finds that it need not."""

from collections.abc import Sequence

from softwarp.abi.tools import Slot
from softwarp.compiler.analysis.shapes import Shapes
from softwarp.compiler.vectorise.addresses import lane_offsets, never_wraps
from softwarp.compiler.vectorise.values import Forms, Lanes
from softwarp.ir import I64, Const, Notice, Op, Reg, Span, Value


class Notifier:
    def __init__(self, forms: Forms, shapes: Shapes, notice: Notice, mask: Value, warp: Value):
        self.forms, self.b, self.shapes = forms, forms.b, shapes
        self.notice, self.mask, self.warp = notice, mask, warp

    def note(self, values: Sequence[Lanes]) -> None:
        self._call_if(self.b.compare(self.mask, "ne", 0), (), values)

    def watch(self, values: Sequence[Lanes], is_uniform: bool) -> list[Lanes]:
        b, answers = self.b, [self.b.copy(Const(self.mask.type, 0)) for _ in range(2)]
        needed = b.compare(self.mask, "ne", 0)
        if self.notice.span:
            needed = b.and_(b.not_(self._is_within(values[0], self.notice.span)), needed)
        self._call_if(needed, answers, values)
        refused, unset = map(Lanes.predicate, answers)
        return [Lanes.uniform(b.compare(answers[0], "ne", 0)) if is_uniform else refused, unset]

    def _call_if(self, needed: Value, answers: Sequence[Reg], values: Sequence[Lanes]) -> None:
        b = self.b
        with b.when(needed, likely=False if self.notice.span else None), self.forms.aside():
            vectors = [self.forms.vector(value) for value in values]
            vectors[:1] = [b.resize(first, I64, signed=True) for first in vectors[:1]]
            b.emit(Op.CALL_TOOL, answers, (self.mask, self.warp, *vectors), self.notice)

    def _is_within(self, address: Lanes, span: Span) -> Value:
        """Whether every lane is aligned, and in the range where this access was last."""
        size, align = span.size, span.align
        b, first = self.b, self.notice.probe * len(Slot)
        low, high = (
            b.result(Op.TOOL_WORD, I64, attr=first + end) for end in (Slot.LOW, Slot.QUIET_HIGH)
        )

        def fits(start: Value, below: int, above: int) -> Value:
            start = b.add(b.resize(start, I64, signed=True), below)
            inside = b.and_(
                b.compare(start, "sge", low),
                b.compare(start, "sle", b.sub(high, above - below + size)),
            )
            return b.and_(b.compare(b.and_(start, align - 1), "eq", 0), inside)

        found = lane_offsets(self.shapes, address)
        if found is None or any(offset % align for offset in found[1]):
            each = Lanes.varying(fits(self.forms.vector(address), 0, 0))
            return b.compare(b.and_(self.forms.mask(each), self.mask), "eq", self.mask)
        per_row, offsets = found
        holds = never_wraps(self.forms, self.shapes, address, per_row)
        for base in self.forms.bases(address, per_row):
            holds = b.and_(fits(base, min(offsets), max(offsets)), holds)
        return holds
