"""The validator. What passes it can be printed, written and translated without further checks."""

from typing import NamedTuple

from softwarp.errors import LoadError
from softwarp.hsail.entries import Module
from softwarp.hsail.validation.structure import check_module

_MOST_SHOWN = 20


class Problem(NamedTuple):
    place: int  # a line, or an offset in the file
    cause: str


def problems(module: Module) -> list[Problem]:
    found = dict.fromkeys(Problem(place, cause) for place, cause in check_module(module))
    return sorted(found, key=lambda problem: problem.place)


def require_valid(module: Module) -> Module:
    if found := problems(module):
        lines = [str(module.error(*problem)) for problem in found[:_MOST_SHOWN]]
        lines += [f"and {len(found) - _MOST_SHOWN:,} more"] * (len(found) > _MOST_SHOWN)
        raise LoadError("\n".join(lines))
    return module
