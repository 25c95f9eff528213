"""Makes the stack explicit. It grows upward, and a callee's first parameter is its top."""

from softwarp.abi.kernels import MAX_STATIC_STACK, Fault, align_up
from softwarp.compiler.analysis.calls import CallGraph
from softwarp.compiler.options import Compilation
from softwarp.compiler.passes.rewriting import finish, prepend, rewrite
from softwarp.errors import LoadError
from softwarp.ir import I32, Builder, Const, Function, Inst, Op, Query, Reg, Value

STACK_ALIGN = 16


def lower_stack(compilation: Compilation) -> None:
    program = compilation.program
    graph = CallGraph(program)
    depth: dict[Function, int] = {}
    is_dynamic = False
    for function in graph.bottom_up:
        recursive = function in graph.recursive
        # A recursive call always takes some stack, so that its depth is bounded.
        size = max(align_up(function.frame_size, STACK_ALIGN), STACK_ALIGN * recursive)
        padding = max(function.frame_align - STACK_ALIGN, 0)
        below = max((depth.get(callee, 0) for callee in graph.callees[function]), default=0)
        depth[function] = padding + size + below
        allocates = any(inst.op is Op.ALLOCA for inst in function.instructions())
        is_dynamic |= recursive or allocates
        if depth[function] > MAX_STATIC_STACK:
            raise LoadError(
                f"`{function.name}` needs {depth[function]:,} bytes of local memory for each"
                f" thread, and the limit is {MAX_STATIC_STACK:,}"
            )
        _lower(function, size, below, is_kernel=function is program.kernel, check=recursive)
    compilation.static_stack, compilation.has_dynamic_stack = depth[program.kernel], is_dynamic


def check_room(b: Builder, top: Value) -> None:
    fits = b.compare(top, "ule", b.query(Query.STACK_SIZE))
    b.check(fits, Fault.STACK_OVERFLOW)


def _aligned(b: Builder, address: Value, align: int) -> Value:
    return address if align <= STACK_ALIGN else b.and_(b.add(address, align - 1), -align)


def _lower(function: Function, size: int, below: int, *, is_kernel: bool, check: bool) -> None:
    b = prepend(function)
    incoming: Value = Const(I32, 0)
    if not is_kernel:
        incoming = Reg(I32, "stack")
        function.params = (incoming, *function.params)
    frame, top = _aligned(b, incoming, function.frame_align), Reg(I32, "top")
    b.assign(top, b.add(frame, size))
    if check:
        check_room(b, b.add(top, below))
    finish(b)

    def replace(b: Builder, inst: Inst) -> None:
        if inst.op is Op.CALL:
            b.emit(Op.CALL, inst.dests, (top, *inst.args), inst.attr)
        elif inst.op is Op.ALLOCA:
            start = b.copy(_aligned(b, top, inst.alignment))
            b.assign(top, b.and_(b.add(b.add(start, inst.args[0]), STACK_ALIGN - 1), -STACK_ALIGN))
            check_room(b, b.add(top, below))
            b.assign(inst.dest, start)
        elif inst.op is Op.STACK_RESTORE:
            b.assign(top, inst.args[0])
        else:
            b.assign(inst.dest, frame if inst.op is Op.FRAME else top)

    rewrite(function, (Op.CALL, Op.FRAME, Op.ALLOCA, Op.STACK_SAVE, Op.STACK_RESTORE), replace)
