"""How a block's threads are dealt to the lanes of vectors."""

import math
from dataclasses import dataclass
from functools import cached_property

from softwarp.ir import I32, I64, Type

Triple = tuple[int, int, int]
NARROW = 8  # lanes that are few enough to gather in line


@dataclass(frozen=True)
class Layout:
    """A warp is a tile of the block, or if `tile` is None, the next `lanes` threads in order."""

    block: Triple
    lanes: int
    tile: Triple | None
    lockstep: bool = False  # lanes without a thread run too
    short_rows: int = 0  # their length, if the kernel itself cuts the tile's rows into such

    @cached_property
    def tiles(self) -> Triple:
        """How many warps there are along each axis."""
        if self.tile is None:
            return -(-math.prod(self.block) // self.lanes), 1, 1
        x, y, z = (-(-size // side) for size, side in zip(self.block, self.tile, strict=True))
        return x, y, z

    @property
    def warps(self) -> int:
        return math.prod(self.tiles)

    @cached_property
    def row_length(self) -> int:
        """How many consecutive lanes differ only along one axis."""
        return self.short_rows or next((side for side in self.tile or () if side > 1), self.lanes)

    @property
    def rows(self) -> int:
        return self.lanes // self.row_length

    def positions(self, axis: int) -> tuple[int, ...]:
        """Each lane's coordinate in its tile."""
        assert self.tile
        step = math.prod(self.tile[:axis])
        return tuple(lane // step % self.tile[axis] for lane in range(self.lanes))

    @cached_property
    def full_mask(self) -> int:
        """The lanes that hold a thread in some warp. The others are padding."""
        if self.lockstep:
            return (1 << self.lanes) - 1
        if self.tile is None:
            return (1 << min(self.lanes, math.prod(self.block))) - 1
        places = zip(*map(self.positions, range(3)), strict=True)
        return sum(
            all(map(int.__lt__, place, self.block)) << lane for lane, place in enumerate(places)
        )

    @property
    def mask_type(self) -> Type:
        return I64 if self.lanes > 32 else I32


def tiled(block: Triple, lanes: int) -> Layout:
    """At most `lanes` wide, with each side of the tile a power of two."""
    x = min(lanes, _power_of_two(block[0]))
    y = min(lanes // x, _power_of_two(block[1]))
    z = min(lanes // x // y, _power_of_two(block[2]))
    return Layout(block, x * y * z, (x, y, z))


def faithful(block: Triple, lanes: int) -> Layout:
    """The warps that a GPU forms, as tiles where that comes to the same."""
    last = max((axis for axis in range(3) if block[axis] > 1), default=0)
    tile, room = [1, 1, 1], lanes
    for axis in range(last):
        tile[axis] = math.gcd(room, block[axis])
        if tile[axis] not in (room, block[axis]):
            return Layout(block, lanes, None)
        room //= tile[axis]
    tile[last] = room
    return Layout(block, lanes, (tile[0], tile[1], tile[2]))


def _power_of_two(at_least: int) -> int:
    return 1 << (at_least - 1).bit_length()
