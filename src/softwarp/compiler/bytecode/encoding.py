"""The bytecode of each operation. `abi/bytecode.py` describes it."""

import zlib
from collections.abc import Callable, Iterator, Sequence
from functools import cache

from softwarp.abi.bytecode import (
    FORMS,
    LEAVES,
    NO_OPERAND,
    Direction,
    Header,
    Lanewise,
    Opcode,
    Operand,
    Update,
)
from softwarp.abi.kernels import Context, Scheduling, Service, Wait
from softwarp.abi.tools import Check, Memory
from softwarp.compiler.analysis.order import order_blocks
from softwarp.compiler.bytecode.frames import Frame
from softwarp.compiler.bytecode.program import Bytecode
from softwarp.compiler.options import Compilation
from softwarp.compiler.passes.widen_narrow_integers import widen_in
from softwarp.ir import (
    I1,
    Block,
    Compare,
    Const,
    Function,
    Inst,
    Op,
    Order,
    Query,
    Rounding,
    Scope,
    Space,
    Value,
    Waiting,
)

_THREAD = (Query.THREAD_X, Query.THREAD_Y, Query.THREAD_Z)
_WORD, _LOCAL_WORD = 8, 4
_PLAIN = (Op.ACTIVE_MASK, Op.BALLOT, Op.UNBALLOT, Op.SHUFFLE, Op.MATCH, Op.RETURN, Op.EXIT)


def encode(compilation: Compilation, lanes: int) -> Bytecode:
    """Unless it is instrumented it has no layout, and suits every block."""
    program, code = compilation.program, Bytecode(lanes)
    positions: dict[Function, int] = {}
    calls: list[tuple[int, Function]] = []
    unwritten = [program.kernel]
    while unwritten:
        if (function := unwritten.pop()) not in positions:
            positions[function] = len(code.words)
            found = _FunctionEncoder(compilation, code, function).run()
            calls += found
            unwritten += (callee for _, callee in found)
    for place, callee in calls:
        code.words[place] = positions[callee]
    start = code.words[Header.KERNEL] = positions[program.kernel]
    waits = any(inst.op is Op.WAIT for inst in program.kernel.instructions())
    waits |= compilation.options.debugged
    compilation.has_own_stacks = code.words[Header.WAITS] = waits
    compilation.frame_size, compilation.scheduling = code.words[start], Scheduling.ALWAYS
    code.words[Header.THREADS_ONLY] = not (compilation.options.is_traced or program.lockstep)
    code.words[Header.RESERVED_SHARED] = compilation.options.gpu.reserved_shared
    return code


@cache
def _lanewise_head(op: Op, attr: object, is_wide: bool, takes_wide: bool) -> tuple[int, bool]:
    """With whether the operands must change places."""
    name, is_swapped, direction = op.name, False, Direction.NEAREST
    if isinstance(attr, Compare):
        is_swapped = "g" in attr
        name += f"_{(attr.swapped if is_swapped else attr).name}"
    elif isinstance(attr, Rounding):
        direction = Direction[attr.name]
    function = Lanewise[name] * FORMS + 2 * is_wide + takes_wide
    return Opcode.LANEWISE | direction << 8 | function << 16, is_swapped


def _between_waits(block: Block) -> Iterator[list[Inst]]:
    """Other lanes run during a wait, so no temporary may outlive one. Its results come after it."""
    insts: list[Inst] = []
    for inst in block.insts:
        if inst.op is Op.WAIT:
            yield [*insts, Inst(Op.WAIT, (), inst.args, inst.attr, inst.site)]
            insts = [*_results_of(inst)]
        elif inst.attr is Service.REACH_POINT:  # lanes that are held there come back to it
            yield from (insts, [Inst(Op.WAIT, (), inst.args, Waiting(Wait.POINT), inst.site)])
            insts = []
        else:
            insts.append(inst)
    yield insts


def _results_of(wait: Inst) -> Iterator[Inst]:
    for i, dest in enumerate(wait.dests):
        if wait.waiting.kind is Wait.CONVERGE and i:
            yield Inst(Op.RECEIVE, (dest,), attr=i - 1)
        else:  # a barrier's two counts are the halves of this word, which precedes the arguments
            place = _WORD * (Context.WAIT_RESULT - len(Context)) + dest.type.size * i
            yield Inst(Op.ARGUMENT, (dest,), attr=place)


