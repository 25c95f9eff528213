"""Checks control directives."""

import math
from collections.abc import Iterator, Sequence

from softwarp.hsail import entries as e
from softwarp.hsail.enumerations import ControlDirective as Directive
from softwarp.hsail.rules import CONTROL_TYPES, immediate
from softwarp.hsail.spelling import spell
from softwarp.hsail.validation.declarations import Language, check_constant

_EXCEPTIONS = (Directive.ENABLEBREAKEXCEPTIONS, Directive.ENABLEDETECTEXCEPTIONS)
_NEVER_WAVESIZE = (*_EXCEPTIONS, Directive.MAXDYNAMICGROUPSIZE, Directive.REQUIREDDIM)
_BOUNDS = {
    Directive.REQUIREDGRIDSIZE: Directive.MAXFLATGRIDSIZE,
    Directive.REQUIREDWORKGROUPSIZE: Directive.MAXFLATWORKGROUPSIZE,
}


def check_control(language: Language, entry: e.Control) -> Iterator[str]:
    control, name, types = entry.control, spell(entry.control), CONTROL_TYPES[entry.control]
    if not control or len(entry.operands) != len(types):
        yield f"`{name}` is no control directive with {len(entry.operands)} operands"
        return
    for operand, type_ in zip(entry.operands, types, strict=True):
        if isinstance(operand, e.Constant) and operand.type is type_:
            yield from check_constant(language, operand)
        elif not isinstance(operand, e.Wavesize) or control in _NEVER_WAVESIZE:
            yield f"`{name}` takes constants of the type {type_}"
        value = immediate(operand)
        is_too_large = control is Directive.REQUIREDDIM and value > 3
        if is_too_large or (control > Directive.MAXDYNAMICGROUPSIZE and not value):
            yield f"`{name}` cannot be {value}"


def check_controls(entries: Sequence[e.Control]) -> Iterator[tuple[int, str]]:
    """Those of a kernel must agree, if it is to run."""
    given: dict[Directive, list[int]] = {}
    for entry in entries:
        values = [*map(immediate, entry.operands)]
        if given.setdefault(entry.control, values) != values and entry.control not in _EXCEPTIONS:
            yield entry.place, f"`{spell(entry.control)}` was given with other values before"
    dimensions = (given.get(Directive.REQUIREDDIM) or [3])[0]
    for entry in entries:
        if bound := _BOUNDS.get(entry.control):
            sizes, name = given[entry.control], spell(entry.control)
            if any(math.prod(sizes) > most for most in given.get(bound, ())):
                yield entry.place, f"`{name}` is beyond `{spell(bound)}`"
            if math.prod(sizes[dimensions:]) > 1:
                yield entry.place, f"`{name}` has more dimensions than `requireddim`"
