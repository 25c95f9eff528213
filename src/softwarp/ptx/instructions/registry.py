"""Finds the handler of an instruction, or says why it cannot run."""

from collections.abc import Callable

from softwarp.ptx.instructions.operands import Operands
from softwarp.ptx.types import TYPES

Handler = Callable[[Operands], None]

# Keyed by the leading words of the instruction, as in `cp.async.wait_all`.
HANDLERS: dict[str, Handler] = {}
FLOAT_HANDLERS: dict[str, Handler] = {}  # take precedence when the instruction has a float type

_FLOAT_NAMES = {"f32x2", *(name for name, type_ in TYPES.items() if type_.is_float)}
REFUSED = {
    "istypep": "one kind of handle serves textures, samplers and surfaces",
    "multimem": "there is no memory that several devices share by multicast",
    **dict.fromkeys(
        ("tcgen05.mma.sp", "tcgen05.mma.ws", "tcgen05.shift"),
        "its layout in tensor memory is not modelled",
    ),
}


def handles(names: str, *, floats: bool = False) -> Callable[[Handler], Handler]:
    def register(handler: Handler) -> Handler:
        (FLOAT_HANDLERS if floats else HANDLERS).update(dict.fromkeys(names.split(), handler))
        return handler

    return register


def find_handler(ins: Operands) -> Handler:
    """The handler for the longest run of leading words, which then become the opcode."""
    if ins.opcode in FLOAT_HANDLERS and (
        ins.opcode not in HANDLERS or any(map(_FLOAT_NAMES.__contains__, ins.modifiers))
    ):
        return FLOAT_HANDLERS[ins.opcode]
    for length in range(min(len(ins.modifiers), 3), -1, -1):
        name = ".".join([ins.opcode, *ins.modifiers[:length]])
        if name in HANDLERS:
            ins.opcode = name
            del ins.modifiers[:length]
            return HANDLERS[name]
        if name in REFUSED:
            raise ins.unsupported(REFUSED[name])
    raise ins.error("there is no such instruction in PTX")