class _FunctionEncoder:
    """Each operation that is not lanewise has a method with its name."""

    def __init__(self, compilation: Compilation, code: Bytecode, function: Function) -> None:
        self.compilation, self.code, self.words = compilation, code, code.words
        self.function = function
        self.blocks = {b: [*_between_waits(b)] for b in order_blocks(function).blocks}
        stretches = (insts for parts in self.blocks.values() for insts in parts)
        self.frame = Frame(function.params, stretches, code.width, code.constant, self._move)
        self.jumps: list[tuple[int, Block]] = []
        self.calls: list[tuple[int, Function]] = []
        self.latest: int | None = None  # where the last instruction has its only result

    def run(self) -> list[tuple[int, Function]]:
        """Gives the words that must get the position of a function."""
        words, sites, frame, start = self.words, self.code.sites, self.frame, len(self.words)
        params = self.function.params
        words += (0, frame.lasting_size, len(params), *map(frame.place_of, params))
        positions, site = {}, None
        sites.append((start, site))
        for block, parts in self.blocks.items():
            positions[block] = LEAVES if block.insts[0].op is Op.EXIT else len(words)
            for insts in parts:
                for inst in insts:
                    if inst.site is not site:
                        sites.append((len(words), site := inst.site))
                    _ENCODERS[inst.op](self, inst)
        for place, target in self.jumps:
            words[place] = positions[target]
        words[start] = frame.size
        return self.calls

    def _emit(
        self, opcode: Opcode, *words: int, detail: int = 0, result: int | None = None
    ) -> None:
        """`result` says which of the words is the only result."""
        self.latest = None if result is None else len(self.words) + 1 + result
        self.words += (opcode | detail << 8 | len(words) << 16, *words)

    def _move(self, dest: int, source: int) -> None:
        is_wide = bool(dest & Operand.WIDE)
        self.words += (_lanewise_head(Op.MOV, None, is_wide, is_wide)[0], dest, source, 0, 0)
        self.latest = None

    def _operands(self, inst: Inst) -> tuple[Sequence[int], Sequence[int]]:
        return self.frame.operands(inst, inst.args)

    def lanewise(self, inst: Inst, *more: Value) -> None:
        args, dest = inst.args, inst.dests[0]
        (result,), read = self.frame.operands(inst, args + more)
        is_wide, takes_wide = dest.type.bits == 64, args[0].type.bits == 64
        head, is_swapped = _lanewise_head(inst.op, inst.attr, is_wide, takes_wide)
        self.latest = len(self.words) + 1
        self.words += (head, result, *(read[::-1] if is_swapped else read), 0, 0)[:5]

    def mov(self, inst: Inst) -> None:
        frame, dest, source = self.frame, inst.dests[0], inst.args[0]
        if frame.rename(dest, source):
            return
        latest = self.latest
        is_redirected = latest and frame.can_redirect(dest, source, self.words[latest])
        (result,), (read,) = self._operands(inst)
        if latest and is_redirected:
            self.words[latest], self.latest = result, None
        else:
            self._move(result, read)

    bitcast = mov

    def zext(self, inst: Inst) -> None:
        (self.lanewise if inst.dest.type.bits == 64 else self.mov)(inst)

    def sext(self, inst: Inst) -> None:
        type_ = inst.dest.type
        self.lanewise(inst, Const(type_, inst.args[0].type.sign_bit), Const(type_, type_.ones))

    def trunc(self, inst: Inst) -> None:
        self.lanewise(inst, Const(inst.dest.type, inst.dest.type.ones))

    def _compute(self, inst: Inst, opcode: Opcode, *more: int, detail: int = 0) -> None:
        written, read = self._operands(inst)
        self._emit(opcode, *written, *read, *more, detail=detail, result=0 if written else None)

    def plain(self, inst: Inst) -> None:
        self._compute(inst, Opcode[inst.op.name])

    def table(self, inst: Inst) -> None:
        entries = self.code.numbers(inst.numbers, inst.dest.type.bits)
        self._compute(inst, Opcode.TABLE, entries, len(inst.numbers))

    def reduce(self, inst: Inst) -> None:
        self._compute(inst, Opcode.REDUCE, detail=Update[inst.reduction.name])

    def receive(self, inst: Inst) -> None:
        self._compute(inst, Opcode.RECEIVE, inst.index)

    def argument(self, inst: Inst) -> None:
        place = _WORD * len(Context) + inst.offset
        self._compute(inst, Opcode.READ_CONTEXT, place, inst.dest.type.size)

    def _known(self, inst: Inst, operand: int) -> None:
        if not self.frame.rename(inst.dest, operand):
            self._move(self._operands(inst)[0][0], operand)

    def lane_constant(self, inst: Inst) -> None:
        self._known(inst, self.code.numbers(inst.numbers, inst.dest.type.bits))

    def query(self, inst: Inst) -> None:
        type_, known = inst.dest.type, self.compilation.known_queries()
        if inst.query in known:
            self._known(inst, self.code.constant(Const(type_, known[inst.query])))
        elif inst.query is Query.LANE:
            self._known(inst, self.code.numbers(range(self.code.width), type_.bits))
        elif inst.query in _THREAD:
            self._compute(inst, Opcode.THREAD_INDEX, _THREAD.index(inst.query))
        else:
            self._compute(inst, Opcode.READ_CONTEXT, _WORD * Context[inst.query.name], type_.size)

    def _reach(self, inst: Inst, read: Sequence[int]) -> tuple[int, ...]:
        """The words of `Reach`, with the faults that the passes give to compiled code."""
        access, span, options = inst.access, inst.span, self.compilation.options
        is_strict = self.compilation.program.strict
        if access.space is Space.LOCAL:
            align = max(min(span.size, _LOCAL_WORD), span.align * is_strict)
        else:
            align = span.align if is_strict and not options.has(Check.MISALIGNED) else 1
        is_ordered = access.order not in (Order.WEAK, Order.RELAXED)
        return (
            read[0], read[-1] if access.guarded else NO_OPERAND, access.offset % 2**32,
            Memory[access.space.name], inst.accessed[0].type.size, align,
            is_strict and not options.has(Check.OUT_OF_BOUNDS),
            is_ordered and access.space is Space.GLOBAL and access.scope is not Scope.BLOCK,
            access.whole_warp,
        )  # fmt: skip

    def load(self, inst: Inst) -> None:
        written, read = self._operands(inst)
        reach = self._reach(inst, read)
        self._emit(Opcode.LOAD, *reach, *written, result=len(reach) if len(written) == 1 else None)

    def store(self, inst: Inst) -> None:
        _, read = self._operands(inst)
        self._emit(Opcode.STORE, *self._reach(inst, read), *read[1 : 1 + len(inst.accessed)])

    def atomic(self, inst: Inst) -> None:
        (result,), read = self._operands(inst)
        update, operands = inst.atomic.update, read[1 : len(read) - inst.access.guarded]
        detail = 0 if isinstance(update, Function) else Update[update.name]
        self._emit(Opcode.ATOMIC, *self._reach(inst, read), result, 0, *operands, detail=detail)
        if isinstance(update, Function):
            widen_in(update)
            self.calls.append((len(self.words) - len(operands) - 1, update))

    def fence(self, inst: Inst) -> None:
        """A block runs on one thread, so it needs none within itself."""
        if inst.fence.scope is not Scope.BLOCK:
            self._emit(Opcode.FENCE)

    def wait(self, inst: Inst) -> None:
        waiting, (_, read) = inst.waiting, self._operands(inst)
        tag = zlib.crc32(waiting.tag.encode())
        self._emit(Opcode.WAIT, tag, waiting.patience, *read, detail=waiting.kind)

    def call(self, inst: Inst) -> None:
        written, read = self._operands(inst)
        self.calls.append((len(self.words) + 1, self.compilation.program.callees[inst.callee]))
        self._emit(Opcode.CALL, 0, *read, *written)

    def service(self, inst: Inst) -> None:
        written, read = self._operands(inst)
        self._emit(Opcode.SERVICE, len(written), *written, *read, detail=inst.service)

    def check(self, inst: Inst) -> None:
        self._compute(inst, Opcode[inst.op.name], detail=inst.fault)

    check_below = check

    def trap(self, inst: Inst) -> None:
        self._emit(Opcode.CHECK, self.code.constant(Const(I1, 0)), detail=inst.fault)

    def note(self, inst: Inst) -> None:
        written, (guard, *read) = self._operands(inst)
        sizes = (arg.type.size for arg in inst.args[1:])
        values = (word for pair in zip(read, sizes, strict=True) for word in pair)
        notice, answers = inst.notice, written or (NO_OPERAND, NO_OPERAND)
        self._emit(Opcode.TELL_TOOL, notice.probe, *answers, guard, *values, detail=notice.event)

    watch = note

    def tally(self, inst: Inst) -> None:
        self._compute(inst, Opcode.TALLY, inst.index)

    def jump(self, inst: Inst) -> None:
        self._compute(inst, Opcode[inst.op.name], *[0] * len(inst.targets))
        self.jumps += enumerate(inst.targets, len(self.words) - len(inst.targets))

    branch = jump


_ENCODERS: dict[Op, Callable[[_FunctionEncoder, Inst], None]] = {
    op: getattr(_FunctionEncoder, "plain" if op in _PLAIN else str(op), _FunctionEncoder.lanewise)
    for op in Op
}
