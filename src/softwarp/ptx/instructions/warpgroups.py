"""`wgmma`, which the engines do at once, and the other instructions of warpgroups."""

import re

from softwarp.abi.engines import Factor, Wgmma, WgmmaFlag
from softwarp.abi.kernels import Service
from softwarp.ir import I32, I64, Const, Query, Value
from softwarp.ptx.fragments import ELEMENTS
from softwarp.ptx.instructions.operands import Operands
from softwarp.ptx.instructions.registry import handles
from softwarp.ptx.instructions.services import in_order, poll, serve
from softwarp.ptx.instructions.warp import gather_whole_warp
from softwarp.ptx.syntax import Group, Operand
from softwarp.ptx.types import B32, B64, PRED

# For the names of factors, those of sums.
_SUMS = {
    "f16": "f16 f32",
    "bf16": "f32",
    "tf32": "f32",
    "e4m3 e5m2": "f16 f32",
    "s8 u8": "s32",
    "b1": "s32",
}
_ROW_BITS = 256  # of A, as it is stored


def _take_types(ins: Operands) -> tuple[str, str, str]:
    d, a = ins.choice("f16 f32 s32"), ins.choice(" ".join(_SUMS))
    factors = next(names for names in _SUMS if a in names.split())
    if d not in _SUMS[factors].split():
        raise ins.error(f"it cannot add products of .{a} to .{d}")
    if a == "b1":
        ins.choice("and")
        ins.choice("popc")
    return d, a, ins.choice(factors)


def _take_columns(ins: Operands, depth: int, is_integer: bool) -> int:
    counts = (n for n in range(8, 257, 8) if n <= 32 or not (is_integer and n % 16))
    shape = ins.option(" ".join(f"m64n{n}k{depth}" for n in counts))
    if not shape:
        raise ins.error(f"its shape must be .m64nNk{depth}, with an N that these types allow")
    return int(re.findall(r"\d+", shape)[1])


def _immediate(ins: Operands, operand: Operand, *allowed: int) -> int:
    value = (ins.literal(operand) + 2**63) % 2**64 - 2**63
    if value not in allowed:
        raise ins.error(f"an operand must be {' or '.join(map(str, allowed))}, not {value}")
    return value


@handles("wgmma.mma_async")
def multiply(ins: Operands) -> None:
    b, is_sparse, (d, a, b_type) = ins.b, ins.flag("sp"), _take_types(ins)
    columns = _take_columns(ins, _ROW_BITS // ELEMENTS[a].bits << is_sparse, d == "s32")
    in_registers = len(ins.all) > 1 and isinstance(ins.all[1], Group)
    signs, turns = 2 * (d != "s32"), (2 - in_registers) * (ELEMENTS[a].bits == 16)
    dest, left, right, *rest = ins.take(4 + 2 * is_sparse + signs + turns)
    gather_whole_warp(ins)
    given: dict[int, Value | int] = {
        Wgmma.WARP: b.query(Query.WARP),
        Wgmma.A_DESCRIPTOR: Const(I64, 0) if in_registers else ins.read(left, B64),
        Wgmma.B_DESCRIPTOR: ins.read(right, B64),
        Wgmma.A_TYPE: Factor[a.upper()],
        Wgmma.B_TYPE: Factor[b_type.upper()],
        Wgmma.D_TYPE: Factor[d.upper()],
        Wgmma.COLUMNS: columns,
    }
    flags = {WgmmaFlag.A_IN_REGISTERS: int(in_registers), WgmmaFlag.SPARSE: is_sparse}
    if in_registers:
        given |= enumerate(ins.read_vector(left, 4, B32), Wgmma.A_REGISTERS)
    if is_sparse:
        given[Wgmma.METADATA] = ins.read(rest.pop(0), B32)
        flags[WgmmaFlag.SELECTOR] = _immediate(ins, rest.pop(0), *range(1 + (ELEMENTS[a].bits > 8)))
    given[Wgmma.ACCUMULATES] = ins.read(rest.pop(0), PRED)
    flags[WgmmaFlag.NEGATES] = len({_immediate(ins, each, 1, -1) for each in rest[:signs]}) > 1
    for flag, operand in zip(
        (WgmmaFlag.TRANSPOSES_B, WgmmaFlag.TRANSPOSES_A), rest[signs:][::-1], strict=False
    ):
        flags[flag] = _immediate(ins, operand, 0, 1)
    flags[WgmmaFlag.SATURATES] = a in ("s8", "u8") and ins.flag("satfinite")
    given[Wgmma.FLAGS] = sum(is_set << flag for flag, is_set in flags.items())
    sums = ins.read_vector(dest, columns // 2 // ELEMENTS[d].per_register, B32)
    operands = [*in_order(given, Wgmma.D_REGISTERS), *sums]
    ins.write_vector(dest, serve(b, Service.MULTIPLY_IN_WARPGROUP, operands, len(sums), I32), B32)


@handles("wgmma.fence wgmma.commit_group wgmma.wait_group")
def order_products(ins: Operands) -> None:
    """A warp's part of a product is done when it is issued, so it waits only for the others."""
    waits = ins.opcode == "wgmma.wait_group"
    groups = [*map(ins.literal, ins.take(int(waits)))]
    if waits:
        poll(ins.b, Service.POLL_WARPGROUP, ins.b.query(Query.WARP))
    gather_whole_warp(ins)
    if ins.env.gathering.tracing and ins.opcode != "wgmma.fence":
        serve(ins.b, Service.AWAIT_PRODUCTS if waits else Service.COMMIT_PRODUCTS, groups, 0, I32)


@handles("setmaxnreg")
def resize_registers(ins: Operands) -> None:
    """A CPU's thread has as many as it needs."""
    ins.choice("inc dec")
    ins.choice("u32")
    if ins.literal(ins.take(1)[0]) not in range(24, 257, 8):
        raise ins.error("the count of registers must be a multiple of 8 from 24 to 256")
    gather_whole_warp(ins)
