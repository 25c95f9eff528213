"""The initial contents of a module's variables."""

from collections.abc import Iterator
from typing import NamedTuple

from softwarp._text import quoted
from softwarp.ptx.expressions import constant
from softwarp.ptx.initialisers import initial_values
from softwarp.ptx.module import LinkedVariable, Module
from softwarp.ptx.syntax import SymbolValue


class Relocation(NamedTuple):
    """`size` bytes, from byte `first` on, of the address `target` bytes into the module's data."""

    offset: int
    size: int
    first: int
    target: int


def initial_data(module: Module) -> Iterator[tuple[int, bytes] | Relocation]:
    """The stretches that are not zero, by offset, and then the addresses to write into each."""
    for linked in module.data.variables:
        variable, start = linked.variable, module.data.offsets[linked.key]
        size = variable.type.size
        content, relocations = bytearray(), []
        for index, value in initial_values(linked.unit.source, variable):
            if isinstance(value, SymbolValue):
                bits, relative = _address(module, linked, value)
                if relative:
                    relocations.append(
                        Relocation(start + index * size, size, value.byte or 0, bits)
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


def _address(module: Module, owner: LinkedVariable, symbol: SymbolValue) -> tuple[int, bool]:
    """The address, and whether it is relative to where the module's data will lie."""
    if function := module.function(owner.unit, symbol.name):
        return module.function_address(function) + symbol.offset, False
    target = module.variable(owner.unit, symbol.name)
    if target is None or target.key not in module.data.offsets:
        cause = f"{quoted(symbol.name)} is not a defined global or constant variable or a function"
        raise owner.unit.source.error(owner.variable.at, cause)
    relative = symbol.generic or target.variable.space == "global"
    return module.data.offsets[target.key] + symbol.offset, relative
