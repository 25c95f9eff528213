"""What the instructions that call the runtime or the engines have in common."""

from collections.abc import Mapping, Sequence

from softwarp.abi.kernels import Service
from softwarp.ir import I32, I64, Builder, Const, Op, Reg, Space, Type, Value
from softwarp.ir.library import threads
from softwarp.ptx.instructions.operands import Operands
from softwarp.ptx.syntax import Operand


def serve(
    b: Builder,
    service: Service,
    operands: Sequence[Value | int] = (),
    results: int = 0,
    type_: Type = I64,
) -> list[Reg]:
    """All operands and results are of this type, but for those of 64 bits."""

    def passed(x: Value | int) -> Value:
        if isinstance(x, int):
            return Const.of(type_, x)
        return x if x.type is I64 else b.resize(b.bits(x), type_)

    dests = [Reg(type_) for _ in range(results)]
    b.emit(Op.SERVICE, dests, [*map(passed, operands)], service)
    return dests


def poll(b: Builder, service: Service, operand: Value) -> None:
    """Lets others run until the service says yes."""
    again, done = b.new_block(), b.new_block()
    b.jump(again)
    b.block = again
    b.leave_if(b.compare(serve(b, service, [operand], 1)[0], "ne", 0), done)
    threads.give_way(b)
    b.jump(again)
    b.block = done


def in_order(named: Mapping[int, Value | int], count: int) -> list[Value | int]:
    """Those that are left out are 0."""
    return [named.get(i, 0) for i in range(count)]


def shared_address(ins: Operands, operand: Operand, space: Space = Space.SHARED) -> Value:
    """Of an operand in the shared or the generic space."""
    b, (found, address, offset) = ins.b, ins.location(operand, space)
    if found not in (Space.SHARED, Space.GENERIC):
        raise ins.error(f"the variable is in the {found} space, not the shared space")
    if found is Space.GENERIC:
        address = b.compute(Op.FROM_GENERIC, I32, (address,), Space.SHARED)
    return b.add(address, offset)


def shared_or_generic(ins: Operands, names: str = "shared shared::cta") -> Space:
    return Space.SHARED if ins.option(names) else Space.GENERIC
