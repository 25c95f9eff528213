"""One or more PTX files, linked: what each name stands for, and where each variable lies."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from softwarp._text import quoted
from softwarp.abi.kernels import FUNCTION_WINDOW, VARIABLE_GAP, align_up
from softwarp.abi.ptxas_options import PtxasOptions
from softwarp.errors import LoadError
from softwarp.ptx.declarations import parse_signature, parse_variables
from softwarp.ptx.lexer import NAME, Tokens
from softwarp.ptx.outline import FunctionText, Outline, scan
from softwarp.ptx.parser import parse_body
from softwarp.ptx.source import Source
from softwarp.ptx.syntax import Scope, Signature, Variable

_DATA_SPACES = ("const", "global")  # constants come first, so that their addresses are small
_STATIC_IN_BODY = re.compile(r"\.(?:global|const)(?<![\w$]\.global)(?<![\w$]\.const)\s")
_MOVED_NAME = re.compile(rf"mov\.[ub]64\s[^,;]*+,\s*+(?!%)({NAME})", re.ASCII)


@dataclass(eq=False)
class Unit:
    """One file."""

    outline: Outline

    @property
    def source(self) -> Source:
        return self.outline.source

    @cached_property
    def fuses(self) -> bool:
        """Whether ptxas would fuse products with sums. Code for a debugger is not optimised."""
        return PtxasOptions.after(self.source.text).fuses and "debug" not in self.outline.targets

    @cached_property
    def variables(self) -> dict[str, Variable]:
        found: dict[str, Variable] = {}
        for span in self.outline.variables:
            for variable in parse_variables(Tokens(self.source, *span)):
                earlier = found.get(variable.name)
                if earlier and "extern" not in (earlier.linkage, variable.linkage):
                    raise self.source.error(
                        variable.at, f"{quoted(variable.name)} is defined twice"
                    )
                if not earlier or variable.linkage != "extern":
                    found[variable.name] = variable
        return found

    def data_variables(self) -> Iterator[Variable]:
        """Those at file scope, and those that functions declare for themselves."""
        yield from self.variables.values()
        for function in self.outline.functions.values():
            if function.body and _STATIC_IN_BODY.search(self.source.text, *function.body):
                try:
                    body = parse_body(self.source, *function.body)
                except LoadError:
                    continue  # it is reported if that function is ever used
                yield from _declared_in(body)


class LinkedFunction(NamedTuple):
    unit: Unit
    text: FunctionText

    def signature(self) -> Signature:
        tokens = Tokens(self.unit.source, *self.text.signature)
        return parse_signature(tokens)


class LinkedVariable(NamedTuple):
    unit: Unit
    variable: Variable

    @property
    def key(self) -> tuple[Unit, int]:
        return self.unit, self.variable.at


class Extent(NamedTuple):
    size: int
    align: int


class DataLayout(NamedTuple):
    variables: list[LinkedVariable]
    offsets: dict[tuple[Unit, int], int]  # each in its own segment
    constant_size: int
    ordinary: Extent
    managed: Extent


class Module:
    def __init__(self, sources: Sequence[Source]) -> None:
        self.units = [Unit(scan(source)) for source in sources]
        for unit in self.units:
            if unit.outline.address_size not in (0, 64):
                at = unit.source.text.find(".address_size")
                raise unit.source.error(at, "only `.address_size 64` is supported")
        self.functions: dict[str, LinkedFunction] = {}
        for unit in self.units:
            for text in unit.outline.functions.values():
                if text.body:
                    self._export(LinkedFunction(unit, text))

    def _export(self, new: LinkedFunction) -> None:
        name = new.text.name
        old = self.functions.get(name)
        if old and old.text.linkage == new.text.linkage == "visible":
            cause = f"{quoted(name)} is already defined in {old.unit.source.name}"
            raise new.unit.source.error(new.text.signature[0], cause)
        if not old or _strength(new.text.linkage) > _strength(old.text.linkage):
            self.functions[name] = new

    def function(self, unit: Unit, name: str) -> LinkedFunction | None:
        """What the name means inside this unit: a definition, or else a bare declaration."""
        if name in unit.outline.aliases:
            name = unit.outline.aliases[name]
        own = unit.outline.functions.get(name)
        if own is None:
            return None
        if own.body and not own.linkage:
            return LinkedFunction(unit, own)
        exported = self.functions.get(name)
        if exported and (exported.text.linkage or exported.unit is unit):
            return exported
        for other in self.units:
            target = other.outline.functions.get(other.outline.aliases.get(name, ""))
            if target and target.body:
                return LinkedFunction(other, target)
        return LinkedFunction(unit, own)

    def variable(self, unit: Unit, name: str) -> LinkedVariable | None:
        """What the name means inside this unit: a definition, or else a bare declaration."""
        own = unit.variables.get(name)
        if own is None:
            return None
        if own.linkage and name in self._exported_variables:
            return self._exported_variables[name]
        return LinkedVariable(unit, own)

    @cached_property
    def _exported_variables(self) -> dict[str, LinkedVariable]:
        exported: dict[str, LinkedVariable] = {}
        for unit in self.units:
            for name, new in unit.variables.items():
                if new.linkage in ("", "extern"):
                    continue
                old = exported.get(name)
                if old and old.variable.linkage == new.linkage == "visible":
                    cause = f"{quoted(name)} is already defined in {old.unit.source.name}"
                    raise unit.source.error(new.at, cause)
                if not old or _claim(new) > _claim(old.variable):
                    exported[name] = LinkedVariable(unit, new)
        return exported

    @cached_property
    def data(self) -> DataLayout:
        """Constant and global variables share one segment, and managed ones have another."""
        defined = [
            LinkedVariable(unit, variable)
            for unit in self.units
            for variable in unit.data_variables()
            if variable.space in _DATA_SPACES
            and variable.linkage != "extern"
            and (not variable.linkage or self._is_chosen(variable))
        ]
        offsets, extents, constant_size = {}, [Extent(0, 1)] * 2, 0
        for linked in sorted(defined, key=lambda each: _DATA_SPACES.index(each.variable.space)):
            variable = linked.variable
            end, align = extents[variable.is_managed]
            start = offsets[linked.key] = align_up(end + VARIABLE_GAP * bool(end), variable.align)
            extents[variable.is_managed] = Extent(start + variable.size, max(align, variable.align))
            if variable.space == "const":
                constant_size = start + variable.size
        return DataLayout(defined, offsets, constant_size, *extents)

    def _is_chosen(self, variable: Variable) -> bool:
        exported = self._exported_variables.get(variable.name)
        return exported is None or exported.variable is variable

    def function_address(self, function: LinkedFunction) -> int:
        return self._function_addresses[function.text]

    @cached_property
    def _function_addresses(self) -> dict[FunctionText, int]:
        texts = (text for unit in self.units for text in unit.outline.functions.values())
        return {text: FUNCTION_WINDOW + 16 * i for i, text in enumerate(texts, 1)}

    @cached_property
    def address_taken(self) -> list[LinkedFunction]:
        """The device functions that an indirect call could reach."""
        found: dict[LinkedFunction | None, None] = {}
        for unit in self.units:
            text = unit.source.text
            names = _MOVED_NAME.findall(text)
            for variable in unit.data_variables():
                if variable.initialiser:
                    names += re.findall(rf"(?<!\w){NAME}", text[slice(*variable.initialiser)])
            found.update(dict.fromkeys(self.function(unit, name) for name in dict.fromkeys(names)))
        return [function for function in found if function and not function.text.is_kernel]


def _strength(linkage: str) -> int:
    return ("", "extern", "weak", "common", "visible").index(linkage)


def _claim(variable: Variable) -> tuple[int, int]:
    """Of several `.common` definitions the largest wins."""
    return _strength(variable.linkage), variable.size * (variable.linkage == "common")


def _declared_in(scope: Scope) -> Iterator[Variable]:
    for statement in scope.statements:
        if isinstance(statement, Variable):
            yield statement
        elif isinstance(statement, Scope):
            yield from _declared_in(statement)
