"""Arrays, and the texture and surface objects that describe them to kernels."""

import operator
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from softwarp.abi.images import MAX_LEVELS, Addressing, Channel, Image
from softwarp.devices.images import describe_image
from softwarp.standins.cuda.allocations import KeptMemory
from softwarp.standins.cuda.attributes import image_limits
from softwarp.standins.cuda.machine import Owned, current, machine
from softwarp.standins.cuda.status import Status, explained, require
from softwarp.standins.cuda.work import Box, Extent

LAYERED, SURFACE, CUBEMAP, GATHER = 1, 2, 4, 8
_ALL_FLAGS = 0x1FF
ADDRESS_MODES = (Addressing.WRAP, Addressing.CLAMP, Addressing.MIRROR, Addressing.BORDER)


class Texel(NamedTuple):
    kind: Channel
    size: int  # of one channel
    channels: int

    @property
    def bytes(self) -> int:
        return self.size * self.channels


def require_within(sizes: Sequence[int], *names: str) -> None:
    """Within at least one of the device's limits that have these names."""
    if not any(all(map(operator.le, sizes, image_limits(name))) for name in names):
        given, most = (" x ".join(map(str, each)) for each in (sizes, image_limits(names[0])))
        raise explained(f"an image of {given} is refused by a GPU, whose {names[0]} is {most}")


def _check_shape(extent: Extent, flags: int) -> None:
    width, height, depth = extent
    require(width and flags <= _ALL_FLAGS and (depth if flags & LAYERED else height or not depth))
    sizes = [size for size in extent if size]
    shape = f"{len(sizes) - bool(flags & LAYERED)}D"
    if flags & CUBEMAP:
        require(width == height and (depth % 6 == 0 if flags & LAYERED else depth == 6))
        sizes, shape = [width, depth], "Cubemap"
    shape += "Layered" * bool(flags & LAYERED)
    require(not flags & GATHER or shape == "2D")
    if flags & SURFACE:
        require_within(sizes, f"maxSurface{shape}")
    elif shape == "3D":
        require_within(sizes, "maxTexture3D", "maxTexture3DAlt")
    else:
        require_within(sizes, f"maxTexture{shape}{'Gather' * bool(flags & GATHER)}")


class Array(Owned):
    """Its rows lie one after another."""

    def __init__(self, texel: Texel, extent: Extent, flags: int) -> None:
        width, height, depth = extent
        _check_shape(extent, flags)
        size = texel.bytes * width * (height or 1) * (depth or 1)
        self.storage = KeptMemory(current(), size)
        super().__init__()
        self.texel, self.extent, self.flags = texel, extent, flags

    def box(self, start: Extent, size: Extent) -> Box:
        """Both count bytes along x."""
        width, height, depth = self.extent
        limits = (width * self.texel.bytes, height or 1, depth or 1)
        require(all(a + b <= limit for a, b, limit in zip(start, size, limits, strict=True)))
        return Box(self.storage.address, limits[0], limits[1], on_device=True).at(*start)

    def destroy(self) -> None:
        super().destroy()
        self.storage.free()


class Mipmap(Owned):
    def __init__(self, texel: Texel, extent: Extent, flags: int, levels: int) -> None:
        width, height, depth = extent
        planes = flags & (LAYERED | CUBEMAP)
        count = max(
            1, min(levels, max(width, height, 0 if planes else depth).bit_length(), MAX_LEVELS)
        )

        def halved(size: int, level: int) -> int:
            return size and max(1, size >> level)

        self.levels = [
            Array(
                texel,
                (halved(width, i), halved(height, i), depth if planes else halved(depth, i)),
                flags,
            )
            for i in range(count)
        ]
        super().__init__()

    def destroy(self) -> None:
        super().destroy()
        for level in self.levels:
            level.destroy()


class Resource(NamedTuple):
    texel: Texel
    fields: dict[Image, int]
    levels: list[tuple[int, int]]


def resource_of(levels: Sequence[Array]) -> Resource:
    base = levels[0]
    width, height, depth = base.extent
    fields = {Image.WIDTH: width, Image.HEIGHT: height}
    if base.flags & LAYERED:
        fields[Image.LAYERS] = depth // 6 if base.flags & CUBEMAP else depth
    elif not base.flags & CUBEMAP:
        fields[Image.DEPTH] = depth
    return Resource(
        base.texel, fields, [(a.storage.address, a.extent[0] * a.texel.bytes) for a in levels]
    )


class ImageObject(Owned):
    """Programs know it by its descriptor's address, which is what kernels need."""

    by_address: dict[int, "ImageObject"] = {}  # noqa: RUF012 - one for the process

    def __init__(self, resource: Resource, sampling: Mapping[Image, int]) -> None:
        texel = resource.texel
        fields = {
            Image.CHANNEL_KIND: texel.kind,
            Image.CHANNEL_SIZE: texel.size,
            Image.CHANNELS: texel.channels,
        }
        super().__init__()
        self.descriptor = describe_image(
            machine().backend, {**sampling, **fields, **resource.fields}, resource.levels
        )
        self.by_address[self.descriptor.address] = self

    @classmethod
    def at(cls, address: int) -> "ImageObject":
        require(address in cls.by_address, Status.INVALID_VALUE)
        return cls.by_address[address]

    def destroy(self) -> None:
        super().destroy()
        self.by_address.pop(self.descriptor.address, None)
