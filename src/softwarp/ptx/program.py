"""Gathers a kernel, the functions that it calls, and the shared memory that they use."""

import re
from collections.abc import Callable, Hashable
from typing import NamedTuple

from softwarp._text import quoted
from softwarp.abi.kernels import align_up
from softwarp.ir import Builder, Function, Program, Query, Space
from softwarp.ir.tracing import SharedLayout, Tracing
from softwarp.ptx.expressions import WARP_SIZE
from softwarp.ptx.module import LinkedFunction, LinkedVariable, Module
from softwarp.ptx.storage import InMemory
from softwarp.ptx.syntax import Signature, Variable
from softwarp.targets import FIRST_WITH_CLUSTERS

_OF_CLUSTERS = re.compile(r"cluster|mapa|getctarank|tcgen05|\b(st|red)\.async")
RESERVED_SHARED = 1024  # bytes that a block has for libraries such as cooperative groups


class Argument(NamedTuple):
    variable: Variable
    offset: int


def argument_layout(signature: Signature) -> list[Argument]:
    arguments, end = [], 0
    for variable in signature.params:
        arguments.append(Argument(variable, align_up(end, variable.align)))
        end = arguments[-1].offset + variable.size
    return arguments


def _may_use_cluster(module: Module, kernel: LinkedFunction) -> bool:
    """It must be known before the first address is translated, so this goes by the text."""
    return any(
        _OF_CLUSTERS.search(unit.source.text, *text.body)
        for unit in module.units
        if unit.outline.architecture >= FIRST_WITH_CLUSTERS
        for text in unit.outline.functions.values()
        if text.body and (text is kernel.text or not text.is_kernel)
    )


class Gathering:
    """What the functions of one program share while they are translated."""

    def __init__(
        self, module: Module, kernel: LinkedFunction, tracing: Tracing | None, hardware_sums: bool
    ) -> None:
        self.module, self.tracing, self.hardware_sums = module, tracing, hardware_sums
        self.has_ranks = _may_use_cluster(module, kernel)  # in its shared addresses
        arguments = argument_layout(kernel.signature())
        self.argument_size = max((offset + v.size for v, offset in arguments), default=0)
        self.untranslated: list[LinkedFunction] = []
        self._names: dict[LinkedFunction, str] = {}
        self._built_in: dict[Hashable, Function] = {}
        self._shared = SharedLayout(tracing)
        self._dynamic_align = 1
        self.name_of(kernel)

    @property
    def is_debugged(self) -> bool:
        return bool(self.tracing and self.tracing.is_debugged)

    def name_of(self, function: LinkedFunction) -> str:
        """The function's name in the IR. Asking for it adds the function to the program."""
        if function not in self._names:
            name = function.text.name
            taken = self.module.functions.get(name) != function
            self._names[function] = (
                f"{name}.{self.module.units.index(function.unit)}" if taken else name
            )
            self.untranslated.append(function)
        return self._names[function]

    def built_in(self, name: str, key: Hashable, build: Callable[[Builder], None]) -> Function:
        """A function that stands for a long instruction, built once for each key."""
        if key not in self._built_in:
            self._built_in[key] = Function(f"{name}.{len(self._built_in)}")
            build(Builder(self._built_in[key]))
        return self._built_in[key]

    def place(self, linked: LinkedVariable) -> InMemory:
        """Where a shared, global or constant variable lies."""
        variable = linked.variable
        if variable.space == "shared":
            return self._place_shared(linked)
        offset = self.module.data.offsets.get(linked.key)
        if offset is None:
            problem = "is never defined" if variable.linkage == "extern" else "is not supported"
            cause = f"the `.{variable.space}` variable {quoted(variable.name)} {problem}"
            raise linked.unit.source.error(variable.at, cause)
        if variable.space == "const":
            return InMemory(variable, Space.CONSTANT, offset)
        origin = Query.MANAGED_DATA if variable.is_managed else Query.MODULE_DATA
        return InMemory(variable, Space.GLOBAL, offset, origin)

    def _place_shared(self, linked: LinkedVariable) -> InMemory:
        variable = linked.variable
        if variable.linkage == "extern" and variable.size == 0:
            self._dynamic_align = max(self._dynamic_align, variable.align, 16)
            return InMemory(variable, Space.SHARED, 0, Query.STATIC_SHARED, self.has_ranks)
        offset = self._shared.place(linked.key, variable.name, variable.size, variable.align)
        return InMemory(variable, Space.SHARED, offset & 0xFFFF_FFFF, has_rank=self.has_ranks)

    @property
    def reserved_shared(self) -> int:
        """Its offset. Only a kernel that asks has any."""
        return self._shared.place(None, "reserved", RESERVED_SHARED, 16)

    def program(self, kernel: Function, callees: list[Function]) -> Program:
        shared_size = align_up(self._shared.size, self._dynamic_align)
        functions = {f.name: f for f in (*callees, *self._built_in.values())}
        return Program(
            kernel,
            functions,
            WARP_SIZE,
            self.argument_size,
            shared_size,
            shared_variables=self._shared.variables,
            strict=True,
        )
