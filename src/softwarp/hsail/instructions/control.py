"""Branches, calls, and the ends of work-items."""

from softwarp.abi.kernels import Fault
from softwarp.hsail import entries as e
from softwarp.hsail.body import Body
from softwarp.hsail.instructions.operation import Operation
from softwarp.hsail.instructions.registry import handles
from softwarp.ir import I32, Op, Value
from softwarp.ir.library import threads


@handles("nop imagefence amd_gcn_priority")
def nothing(op: Operation) -> None:
    """Images are ordinary memory here, so they need no fence of their own."""


@handles("ret debugtrap")
def leave(op: Operation) -> None:
    if op.name == "ret":
        op.body.leave()
    else:
        op.b.end(Op.TRAP, attr=Fault.TRAP)
    op.b.block = op.b.new_block()


@handles("br cbr sbr")
def branch(op: Operation) -> None:
    b, blocks = op.b, [op.body.block(label) for label in e.targets(op.operands[-1])]
    if op.kernel.tracing:
        threads.fork(b, None if op.name == "br" else op.one(0))
    if op.name == "cbr":
        b.leave_if(op.one(0), blocks[0])
        return
    if op.name == "br":
        b.jump(blocks[0])
    else:
        b.switch(op.one(0), dict(enumerate(blocks)))
    b.block = b.new_block()


def _call(op: Operation, callee: e.Executable) -> None:
    body = op.body
    outputs, inputs = (
        [each for each in e.targets(op.operands[i]) if isinstance(each, e.Variable)] for i in (0, 2)
    )
    args: list[Value] = []
    for actual, formal in zip(outputs + inputs, callee.outputs + callee.inputs, strict=True):
        if Body.is_passed_in(callee, formal):
            args += body.words(actual) or [body.private_address(actual)]
    results = [word for actual in outputs for word in body.words(actual)]
    op.b.emit(Op.CALL, results, args, op.kernel.linked.names[callee])


@handles("call scall icall")
def call(op: Operation) -> None:
    b, callees = op.b, [*op.kernel.callees(op.instruction)]
    if op.name == "call":
        _call(op, *callees)
        return
    after, blocks = b.new_block(), {callee: b.new_block() for callee in dict.fromkeys(callees)}
    handles = op.kernel.linked.handles
    cases = {handles[c] if op.name == "icall" else i: blocks[c] for i, c in enumerate(callees)}
    b.switch(op.one(1), cases)
    for callee, b.block in blocks.items():
        _call(op, callee)
        b.jump(after)
    b.block = after


@handles("alloca")
def allocate(op: Operation) -> None:
    op.write(op.b.result(Op.ALLOCA, I32, (op.one(1),), op.given.align.size))
