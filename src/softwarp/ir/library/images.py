"""Requests to the runtime's texture code."""

from softwarp.abi.images import ImageOperand
from softwarp.abi.kernels import Service
from softwarp.ir import I64, Builder, Const, Op, Reg, Value

Request = dict[int, Value | int]  # by ImageOperand


def ask(b: Builder, service: Service, request: Request, results: int) -> list[Value]:
    given = (request.get(i, 0) for i in range(len(ImageOperand)))
    args = [Const(I64, int(x)) if isinstance(x, int) else b.resize(b.bits(x), I64) for x in given]
    dests = [Reg(I64) for _ in range(results)]
    b.emit(Op.SERVICE, dests, args, service)
    return [*dests]
