"""Vector conversions."""

from softwarp.gcn3.instructions.registry import computes, handles
from softwarp.gcn3.instructions.vector import Vector
from softwarp.ir import F32, F64, I32, Builder, Const, Op, Rounding, Value
from softwarp.ir.library import bits, formats, reals


def _pair(b: Builder, low: Value, high: Value) -> Value:
    return b.or_(b.and_(low, 0xFFFF), b.shl(high, 16))


@handles("v_cvt_([iu])(..)_f..")
def to_integer(op: Vector, sign: str, width: str) -> None:
    op.write(reals.to_integer(op.b, op.read("src0"), int(width), signed=sign == "i"))


@handles("v_cvt_(rpi|flr)_i32_f32")
def to_integer_below(op: Vector, name: str) -> None:
    b, x = op.b, op.read("src0")
    floor = b.apply(Op.FROUND, x, rounding=Rounding.DOWN)
    if name == "rpi":
        floor = b.select(b.compare(b.fsub(x, floor), "oge", 0.5), b.fadd(floor, 1.0), floor)
    op.write(reals.to_integer(b, floor, 32, signed=True))


@handles(r"v_cvt_f(..)_([iuf])(\d\d)")
def to_float(op: Vector, width: str, kind: str, source_width: str) -> None:
    b, x, type_ = op.b, op.read("src0"), F64 if width == "64" else F32
    how = {"i": Op.S_TO_FLOAT, "u": Op.U_TO_FLOAT, "f": Op.FCONVERT}[kind]
    if x.type is not type_:
        is_exact = type_ is F64 or source_width == "16"
        x = (
            b.convert(how, x, type_)
            if is_exact
            else op.in_mode(lambda r: b.convert(how, x, type_, r))
        )
    op.write(x)


@handles("v_cvt_f32_ubyte(.)")
def byte_to_float(op: Vector, byte: str) -> None:
    number = bits.field(op.b, op.read("src0"), 8 * int(byte), 8, signed=False)
    op.write(op.b.convert(Op.S_TO_FLOAT, number, F32))


@handles("v_cvt_pk(accum|)_u8_f32")
def pack_byte(op: Vector, accumulates: str) -> None:
    b, (x, byte, rest) = op.b, (*op.sources(), op.read("vdst")) if accumulates else op.sources()
    value = reals.to_integer(b, b.apply(Op.FROUND, x), 8, signed=False)
    op.write(bits.insert(b, rest, value, b.shl(b.and_(byte, 3), 3), Const(I32, 8)))


@handles("v_cvt_pknorm_(.)16_f32")
def pack_normalised(op: Vector, sign: str) -> None:
    b, largest = op.b, 0x7FFF if sign == "i" else 0xFFFF
    scaled = (
        b.apply(Op.FROUND, b.fmul(b.convert(Op.FCONVERT, x, F64), largest)) for x in op.sources()
    )
    op.write(
        _pair(
            b, *(b.max_s(reals.to_integer(b, x, 16, signed=sign == "i"), -largest) for x in scaled)
        )
    )


@handles("v_cvt_pk_(.)16_.32")
def pack_integers(op: Vector, sign: str) -> None:
    b, signed = op.b, sign == "i"
    op.write(
        _pair(b, *(bits.clamp(b, x, 16, signed=signed, to_signed=signed) for x in op.sources()))
    )


def _pack_halves(op: Vector, *sources: Value) -> Value:
    halves = (formats.narrow(op.b, x, formats.HALF, Rounding.ZERO) for x in sources)
    return _pair(op.b, *(op.flushed(half, "f16", is_result=True) for half in halves))


def _sixteenths(op: Vector, x: Value) -> Value:
    return op.b.fmul(
        op.b.convert(Op.S_TO_FLOAT, bits.field(op.b, x, 0, 4, signed=True), F32), 1 / 16
    )


computes({"v_cvt_pkrtz_f16_f32": _pack_halves, "v_cvt_off_f32_i4": _sixteenths})
