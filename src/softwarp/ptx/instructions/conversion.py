"""`cvt` in all its forms."""

from softwarp.ir import F64, I8, I16, I32, I64, Op, Rounding, Value
from softwarp.ir.library import bits, formats, reals
from softwarp.ptx.instructions.floating import ROUNDINGS, canonical, pack, rectify, unpack
from softwarp.ptx.instructions.operands import Operands
from softwarp.ptx.instructions.registry import handles
from softwarp.ptx.types import B32, FLOAT, FLOATS, INTEGERS, S32, TYPES, PtxType

_SCALARS = INTEGERS + FLOATS + "u8 s8 f16 bf16 "
_FP8 = "e4m3x2 e5m2x2 e3m2x2 e2m3x2 e2m1x2 "  # and what is narrower
_TO_INTEGRAL = "rni rzi rmi rpi"
_TO_FLOAT = "rn rz rm rp"


@handles("cvt")
def convert(ins: Operands) -> None:
    if "ue8m0x2" in ins.modifiers:
        _convert_scales(ins)
        return
    target = ins.type(_SCALARS + _FP8 + "f16x2 bf16x2 tf32")
    if target.elements == 2:
        ins.write(ins.take(2, 3)[0], _to_pair(ins, target), target, wider=target.size == 1)
        return
    source = ins.type("f32" if target.name == "tf32" else _SCALARS)
    dest, operand = ins.take(2)
    value = ins.read(operand, source, wider=True)
    flush = FLOAT in (source, target) and ins.flag("ftz")
    if source.is_float:
        (value,) = unpack(ins.b, value, source, flush and source is FLOAT)
        value = (_between_floats if target.is_float else _to_integer)(ins, value, source, target)
        if target is FLOAT and source.format is not formats.BFLOAT:  # which is only shifted
            value = canonical(ins.b, value)
    else:
        value = (_from_integer if target.is_float else _between_integers)(
            ins, value, source, target
        )
    ins.write(dest, ins.b.flush(value) if flush and target is FLOAT else value, target, wider=True)


def _between_integers(ins: Operands, value: Value, source: PtxType, target: PtxType) -> Value:
    width = target.storage.bits
    loses_top = width - target.signed < source.storage.bits - source.signed
    if (loses_top or source.signed > target.signed) and ins.flag("sat"):
        value = bits.clamp(ins.b, value, width, signed=source.signed, to_signed=target.signed)
    return ins.b.resize(value, target.storage, signed=source.signed)


def _to_integer(ins: Operands, value: Value, source: PtxType, target: PtxType) -> Value:
    b, rounding = ins.b, ROUNDINGS[ins.choice(_TO_INTEGRAL)[:2]]
    ins.flag("sat")  # it always saturates
    whole = value if rounding is Rounding.ZERO else b.apply(Op.FROUND, value, rounding=rounding)
    storage = target.storage
    result = b.resize(reals.to_integer(b, whole, storage.bits, signed=target.signed), storage)
    if source.storage is F64 or storage is I64:
        result = b.select(b.is_nan(value), storage.sign_bit, result)
    return result


def _from_integer(ins: Operands, value: Value, source: PtxType, target: PtxType) -> Value:
    b, rounding = ins.b, ROUNDINGS[ins.choice(_TO_FLOAT)]
    if value.type.bits < 32:
        value = b.resize(value, I32, signed=source.signed)
    if target.format or (rounding and target is FLOAT):
        value = formats.integer_rounded_to_odd(b, value, signed=source.signed)
    else:
        op = Op.S_TO_FLOAT if source.signed else Op.U_TO_FLOAT
        value = b.convert(op, value, target.storage, rounding if value.type is I64 else None)
    return _round_to(ins, value, target, rounding)


