"""A kernel's descriptor, and the memory that a launch prepares for it.

The dispatch packet and the queue lie behind the arguments, so that all three have one address.
"""

import struct
from dataclasses import dataclass

from softwarp.abi.implicit import Implicit
from softwarp.abi.kernels import DYNAMIC_STACK, MAX_ARGUMENT_SIZE, align_up
from softwarp.gcn3.code_object import CodeObject
from softwarp.gcn3.metadata import Description

OLD_HEADER_SIZE = 256
_DESCRIPTOR = struct.Struct("<3I4xq24x2IH6x")
_OLD_HEADER = struct.Struct("<16xq24x5I4xQ")
_PACKET_SIZE, _QUEUE_SIZE = 64, 0x48
_UNDECLARED_SIZE = 256  # for the arguments of a kernel that says nothing of them
_KERNEL_DISPATCH = 2  # the packet's type
_HIDDEN: dict[str, str] = {
    **{f"hidden_block_count_{axis}": f"blocks_{axis}" for axis in "xyz"},
    **{f"hidden_group_size_{axis}": f"block_{axis}" for axis in "xyz"},
    "hidden_grid_dims": "dimensions",
    "hidden_dynamic_lds_size": "dynamic_shared",
    "hidden_shared_base": "shared_aperture",
    "hidden_private_base": "local_aperture",
}
_OF_IMAGES = ("image", "sampler", "pipe", "queue")
_TRAPS_ON_EXCEPTIONS = 0x7F << 24


@dataclass
class Kernel:
    name: str
    address: int  # of its descriptor
    entry: int
    shared_size: int
    local_size: int
    declared_size: int  # of its arguments
    settings: tuple[int, int]  # the registers COMPUTE_PGM_RSRC1 and 2
    properties: int  # a bit for each thing that it wants in its first SGPRs
    description: Description | None

    @property
    def vgprs(self) -> int:
        return 4 * ((self.settings[0] & 63) + 1)

    @property
    def mode(self) -> int:
        first = self.settings[0]
        return first >> 12 & 0xFF | (first >> 21 & 1) << 8 | (first >> 23 & 1) << 9

    @property
    def packet(self) -> int:
        """Its offset from the arguments."""
        arguments = self.description.arguments if self.description else ()
        ends = [self.declared_size, *(argument.offset + argument.size for argument in arguments)]
        # Loads of several words may reach past the last argument.
        return align_up(max(ends) if self.description else max(*ends, _UNDECLARED_SIZE), 64)

    @property
    def queue(self) -> int:
        return self.packet + _PACKET_SIZE

    @property
    def argument_size(self) -> int:
        return self.queue + _QUEUE_SIZE

    def implicit(self) -> list[Implicit]:
        packet = self.packet
        arguments = self.description.arguments if self.description else ()
        found: list[Implicit] = [
            (a.offset, a.size, _HIDDEN.get(a.kind, 0))
            for a in arguments
            if a.kind.startswith("hidden")
        ]
        found += [(packet, 2, _KERNEL_DISPATCH), (packet + 2, 2, "dimensions"), (packet + 10, 2, 0)]
        for i, axis in enumerate("xyz"):
            found += [
                (packet + 4 + 2 * i, 2, f"block_{axis}"),
                (packet + 12 + 4 * i, 4, f"threads_{axis}"),
            ]
        found += [(packet + 24, 4, self.local_size % 2**32), (packet + 28, 4, "shared")]
        return [
            *found,
            (self.queue + 0x40, 4, "shared_aperture"),
            (self.queue + 0x44, 4, "local_aperture"),
        ]

    def refusal(self) -> str | None:
        if self.settings[1] & _TRAPS_ON_EXCEPTIONS:
            return "it asks for traps on floating-point exceptions"
        for argument in self.description.arguments if self.description else ():
            if argument.kind in _OF_IMAGES:
                return f"it has a parameter of the kind `{argument.kind}`"
            if (
                argument.kind == "hidden_printf_buffer"
                and self.description
                and self.description.prints
            ):
                return "it uses ROCm's `printf`"
        return None


def kernel_symbols(code: CodeObject) -> dict[str, int]:
    """The address of each descriptor."""
    return {
        name.removesuffix(".kd"): symbol.address
        for name, symbol in sorted(code.symbols.items(), key=lambda item: item[1].address)
        if symbol.kind == "old kernel" or name.endswith(".kd")
    }


def read_kernel(
    code: CodeObject, name: str, address: int, description: Description | None
) -> Kernel:
    is_old = f"{name}.kd" not in code.symbols
    layout = _OLD_HEADER if is_old else _DESCRIPTOR
    content = code.read(address, layout.size)
    if len(content) < layout.size:
        raise code.error(address, f"the descriptor of `{name}` is cut short")
    if is_old:
        entry, first, second, properties, local, shared, arguments = layout.unpack(content)
        recurses, properties = properties >> 20 & 1, properties & 0x3FF
    else:
        shared, local, arguments, entry, first, second, properties = layout.unpack(content)
        recurses, properties = properties >> 11 & 1, properties & 0x7F
    if arguments > MAX_ARGUMENT_SIZE or not code.is_code(address + entry):
        raise code.error(address, f"the descriptor of `{name}` is damaged")
    return Kernel(
        name, address, address + entry, shared, local + DYNAMIC_STACK * recurses, arguments,
        (first, second), properties, description,
    )  # fmt: skip
