"""Which function translates each opcode."""

from collections.abc import Callable, Mapping

from softwarp.hsail.instructions.operation import Operation
from softwarp.hsail.opcodes import Opcode
from softwarp.ir import Value

Handler = Callable[[Operation], None]

HANDLERS: dict[Opcode, Handler] = {}
FOR_FLOATS: dict[Opcode, Handler] = {}  # these come first, if the instruction's type is one
REFUSALS: dict[Opcode, str] = {}


def opcodes(names: str) -> list[Opcode]:
    return [Opcode[name.upper()] for name in names.split()]


def handles(names: str, *, floats: bool = False) -> Callable[[Handler], Handler]:
    def register(handler: Handler) -> Handler:
        (FOR_FLOATS if floats else HANDLERS).update(dict.fromkeys(opcodes(names), handler))
        return handler

    return register


def computes(functions: Mapping[str, Callable[..., Value]], *, floats: bool = False) -> None:
    """Each takes the operation and one element of each source, and gives one of the result."""

    def handler(function: Callable[..., Value]) -> Handler:
        return lambda op: op.elementwise(lambda *sources: function(op, *sources))

    for names, function in functions.items():
        handles(names, floats=floats)(handler(function))
