"""The operands of vector arithmetic: their types, their modifiers, SDWA, DPP and indexing."""

from collections.abc import Callable
from typing import Any, NamedTuple

from softwarp.gcn3.instruction import Instruction
from softwarp.gcn3.instructions.context import Context, Operation
from softwarp.gcn3.instructions.patterns import dpp_enabled, dpp_sources
from softwarp.gcn3.mode import DX10_CLAMP, IEEE, INDEXING
from softwarp.gcn3.operands import EXEC, M0, Operand, width_of
from softwarp.gcn3.twins import Within
from softwarp.gcn3.wave import UNKNOWN, Term
from softwarp.ir import F32, F64, I1, I16, I32, Const, Op, Rounding, Value
from softwarp.ir.library import bits, formats, lanes

FORMATS = {"f16": formats.HALF, "f32": formats.NATIVE[F32], "f64": formats.NATIVE[F64]}
# SDWA's positions and widths.
_PARTS = [(0, 8), (8, 8), (16, 8), (24, 8), (0, 16), (16, 16), (0, 32)]
_PAD, _PRESERVE = 0, 2
_INDEXED_FIELDS = ("src0", "src1", "src2", "vdst")  # in the order of their bits in M0


class Source(NamedTuple):
    value: Any  # a register of the IR, or a constant's bits
    negate: bool = False
    absolute: bool = False


