"""The algebra behind `simplify_instructions`."""

from softwarp.compiler.analysis.bounds import Bounds, smear
from softwarp.ir import I1, I64, Builder, Compare, Const, Inst, Op, Reg, Value
from softwarp.ir.evaluate import FOLDABLE, evaluate
from softwarp.ir.ops import COMMUTATIVE

_WHEN_NOT_NEGATIVE = {
    Op.ASHR: Op.LSHR, Op.DIV_S: Op.DIV_U, Op.REM_S: Op.REM_U, Op.MULHI_S: Op.MULHI_U,
    Op.MIN_S: Op.MIN_U, Op.MAX_S: Op.MAX_U, Op.SEXT: Op.ZEXT,
}  # fmt: skip
_ZERO_IS_NEUTRAL = (Op.ADD, Op.OR, Op.XOR, Op.SHL, Op.LSHR, Op.ASHR, Op.MAX_U)


class Identities:
    def __init__(self, b: Builder, bounds: Bounds, known: dict[int, int]) -> None:
        """`known` has the bytes of the arguments that are the same in every launch."""
        self.known = known
        self.b = b
        self.bounds, self.bound = bounds, bounds.of
        self.definitions: dict[Value, Inst] = {}

    def apply(self, inst: Inst) -> Value:
        """A simpler value, or else the instruction's own result, which is then remembered."""
        op, args, type_ = inst.op, inst.args, inst.dest.type
        known = [arg.bits for arg in args if isinstance(arg, Const)]
        if op in FOLDABLE and len(known) == len(args):
            return Const(type_, evaluate(op, inst.attr, args[0].type, type_, known))
        if args and isinstance(args[0], Const) and (op in COMMUTATIVE or op is Op.ICMP):
            attr = inst.relation.swapped if op is Op.ICMP else None
            return self.b.compute(op, type_, args[::-1], attr)
        simpler = self._simpler(inst)
        if simpler is not None:
            return simpler
        if self.bounds.learn(inst) == 0:
            return Const(type_, 0)
        self.definitions[inst.dest] = inst
        return inst.dest

    def as_sum(self, value: Value) -> tuple[Value, int]:
        parts = self._with_constant(value, Op.ADD)
        return (parts[0], value.type.signed(parts[1])) if parts else (value, 0)

    def _made_by(self, value: Value, *ops: Op) -> Inst | None:
        inst = self.definitions.get(value)
        return inst if inst and inst.op in ops else None

    def _with_constant(self, value: Value, op: Op) -> tuple[Value, int] | None:
        inst = self._made_by(value, op)
        if inst and isinstance(inst.args[1], Const):
            return inst.args[0], inst.args[1].bits
        return None

    def _simpler(self, inst: Inst) -> Value | None:
        op, args = inst.op, inst.args
        if op is Op.MOV:
            return args[0]
        if op in _WHEN_NOT_NEGATIVE and all(self.bound(a) < a.type.sign_bit for a in args):
            return self.b.compute(_WHEN_NOT_NEGATIVE[op], inst.dest.type, args)
        if op is Op.SELECT:
            return self._select(*args)
        if op is Op.ARGUMENT:
            places = range(inst.offset, inst.offset + inst.dest.type.size)
            found = bytes(self.known[at] for at in places if at in self.known)
            return (
                Const(inst.dest.type, int.from_bytes(found, "little"))
                if len(found) == len(places)
                else None
            )
        if op is Op.JOIN:
            return self._join(*args)
        if op in (Op.BALLOT, Op.UNBALLOT):
            return self._of_mask(args[0], inst.dest)
        if op in (Op.ZEXT, Op.SEXT, Op.TRUNC, Op.BITCAST):
            return self._conversion(op, args[0], inst.dest)
        if op is Op.FLUSH:
            return args[0] if self._never_subnormal(args[0]) else None
        if len(args) == 2 and isinstance(args[1], Const) and not args[1].type.is_float:
            if op is Op.ICMP:
                return self._comparison(args[0], inst.relation, args[1])
            return self._by_constant(op, args[0], args[1].bits)
        return None

    def _select(self, condition: Value, then: Value, otherwise: Value) -> Value | None:
        if isinstance(condition, Const) or then == otherwise:
            return otherwise if condition == Const(I1, 0) else then
        if negated := self._with_constant(condition, Op.XOR):
            return self.b.select(negated[0], otherwise, then)
        return None

    def _join(self, low: Value, high: Value) -> Value | None:
        first, second = self._made_by(low, Op.ARGUMENT), self._made_by(high, Op.ARGUMENT)
        if first and second and second.offset == first.offset + low.type.size:
            return self.b.compute(Op.ARGUMENT, I64, (), first.offset)
        return self.b.resize(low, I64) if high == Const(high.type, 0) else None

    def _of_mask(self, value: Value, dest: Reg) -> Value | None:
        """Simplifies a BALLOT or an UNBALLOT. This holds only in lockstep, where all lanes run."""
        if isinstance(value, Const) and value.signed in (0, -1):
            return Const.of(dest.type, value.signed)
        inverse = self._made_by(value, Op.BALLOT, Op.UNBALLOT)
        return inverse.args[0] if inverse else None

    def _conversion(self, op: Op, value: Value, dest: Reg) -> Value | None:
        b, type_ = self.b, dest.type
        if op is Op.BITCAST:
            inner = self._made_by(value, Op.BITCAST)
            return b.bitcast(inner.args[0], type_) if inner else None
        inner = self._made_by(value, Op.ZEXT, Op.SEXT)
        if inner and (inner.op is op or op is Op.TRUNC):
            return b.resize(inner.args[0], type_, signed=inner.op is Op.SEXT)
        if op is not Op.TRUNC:
            return None
        if halves := self._made_by(value, Op.JOIN):
            return b.resize(halves.args[0], type_)
        base, offset = self.as_sum(value)
        if offset:
            return b.add(b.resize(base, type_), offset)
        pair = self._joined(value)
        return b.resize(pair[0], type_) if pair and pair[2] >= type_.bits else None

    def _joined(self, value: Value) -> tuple[Value, Value, int] | None:
        """Matches `low | high << n`, where the two do not overlap and nothing is shifted out."""
        inst = self._made_by(value, Op.OR)
        shifted = inst and self._with_constant(inst.args[1], Op.SHL)
        if not (inst and shifted):
            return None
        low, (high, amount) = inst.args[0], shifted
        fits = amount < value.type.bits and self.bound(high) << amount <= value.type.ones
        return (low, high, amount) if fits and self.bound(low) >> amount == 0 else None

    def _never_subnormal(self, value: Value) -> bool:
        while inner := self._made_by(value, Op.FNEG, Op.FABS):
            value = inner.args[0]
        if isinstance(value, Const):
            return value.real == 0 or abs(value.real) >= 2.0**-126
        return bool(self._made_by(value, Op.FLUSH, Op.S_TO_FLOAT, Op.U_TO_FLOAT, Op.HALF_TO_FLOAT))

    def _comparison(self, value: Value, relation: Compare, other: Const) -> Value | None:
        type_, bound = value.type, self.bound(value)
        extended = self._made_by(value, Op.ZEXT)
        if extended and extended.args[0].type is I1 and (relation, other.bits) == ("ne", 0):
            return extended.args[0]
        if relation in ("eq", "ne"):
            return Const(I1, int(relation == "ne")) if other.bits > bound else None
        if relation[0] == "s" and bound >= type_.sign_bit:
            return None
        outcomes = {evaluate(Op.ICMP, relation, type_, I1, (end, other.bits)) for end in (0, bound)}
        return Const(I1, outcomes.pop()) if len(outcomes) == 1 else None

    def _by_constant(self, op: Op, value: Value, constant: int) -> Value | None:
        b, type_, bound = self.b, value.type, self.bound(value)
        if op is Op.SUB:
            return b.add(value, -constant)
        if (
            (constant == 0 and op in _ZERO_IS_NEUTRAL)
            or (constant == 1 and op in (Op.MUL, Op.DIV_U))
            or (op is Op.AND and smear(bound) & ~constant == 0)
            or (op is Op.MIN_U and bound <= constant)
            or (op is Op.REM_U and bound < constant)
        ):
            return value
        if op is Op.OR and constant == type_.ones:
            return Const(type_, constant)
        if constant.bit_count() == 1 and op is Op.DIV_U:
            return b.lshr(value, constant.bit_length() - 1)
        if constant.bit_count() == 1 and op is Op.REM_U:
            return b.and_(value, constant - 1)
        if op in (Op.ADD, Op.AND, Op.OR, Op.XOR) and (inner := self._with_constant(value, op)):
            return b.apply(op, inner[0], evaluate(op, None, type_, type_, (inner[1], constant)))
        if (op, constant) == (Op.LSHR, 32) and (halves := self._made_by(value, Op.JOIN)):
            return b.resize(halves.args[1], type_)
        if op is Op.LSHR and (pair := self._joined(value)) and pair[2] == constant:
            return pair[1]
        return None
