"""A kernel's machine code to IR."""

from collections.abc import Callable, Sequence
from functools import reduce
from operator import or_

from softwarp.abi.kernels import LOCAL_WINDOW, Fault
from softwarp.gcn3 import twins
from softwarp.gcn3.awaiting import Use, mark_early_reads
from softwarp.gcn3.chips import LANES
from softwarp.gcn3.flow import CALL, Flow, Place, goes_on, mode_bits_written
from softwarp.gcn3.instructions import translate_instruction
from softwarp.gcn3.instructions.context import Context
from softwarp.gcn3.kernels import Kernel
from softwarp.gcn3.listing import Listing
from softwarp.gcn3.mode import SKIPPING, STACK_POINTER, Mode
from softwarp.gcn3.operands import M0, VGPR
from softwarp.gcn3.tracing import trace_instruction
from softwarp.gcn3.wave import Wave
from softwarp.ir import I32, I64, Builder, Const, Function, Op, Program, Query, Site, Value
from softwarp.ir.nodes import SourceLine
from softwarp.ir.tracing import SharedVariable, Tracing

# The descriptor of the private segment: swizzled words, in 64 lanes, with no end.
_PRIVATE_BUFFER = (0, LOCAL_WINDOW >> 32 | 1 << 31, 0xFFFFFFFF, 0xEA4FAC)
_BLOCK_SIZE = (Query.BLOCK_SIZE_X, Query.BLOCK_SIZE_Y, Query.BLOCK_SIZE_Z)


def translate(
    listing: Listing,
    kernel: Kernel,
    source_of: Callable[[int], SourceLine | None],
    tracing: Tracing | None = None,
) -> Program:
    code = listing.code
    if refusal := kernel.refusal():
        raise code.error(kernel.address, f"`{kernel.name}` cannot run: {refusal}")
    flow = Flow(listing, kernel.entry)
    b = Builder(Function(kernel.name, frame_size=kernel.local_size))
    wave = Wave(b, kernel.vgprs)
    written = reduce(or_, map(mode_bits_written, flow.instructions.values()), 7 << STACK_POINTER)
    context = Context(flow, wave, Mode(wave, kernel.mode, written))
    _set_first_registers(wave, kernel)
    blocks = {place: b.new_block(f"at{code.file_offset(place.address):x}") for place in flow.edges}
    b.jump(blocks[flow.entry])
    events: dict[Place, list[twins.Event]] = {}
    uses: dict[Place, list[Use]] = {place: [] for place in blocks}
    for place, b.block in blocks.items():
        wave.begin_run()
        context.exits = {address: blocks[target] for address, target in flow.edges[place].items()}
        for ins in flow.runs[place.address]:
            b.site = Site(code.name, ins.offset, str(ins), source_of(ins.offset))
            if ins.offset in flow.skippable:
                b.leave_if(context.mode.has(SKIPPING), context.exit_to(ins.offset + ins.size))
            if tracing:
                uses[place].append(trace_instruction(context, ins))
            else:
                translate_instruction(context, ins)
        if goes_on(ins) and ins.mnemonic != CALL:
            b.jump(context.exit_to(ins.offset + ins.size))
        elif not b.block.insts or b.block.terminator.op not in (Op.JUMP, Op.EXIT):
            b.end(Op.TRAP, attr=Fault.TRAP)
        events[place] = wave.events
    _settle_twins(flow, events)
    mark_early_reads(flow.entry, uses, lambda place: flow.edges[place].values())
    return Program(
        b.function, warp_size=LANES, argument_size=kernel.argument_size,
        shared_size=kernel.shared_size, implicit=kernel.implicit(), lockstep=True,
        shared_variables=[SharedVariable("", 0, kernel.shared_size)],
    )  # fmt: skip


def _settle_twins(flow: Flow, events: dict[Place, list[twins.Event]]) -> None:
    """What may be skipped gets a node before it, with an edge around it."""

    def successors(node: tuple[Place, bool]) -> list[tuple[Place, bool]]:
        place, has_begun = node
        onward = [(target, False) for target in flow.edges[place].values()]
        return onward if has_begun else [(place, True), *onward * (place.address in flow.skippable)]

    by_node = {(place, begun): events[place] * begun for place in events for begun in (False, True)}
    twins.settle((flow.entry, False), by_node, successors)


def _set_first_registers(wave: Wave, kernel: Kernel) -> None:
    b, enabled = wave.b, kernel.settings[1]
    zero, arguments = Const(I32, 0), b.query(Query.ARGUMENTS, I64)
    x, y, z = map(b.query, _BLOCK_SIZE)
    threads, wave_number = b.mul(b.mul(x, y), z), b.query(Query.WARP)
    thread = b.add(b.mul(wave_number, LANES), b.query(Query.LANE))
    present = b.ballot(b.compare(thread, "ult", threads), I64)
    wave.put(wave.exec_register, b.select(b.compare(b.rem_u(threads, LANES), "eq", 0), -1, present))

    of_user: list[Sequence[Value]] = [
        [Const(I32, word) for word in _PRIVATE_BUFFER],
        *(wave.split(b.add(arguments, offset)) for offset in (kernel.packet, kernel.queue, 0)),
        [zero, zero],  # the dispatch's number
        [zero, Const.of(I32, kernel.local_size)],  # for FLAT_SCRATCH
        [Const.of(I32, kernel.local_size)],
        *([b.query(axis)] for axis in (Query.GRID_X, Query.GRID_Y, Query.GRID_Z)),
    ]
    wave.write_words(
        0, [w for i, words in enumerate(of_user) if kernel.properties >> i & 1 for w in words]
    )
    is_first = b.resize(b.compare(wave_number, "eq", 0), I32)
    of_system = {
        7: b.query(Query.BLOCK_X), 8: b.query(Query.BLOCK_Y), 9: b.query(Query.BLOCK_Z),
        10: b.or_(b.shl(is_first, 31), b.div_u(b.add(threads, LANES - 1), LANES)),
        0: zero,  # the wave's offset in the private segment
    }  # fmt: skip
    wave.write_words(
        enabled >> 1 & 31, [value for bit, value in of_system.items() if enabled >> bit & 1]
    )
    wave.write(M0, Const.of(I32, -1))
    for i, axis in enumerate(
        (Query.THREAD_X, Query.THREAD_Y, Query.THREAD_Z)[: (enabled >> 11 & 3) + 1]
    ):
        wave.write_in_all_lanes(VGPR + i, b.query(axis))