def _between_floats(ins: Operands, value: Value, source: PtxType, target: PtxType) -> Value:
    b = ins.b
    if target.name == "tf32":
        mode = ins.choice("rn rz rna")
        return b.shl(_narrow(ins, [value], target, mode)[0], 13)
    if source is target and (mode := ins.option(_TO_INTEGRAL)):
        value = b.apply(Op.FROUND, value, rounding=ROUNDINGS[mode[:2]])
    if target.size < source.size:
        mode = ins.choice(_TO_FLOAT)
    else:
        mode = ins.option(_TO_FLOAT) if "bf16" in (source.name, target.name) else ""
    if (
        source is FLOAT
        and target.format
        and mode in ("rn", "rz")
        and {"relu", "satfinite"} & {*ins.modifiers}
    ):
        return b.resize(_narrow(ins, [value], target, mode)[0], I16)
    return _round_to(ins, value, target, ROUNDINGS[mode])


def _round_to(ins: Operands, value: Value, target: PtxType, rounding: Rounding | None) -> Value:
    b = ins.b
    if target.format is not formats.BFLOAT and ins.flag("sat"):
        value = b.apply(Op.SATURATE, value)
    if target.format:
        return b.resize(formats.narrow(b, value, target.format, rounding), I16)
    if value.type is target.storage:
        return value
    return b.convert(Op.FCONVERT, value, target.storage, rounding if target is FLOAT else None)


def _narrow(ins: Operands, values: list[Value], target: PtxType, mode: str) -> list[Value]:
    assert target.format
    b, rounding, finite = ins.b, ROUNDINGS.get(mode), ins.flag("satfinite")
    if target.name in _FP8.split() and not finite:
        raise ins.error("a conversion to floats of 8 bits or less needs `.satfinite`")
    if mode != "rna" and ins.flag("relu"):
        values = [rectify(b, value) for value in values]
    return [
        formats.narrow(b, value, target.format, rounding, finite=finite, ties_away=mode == "rna")
        for value in values
    ]


def _to_pair(ins: Operands, target: PtxType) -> Value:
    b, to_bytes = ins.b, target.size <= 2
    source = ins.type("f32 f16x2 bf16x2" if to_bytes else "f32 " + _FP8 * (target.name == "f16x2"))
    if source is FLOAT:
        values = ins.sources(FLOAT, FLOAT)[::-1]
    else:
        assert source.format
        pair, width = (
            b.resize(ins.read(ins.take(2)[1], source, wider=source.size == 1), I32),
            4 * source.size,
        )
        parts = [bits.field(b, pair, at, width, signed=False) for at in (0, width)]
        values = [formats.widen(b, part, source.format) for part in parts]
    mode = ins.choice("rn rz" if source is FLOAT and not to_bytes else "rn")
    low, high = _narrow(ins, values, target, mode)
    return b.resize(b.or_(low, b.shl(high, 4 * target.size)), target.storage)


def _convert_scales(ins: Operands) -> None:
    b, pair, of_halves = ins.b, TYPES["b16"], TYPES["bf16x2"]
    if ins.choice("ue8m0x2 bf16x2") == "bf16x2":
        ins.choice("ue8m0x2")
        ins.choice("rn")
        scales = [formats.widen_scale(b, byte) for byte in bits.split(b, ins.sources(pair)[0], I8)]
        ins.result(pack(b, scales, of_halves, flush=False), of_halves)
        return
    source, upward = ins.type("f32 bf16x2"), ins.choice("rz rp") == "rp"
    given = ins.sources(*[source] * (2 // source.elements))[::-1]
    values, finite = (
        [x for each in given for x in unpack(b, each, source, False)],
        ins.flag("satfinite"),
    )
    scales = [
        b.resize(formats.narrow_scale(b, x, upward=upward, finite=finite), I8) for x in values
    ]
    ins.result(bits.join(b, scales), pair)


@handles("cvt.pack")
def convert_and_pack(ins: Operands) -> None:
    b = ins.b
    ins.choice("sat")
    target = ins.choice("u2 s2 u4 s4 u8 s8 u16 s16")
    width, signed = int(target[1:]), target[0] == "s"
    rest_type = [ins.type("b32")] if width < 16 else []
    high, low, *rest = ins.sources(ins.type("s32"), S32, *rest_type)
    packed = rest[0] if rest else b.and_(high, 0)
    for value in (high, low):
        clamped = bits.clamp(b, value, width, signed=True, to_signed=signed)
        packed = b.or_(b.shl(packed, width), b.and_(clamped, (1 << width) - 1))
    ins.result(packed, B32)
