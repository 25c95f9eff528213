"""The initial contents of a module's variables."""

from collections.abc import Iterator
from typing import NamedTuple

from softwarp._text import quoted
from softwarp.ptx.expressions import constant
from softwarp.ptx.initialisers import initial_values
from softwarp.ptx.module import LinkedVariable, Module
from softwarp.ptx.syntax import SymbolValue, Variable


class Relocation(NamedTuple):
    """`size` bytes, from byte `first` on, of the address `target` bytes into a segment."""

    offset: int
    size: int
    first: int
    target: int
    is_to_managed: bool


def initial_data(module: Module, managed: bool) -> Iterator[tuple[int, bytes] | Relocation]:
    """One segment's stretches that are not zero, by offset, and the addresses to write in each."""
    for linked in (v for v in module.data.variables if v.variable.is_managed == managed):
        variable, start = linked.variable, module.data.offsets[linked.key]
        size = variable.type.size
        content, relocations = bytearray(), []
        for index, value in initial_values(linked.unit.source, variable):
            if isinstance(value, SymbolValue):
                bits, target = _address(module, linked, value)
                if target:
                    relocations.append(
                        Relocation(
                            start + index * size, size, value.byte or 0, bits, target.is_managed
                        )
                    )
                bits = bits >> 8 * (value.byte or 0) & variable.type.storage.ones
            elif scalar := constant(value, variable.type):
                bits = scalar.bits
            else:
                cause = f"{quoted(variable.name)} has a value that is no {variable.type}"
                raise linked.unit.source.error(variable.at, cause)
            content += bytes(index * size - len(content)) + bits.to_bytes(size, "little")
        if content:
            yield start, bytes(content)
        yield from relocations


def _address(
    module: Module, owner: LinkedVariable, symbol: SymbolValue
) -> tuple[int, Variable | None]:
    """The address, and the variable to whose segment it is relative, if it is."""
    if function := module.function(owner.unit, symbol.name):
        return module.function_address(function) + symbol.offset, None
    target = module.variable(owner.unit, symbol.name)
    if target is None or target.key not in module.data.offsets:
        cause = f"{quoted(symbol.name)} is not a defined global or constant variable or a function"
        raise owner.unit.source.error(owner.variable.at, cause)
    relative = symbol.generic or target.variable.space == "global"
    return module.data.offsets[target.key] + symbol.offset, target.variable if relative else None
