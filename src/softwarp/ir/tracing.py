"""What front ends add to a program for the checks and the profiler."""

import re
from collections.abc import Hashable, Mapping
from enum import StrEnum, auto
from typing import NamedTuple

from softwarp.abi.kernels import align_up

_GAP = 1024  # at least, and a whole number of rounds through the banks


class Tracing(NamedTuple):
    """Asks for a STEP before each instruction, and a FORK for each branch."""

    spread_from: int = 0  # where shared variables are to lie instead, with gaps between them
    is_debugged: bool = False


class Step(StrEnum):
    ISSUED = auto()
    TOO_EARLY = auto()  # likewise, but it reads a register whose load has not been waited for
    ENABLED = auto()  # a second step, for the threads whose predicate holds


class SharedVariable(NamedTuple):
    name: str
    offset: int
    size: int


class SharedLayout:
    """Gives shared variables their places when they are first asked for."""

    def __init__(self, tracing: Tracing | None) -> None:
        self.size = 0  # as a GPU would pack them
        self._placed: dict[Hashable, SharedVariable] = {}
        self._spread = tracing.spread_from if tracing else 0

    def place(self, key: Hashable, name: str, size: int, align: int) -> int:
        if key not in self._placed:
            offset = align_up(self.size, align)
            self.size = offset + size
            if self._spread:
                unit = max(_GAP, align)
                offset = align_up(self._spread + max(size, _GAP), unit) + offset % unit
                self._spread = offset + size + max(size, _GAP)
            self._placed[key] = SharedVariable(name, offset, size)
        return self._placed[key].offset

    @property
    def variables(self) -> list[SharedVariable]:
        return list(self._placed.values())


class Work(NamedTuple):
    """What an instruction is, for a profile."""

    kind: str
    precision: str = ""  # "half", "single", "double" or "tensor", if it has any operations
    operations: int = 0  # floating-point additions and multiplications, for each thread


def kind_of(mnemonic: str, patterns: Mapping[str, str]) -> str:
    """The first kind whose pattern matches its start."""
    return next((kind for kind, text in patterns.items() if re.match(text, mnemonic)), "integer")


def float_work(bits: int, *, fused: bool, elements: int = 1) -> Work:
    return Work("float", {16: "half", 32: "single", 64: "double"}[bits], elements << fused)
