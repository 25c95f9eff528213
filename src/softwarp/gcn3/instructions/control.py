"""Branches, calls, barriers and the wave's own state."""

from softwarp.gcn3.instructions.context import Operation
from softwarp.gcn3.instructions.registry import handles
from softwarp.gcn3.mode import INDEXING, SKIPPING, STACK_POINTER
from softwarp.gcn3.operands import EXEC, EXECZ, M0, VCC, VCCZ
from softwarp.gcn3.syntax import HARDWARE_REGISTERS
from softwarp.ir import I32, Const, Op, Order, Scope, Value
from softwarp.ir.library import bits, threads

_IS_VALID = 1 << 16  # in STATUS
_STACK_ENTRY = 4  # SGPRs for each fork: a mask and an address


@handles(
    "s_nop|s_wakeup|s_setprio|s_icache_inv|s_..cperflevel|s_ttracedata|s_atc_probe.*|s_trap"
    "|s_cbranch_cdbg.*|v_nop|v_clrexcp|ds_nop"
)
def nothing(op: Operation) -> None:
    """No debugger is attached. A trap ends its run, which then faults."""


@handles("s_endpgm")
def end(op: Operation) -> None:
    op.b.end(Op.EXIT)


@handles("s_barrier")
def barrier(op: Operation) -> None:
    threads.barrier(op.b)


@handles("s_sleep")
def sleep(op: Operation) -> None:
    threads.give_way(op.b)


@handles("s_waitcnt")
def wait_for_memory(op: Operation) -> None:
    """Accesses are done in order here, but another CPU may see them in another."""
    if op.fields["simm16"] & 15 == 0 and op.context.communicates:
        op.b.fence(Order.RELEASE, Scope.SYSTEM)


@handles("buffer_wbinvl1.*|s_dcache_.*")
def invalidate_cache(op: Operation) -> None:
    op.b.fence(Order.SEQ_CST, Scope.SYSTEM)


@handles("s_mem.*time")
def clock(op: Operation) -> None:
    op.write(threads.clock(op.b))


@handles("s_branch")
def branch(op: Operation) -> None:
    op.b.jump(op.context.exit_to(op.ins.target))


@handles("s_cbranch_(scc|vcc|exec)(.*)")
def branch_if(op: Operation, register: str, state: str) -> None:
    value = (
        op.wave.scc if register == "scc" else op.wave.read(VCC if register == "vcc" else EXEC, 2)
    )
    holds = op.b.compare(value, "eq" if state in ("0", "z") else "ne", 0)
    op.b.leave_if(holds, op.context.exit_to(op.ins.target))


def _following(op: Operation) -> Value:
    return op.context.address_of(op.ins.offset + op.ins.size)


@handles("s_(get|set|swap)pc_b64")
def use_program_counter(op: Operation, how: str) -> None:
    targets = op.sources()
    if how != "set":
        op.write(_following(op))
    for target in targets:
        op.context.jump_to(target)


@handles("s_cbranch_(.)_fork")
def fork(op: Operation, form: str) -> None:
    """The fewer lanes run first, and the others wait on a stack in the first SGPRs."""
    b, wave, following = op.b, op.wave, _following(op)
    target = op.read("ssrc1") if form == "g" else op.context.address_of(op.ins.target or 0)
    passing = b.and_(wave.exec, op.plain(op.ins.operands[0]))
    failing = b.xor(wave.exec, passing)
    diverges = b.and_(b.compare(passing, "ne", 0), b.compare(failing, "ne", 0))
    fewer_pass = b.compare(b.apply(Op.POPCOUNT, passing), "ule", b.apply(Op.POPCOUNT, failing))
    takes = b.select(diverges, fewer_pass, b.compare(failing, "eq", 0))
    depth = op.mode.field(STACK_POINTER, 3)
    top = b.select(diverges, b.mul(depth, _STACK_ENTRY), -1)
    wave.write_relative(0, top, b.select(takes, failing, passing))
    wave.write_relative(2, top, b.select(takes, following, target))
    op.mode.set(STACK_POINTER, 3, b.add(depth, b.resize(diverges, I32)))
    wave.write(EXEC, b.select(takes, passing, failing))
    with b.when(takes):
        op.context.jump_to(target)
        b.block = b.new_block("unreachable")


@handles("s_cbranch_join")
def join(op: Operation) -> None:
    b, wave, depth = op.b, op.wave, op.mode.field(STACK_POINTER, 3)
    pops = b.compare(depth, "ne", op.read("ssrc0"))
    depth = b.sub(depth, b.resize(pops, I32))
    words = [wave.read_relative(i, b.mul(depth, _STACK_ENTRY)) for i in range(_STACK_ENTRY)]
    op.mode.set(STACK_POINTER, 3, depth)
    wave.write(EXEC, b.select(pops, wave.join(*words[:2]), wave.exec))
    with b.when(pops):
        op.context.jump_to(wave.join(*words[2:]))
        b.block = b.new_block("unreachable")


@handles("s_(get|set)reg_.*")
def hardware_register(op: Operation, how: str) -> None:
    b, wave, field = op.b, op.wave, op.fields["simm16"]
    name, position = HARDWARE_REGISTERS.get(field & 63), field >> 6 & 31
    width = min((field >> 11) + 1, 32 - position)
    if (how, name) == ("set", "MODE"):
        op.mode.set(position, width, op.plain(op.ins.operands[1]))
    elif name == "MODE":
        op.write(bits.field(b, op.mode.value, position, width, signed=False))
    elif (how, name) == ("get", "STATUS"):
        flags = b.or_(b.shl(wave.word(EXECZ), 9), b.shl(wave.word(VCCZ), 10))
        status = b.or_(b.or_(flags, b.resize(wave.scc, I32)), _IS_VALID)
        op.write(bits.field(b, status, position, width, signed=False))
    else:
        raise op.refusal("only MODE can be written, and only MODE and STATUS can be read")


@handles("s_setvskip")
def set_skipping(op: Operation) -> None:
    op.mode.set(SKIPPING, 1, op.b.lshr(*op.sources()))


@handles("s_set_gpr_idx_(.*)")
def set_indexing(op: Operation, what: str) -> None:
    b, m0 = op.b, op.wave.word(M0)
    if what in ("on", "off"):
        op.mode.set(INDEXING, 1, Const(I32, int(what == "on")))
    if what in ("on", "idx"):
        m0 = bits.replace_field(b, m0, op.read("ssrc0"), 0, 8)
    if what in ("on", "mode"):
        m0 = bits.replace_field(b, m0, Const.of(I32, op.ins.operands[-1].value), 12, 4)
    op.wave.write(M0, m0)