class Vector(Operation):
    """Halves are read as f32, and narrow integers are extended to i32."""

    def __init__(self, context: Context, ins: Instruction) -> None:
        super().__init__(context, ins)
        self.clamps = bool(self.fields.get("clamp"))
        self.type = ins.operands[0].type if ins.operands else ""  # of the result
        self.enabled: Value = Const(I1, 1)  # the lanes that DPP lets write
        self.flushes = False  # whatever the mode says
        self.used: list[Source] = []
        self._bits: dict[str, Value] = {}

    def _index(self, field: str) -> Value | None:
        if self.ins.offset not in self.context.flow.indexed or field not in _INDEXED_FIELDS:
            return None
        b, m0 = self.b, self.wave.word(M0)
        applies = b.compare(b.and_(m0, 1 << 12 + _INDEXED_FIELDS.index(field)), "ne", 0)
        return b.select(b.and_(applies, self.mode.has(INDEXING)), b.and_(m0, 0xFF), 0)

    def plain(self, operand: Operand) -> Value:
        index = self._index(operand.field) if operand.is_vector else None
        if self.ins.extension == "DPP" and operand.field == "src0":
            return self._from_neighbour(self.register("src0"))
        if index is None:
            return super().plain(operand)
        first = self.register(operand.field)
        words = [self.wave.read_relative(first + i, index) for i in range(operand.words)]
        return self.wave.join(*words) if len(words) == 2 else words[0]

    def _from_neighbour(self, register: int) -> Value:
        b, wave, fields = self.b, self.wave, self.fields
        sources = dpp_sources(fields["dpp_ctrl"])
        if sources is None:
            raise self.refusal("its DPP control is undefined")
        lane = lanes.per_lane(b, (source or 0 for source in sources))
        exists = lanes.among(b, (source is not None for source in sources))
        is_valid = b.and_(exists, lanes.is_in(b, wave.exec, lane))
        self.enabled = lanes.among(b, dpp_enabled(fields["row_mask"], fields["bank_mask"]))
        if not fields["bound_ctrl"]:
            self.enabled = b.and_(self.enabled, is_valid)
        return b.select(is_valid, lanes.from_lane(b, wave.word(register), lane), 0)

    def bits(self, field: str) -> Value:
        """With its modifiers applied."""
        if field not in self._bits:
            b, operand = self.b, self.operands[field]
            value = self.plain(operand)
            origin = value.bits if isinstance(value, Const) else value
            self.used.append(Source(origin, operand.negate, operand.absolute))
            if f"{field}_sel" in self.fields:
                value = bits.field(
                    b, value, *_PARTS[self.fields[f"{field}_sel"]], signed=operand.sign_extend
                )
            if operand.absolute:
                value = b.and_(value, (1 << width_of(operand.type) - 1) - 1)
            if operand.negate:
                value = b.xor(value, 1 << width_of(operand.type) - 1)
            self._bits[field] = value
        return self._bits[field]

    def exact(self, field: str) -> Value:
        """A float, whatever the mode says of subnormals."""
        return self.real(self.bits(field), self.operands[field].type)

    def real(self, value: Value, type_: str) -> Value:
        if type_ == "f16":
            return formats.widen(self.b, value, formats.HALF)
        return self.b.bitcast(value, F32 if type_ == "f32" else F64)

    def flushed(self, value: Value, type_: str, *, is_result: bool) -> Value:
        """Of bits."""
        b, keeps = self.b, self.mode.keeps_subnormals(type_, in_results=is_result)

        def flush() -> Value:
            is_half = type_ == "f16"
            return (
                formats.flush(b, value, formats.HALF)
                if is_half
                else b.bits(b.flush(self.real(value, type_)))
            )

        return flush() if self.flushes else self.mode.either(keeps, value, flush)

    def read(self, field: str) -> Value:
        type_, value = self.operands[field].type, self.bits(field)
        if type_ in FORMATS:
            return self.real(self.flushed(value, type_, is_result=False), type_)
        if type_ == "mask":
            return self.wave.lane_bit(value)
        width = width_of(type_)
        return bits.field(self.b, value, 0, width, signed=type_[0] in "in") if width < 32 else value

    def rounded(self, op: Op, *operands: Value) -> Value:
        return self.in_mode(lambda rounding: self.b.apply(op, *operands, rounding=rounding))

    def in_mode(self, build: Callable[[Rounding | None], Value]) -> Value:
        return self.mode.rounded(self.type, build)

    def encoded(self, value: Value) -> Value:
        """The bits of a result, which may still have more precision than its type."""
        b = self.b
        if self.type != "f16":
            return b.bits(value)

        def narrow(rounding: Rounding | None) -> Value:
            if rounding is None and value.type is F32:
                return b.resize(b.convert(Op.FLOAT_TO_HALF, value, I16), I32)
            return formats.narrow(b, value, formats.HALF, rounding)

        return self.in_mode(narrow)

    def write(self, value: Value, within: Within = UNKNOWN, *, exact: bool = False) -> None:
        """An exact float is not flushed."""
        if not value.type.is_float:
            self.write_bits(self.b.and_(value, 0xFFFF) if self.type[1:] == "16" else value)
            return
        encoded = self.encoded(self._modified(value))
        result = encoded if exact else self.flushed(encoded, self.type, is_result=True)
        self.wave.quiet.add(result)
        self.write_bits(result)

    def _modified(self, value: Value) -> Value:
        b, mode = self.b, self.mode
        if scale := self.fields.get("omod"):
            ignored = b.or_(mode.has(IEEE), mode.keeps_subnormals(self.type, in_results=True))
            value = b.select(ignored, value, b.fadd(b.fmul(value, (2.0, 4.0, 0.5)[scale - 1]), 0.0))
        if self.clamps:
            keeps_nan = b.and_(b.not_(mode.has(DX10_CLAMP)), b.is_nan(value))
            value = b.select(keeps_nan, value, b.apply(Op.SATURATE, value))
        return value

    def write_bits(self, value: Value) -> None:
        b, destination = self.b, self.operands["vdst"]
        if self.ins.extension == "SDWA":
            value = self._placed(value)
        if self.ins.extension == "DPP":
            value = b.select(self.enabled, value, self.plain(destination))
        if (index := self._index("vdst")) is None:
            self.wave.write(self.register("vdst"), value)
        else:
            self.wave.write_relative(self.register("vdst"), index, value)
        if not (self.ins.extension or self.ins.modifiers):
            self.wave.terms.setdefault(value, self.term())

    def term(self) -> Term:
        return Term(self.name, tuple(self.used))

    def _placed(self, value: Value) -> Value:
        b, unused = self.b, self.fields["dst_unused"]
        position, width = _PARTS[self.fields["dst_sel"]]
        if unused == _PRESERVE:
            return bits.replace_field(b, self.plain(self.operands["vdst"]), value, position, width)
        return b.shl(bits.field(b, value, 0, width, signed=unused != _PAD), position)

    def write_mask(self, opinion: Value) -> Value:
        mask = self.wave.mask_of(
            self.b.and_(opinion, self.enabled) if self.ins.extension == "DPP" else opinion
        )
        self.wave.write(self.register("sdst"), mask, Within((EXEC,)))
        return mask
