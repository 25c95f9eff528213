"""Integer arithmetic, bit strings and multimedia."""

from collections.abc import Callable

from softwarp.hsail.instructions.operation import Operation
from softwarp.hsail.instructions.registry import computes, handles
from softwarp.ir import I32, I64, Const, Op, Value
from softwarp.ir.library import bits, media


def signed_op(op: Operation, name: str) -> Op:
    return Op[f"{name.upper()}_{'S' if op.signed else 'U'}"]


def _in_words(compute: Callable[..., Value]) -> Callable[..., Value]:
    """Narrow elements are computed as words."""

    def widened(op: Operation, *sources: Value) -> Value:
        b, type_ = op.b, sources[0].type
        wide = (b.resize(x, I32, signed=op.signed) if x.type.bits < 32 else x for x in sources)
        return b.resize(compute(op, *wide), type_)

    return widened


def _arithmetic(op: Operation, x: Value, y: Value) -> Value:
    b, how, signed = op.b, Op[op.name.upper()], op.signed
    if not op.given.pack.name.endswith("SAT"):
        return b.apply(how, x, y)
    if x.type is not I64:
        exact = b.apply(how, b.resize(x, I64, signed=signed), b.resize(y, I64, signed=signed))
        width, may_be_negative = op.type.element.bits, signed or how is Op.SUB
        return bits.clamp(b, exact, width, signed=may_be_negative, to_signed=signed)
    result = b.apply(how, x, y)
    if how is Op.MUL:
        high = b.apply(signed_op(op, "mulhi"), x, y)
        overflows = b.compare(high, "ne", b.ashr(result, 63) if signed else 0)
    elif signed:
        alike = b.xor(x, y if how is Op.SUB else b.not_(y))
        overflows = b.compare(b.and_(alike, b.xor(x, result)), "slt", 0)
    else:
        overflows = b.compare(result, "ult" if how is Op.ADD else "ugt", x)
    if not signed:
        return b.select(overflows, 0 if how is Op.SUB else -1, result)
    sign = b.ashr(b.xor(x, y) if how is Op.MUL else x, 63)
    return b.select(overflows, b.xor(sign, I64.sign_bit - 1), result)


def _high_product(op: Operation, x: Value, y: Value) -> Value:
    width = op.type.element.bits
    return (
        op.b.lshr(op.b.mul(x, y), width) if width < 32 else op.b.apply(signed_op(op, "mulhi"), x, y)
    )


def _product_of_24_bits(op: Operation, x: Value, y: Value, *addend: Value) -> Value:
    b = op.b
    x, y = (bits.field(b, value, 0, 24, signed=op.signed) for value in (x, y))
    product = b.apply(signed_op(op, "mulhi") if op.name.endswith("hi") else Op.MUL, x, y)
    return b.add(product, *addend) if addend else product


def _shift(op: Operation, x: Value, amount: Value) -> Value:
    b, width = op.b, op.type.element.bits
    amount = b.resize(b.and_(amount, width - 1) if width < 32 else amount, x.type)
    return b.shl(x, amount) if op.name == "shl" else b.shr(x, amount, signed=op.signed)


def _within(op: Operation, *amounts: Value) -> list[Value]:
    return [op.b.and_(amount, op.type.bits - 1) for amount in amounts]


def bit_mask(op: Operation, position: Value, width: Value) -> Value:
    zero = Const(I64 if op.type.bits == 64 else I32, 0)
    return bits.insert(op.b, zero, op.b.not_(zero), *_within(op, position, width))


def _first_bit(op: Operation, x: Value) -> Value:
    is_signed = op.given.source_type.family == "s"
    return (bits.leading_signs if is_signed else bits.leading_zeros)(op.b, x)


@handles("lerp")
def average(op: Operation) -> None:
    op.write(media.average_bytes(op.b, op.word(1), op.word(2), op.word(3)))


@handles("sad sadhi")
def sum_of_differences(op: Operation) -> None:
    b, width = op.b, op.given.source_type.element.bits
    total = media.differences(b, op.word(1), op.word(2), width, masked=False)
    op.write(b.add(b.shl(total, 16 * (op.name == "sadhi")), op.word(3)))


computes(
    {
        "add sub mul": _in_words(_arithmetic),
        "min max div rem": _in_words(lambda op, x, y: op.b.apply(signed_op(op, op.name), x, y)),
        "mulhi": _in_words(_high_product),
        "abs": _in_words(lambda op, x: bits.absolute(op.b, x)),
        "neg": _in_words(lambda op, x: op.b.neg(x)),
        "shl shr": _in_words(_shift),
        "mad": lambda op, x, y, z: op.b.add(op.b.mul(x, y), z),
        "mul24 mul24hi mad24 mad24hi": _product_of_24_bits,
        "carry": lambda op, x, y: op.b.resize(op.b.compare(op.b.add(x, y), "ult", x), x.type),
        "borrow": lambda op, x, y: op.b.resize(op.b.compare(x, "ult", y), x.type),
        "and or xor": lambda op, x, y: op.b.apply(Op[op.name.upper()], x, y),
        "not": lambda op, x: op.b.not_(x),
        "popcount": lambda op, x: op.b.resize(op.b.apply(Op.POPCOUNT, x), I32),
        "bitextract": lambda op, x, *field: bits.extract(
            op.b, x, *_within(op, *field), signed=op.signed
        ),
        "bitinsert": lambda op, x, y, *field: bits.insert(op.b, x, y, *_within(op, *field)),
        "bitmask": bit_mask,
        "bitrev": lambda op, x: op.b.apply(Op.BIT_REVERSE, x),
        "bitselect": lambda op, *sources: bits.blend(op.b, *sources),
        "firstbit": _first_bit,
        "lastbit": lambda op, x: bits.trailing_zeros(op.b, x),
        "bitalign bytealign": lambda op, *sources: bits.align(
            op.b, *sources, in_bytes=op.name == "bytealign"
        ),
    }
)
