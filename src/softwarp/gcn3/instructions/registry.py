"""Finds the handler of a mnemonic, or says why it cannot run."""

import re
from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar

Handler = Callable[..., None]
AnyHandler = TypeVar("AnyHandler", bound=Handler)

_HANDLERS: dict[str, Handler] = {}
_REFUSED = {
    r"image_.*": "images are not supported",
    r"exp|v_interp_.*|s_setkill|ds_ordered_count": "it is for graphics",
    r"s_sendmsg.*|s_sethalt": "it needs a driver that answers the wave",
    r"s_rfe.*|s_endpgm_saved": "it is for trap handlers",
    r"ds_gws_.*": "global wave synchronisation is not supported",
}


def handles(pattern: str) -> Callable[[AnyHandler], AnyHandler]:
    """The handler takes the operation, and the pattern's groups."""

    def register(handler: AnyHandler) -> AnyHandler:
        _HANDLERS[pattern] = handler
        return handler

    return register


def computes(table: dict[str, Callable[..., Any]]) -> None:
    """Each function takes the operation and its sources, and gives its result."""
    for pattern, function in table.items():
        handles(pattern)(lambda op, *_, f=function: op.write(f(op, *op.sources())))


@cache
def find_handler(mnemonic: str) -> tuple[Handler, tuple[str, ...]] | str:
    for pattern, handler in _HANDLERS.items():
        if match := re.fullmatch(pattern, mnemonic):
            return handler, match.groups("")
    return next(reason for pattern, reason in _REFUSED.items() if re.fullmatch(pattern, mnemonic))
