"""Finds the handler of an instruction, or says why it cannot run."""

from collections.abc import Callable

from softwarp.ptx.features import HOPPER
from softwarp.ptx.instructions.operands import Operands
from softwarp.ptx.types import TYPES

Handler = Callable[[Operands], None]

# Keyed by the leading words of the instruction, as in `cp.async.wait_all`.
HANDLERS: dict[str, Handler] = {}
FLOAT_HANDLERS: dict[str, Handler] = {}  # take precedence when the instruction has a float type

REFUSED = dict.fromkeys(HOPPER, "it needs sm_90 or later")
REFUSED["istypep"] = "one kind of handle serves textures, samplers and surfaces"


def handles(names: str, *, floats: bool = False) -> Callable[[Handler], Handler]:
    def register(handler: Handler) -> Handler:
        (FLOAT_HANDLERS if floats else HANDLERS).update(dict.fromkeys(names.split(), handler))
        return handler

    return register


def find_handler(ins: Operands) -> Handler:
    """The handler for the longest run of leading words, which then become the opcode."""
    if ins.opcode in FLOAT_HANDLERS and (
        ins.opcode not in HANDLERS or any(m in TYPES and TYPES[m].is_float for m in ins.modifiers)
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
