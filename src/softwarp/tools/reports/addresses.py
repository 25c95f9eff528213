"""Says what lies at an address, or near it."""

from typing import NamedTuple

from softwarp.abi.kernels import MIB
from softwarp.abi.tools import State
from softwarp.devices.ledger import Ledger, Part, distance
from softwarp.tools.reports.sources import at_origin, note

_NEAR, _NULL_PAGE = 64 * MIB, 1 << 20


def count_bytes(count: int) -> str:
    return f"{count:,} byte{'s' * (count != 1)}"


class Target(NamedTuple):
    """What an access was meant for."""

    name: str
    start: int
    size: int
    notes: tuple[str, ...] = ()

    def relation(self, address: int, size: int) -> str:
        """Bytes past the end are counted to the end of the access."""
        if address < self.start:
            return f"{count_bytes(self.start - address)} before the start of {self.name}"
        if (past := address + size - self.start - self.size) > 0:
            return f"{count_bytes(past)} past the end of {self.name}"
        return f"at offset {address - self.start:,} of {self.name}"


def sized(size: int, noun: str) -> str:
    digits = f"{size:,}"
    is_vowel = digits[0] == "8" or digits.split(",")[0] in ("11", "18")
    return f"{'an' if is_vowel else 'a'} {digits}-byte {noun}"


def nearest_part(parts: "list[Part]", address: int, space: str) -> Target | None:
    part = min(parts, key=lambda p: distance(address, p.start, p.size), default=None)
    if part is None:
        return None
    name = f"{space} variable `{part.name.rpartition('::')[2]}`" if part.name else f"{space} memory"
    return Target(f"the {part.size:,}-byte {name}", part.start, part.size)


def in_global_memory(ledger: Ledger, address: int) -> Target | None:
    region = ledger.nearest(address)
    if region is None or distance(address, region.address, region.size) > max(_NEAR, region.size):
        return None
    if named := [part for part in region.parts or () if part.name]:
        return nearest_part(named, address, "module")
    notes, noun = note("allocated", at_origin(region.made)), "allocation"
    if region.state is State.FREED:
        notes, noun = notes + note("freed", at_origin(region.freed)), "allocation that was freed"
    return Target(sized(region.size, noun), region.address, region.size, tuple(notes))


def where_is(target: Target | None, address: int, size: int) -> str:
    if target:
        return target.relation(address, size)
    if (address + _NULL_PAGE) % 2**64 < 2 * _NULL_PAGE:
        return f"through a null pointer ({address:#x})"
    return f"at {address:#x}, which is near no memory of the device"
