"""The arithmetic of the extension `amd:gcn`, as the GCN instructions of the same names do it."""

from softwarp.hsail.data import REGION_SIZE
from softwarp.hsail.instructions.integer import bit_mask
from softwarp.hsail.instructions.operation import Operation
from softwarp.hsail.instructions.registry import REFUSALS, computes, handles, opcodes
from softwarp.hsail.instructions.rounding import entered, flushed, narrowed, widened
from softwarp.ir import I16, Value
from softwarp.ir.library import bits, extremes, media, reals

REFUSALS.update(
    dict.fromkeys(
        opcodes("amd_gcn_append amd_gcn_consume amd_gcn_b4xchg amd_gcn_b32xchg"),
        "no public source defines what it does",
    )
)
_WIDTHS = {"msad": 8, "sadw": 16, "sadd": 32}


def _wide_product(op: Operation, x: Value, y: Value, addend: Value) -> Value:
    return op.b.add(bits.wide_product(op.b, x, y, signed=op.name == "mads"), addend)


def _extreme(op: Operation, *raw: Value) -> Value:
    values = [widened(op.b, x) for x in raw]
    result = extremes.extreme(op.b, op.name[:3], values, signed=op.signed)
    return narrowed(op.b, result, raw[0].type) if op.type.family == "f" else result


def _of_float(op: Operation, raw: Value, *rest: Value) -> Value:
    b, x = op.b, entered(op, raw)
    if op.name == "frexp_exp":
        return reals.frexp(b, x)[1]
    if op.name == "frexp_mant":
        return narrowed(b, reals.frexp(b, x)[0], raw.type)
    result = (reals.ldexp if op.name == "fldexp" else reals.segment_of_two_over_pi)(b, x, rest[0])
    return flushed(op, narrowed(b, result, raw.type))


def _differences(op: Operation, x: Value, y: Value, start: Value) -> Value:
    return op.b.add(
        media.differences(op.b, x, y, _WIDTHS[op.name], masked=op.name == "msad"), start
    )


@handles("amd_gcn_qsad amd_gcn_mqsad amd_gcn_mqsad4")
def four_sums_of_differences(op: Operation) -> None:
    b = op.b
    sums = media.sliding_differences(b, op.one(1), op.one(2), masked=op.name != "qsad")
    starts = op.read(3) if op.name == "mqsad4" else bits.split(b, op.one(3), I16)
    op.write(
        *(b.add(start, b.resize(s, start.type)) for start, s in zip(starts, sums, strict=True))
    )


@handles("amd_gcn_regionalloc")
def allocate_region(op: Operation) -> None:
    if op.number(0) > REGION_SIZE:
        raise op.refusal(f"the region segment has only {REGION_SIZE:,} bytes")


computes(
    {
        "amd_gcn_madu amd_gcn_mads": _wide_product,
        "amd_gcn_min amd_gcn_max amd_gcn_min3 amd_gcn_max3 amd_gcn_med3": _extreme,
        "amd_gcn_fldexp amd_gcn_frexp_exp amd_gcn_frexp_mant amd_gcn_trig_preop": _of_float,
        "amd_gcn_bfm": lambda op, width, position: bit_mask(op, position, width),
        "amd_gcn_msad amd_gcn_sadw amd_gcn_sadd": _differences,
    }
)
