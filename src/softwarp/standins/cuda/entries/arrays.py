"""The arrays and mipmaps that textures and surfaces lie in."""

from softwarp.abi.images import Channel
from softwarp.standins.bridge import raw
from softwarp.standins.bridge.entries import Triple, UInt, entry
from softwarp.standins.cuda.images import CUBEMAP, LAYERED, Array, Mipmap, Texel
from softwarp.standins.cuda.machine import finish_all
from softwarp.standins.cuda.status import Status, require

_FORMATS = {
    0x01: (Channel.UNSIGNED, 1), 0x02: (Channel.UNSIGNED, 2), 0x03: (Channel.UNSIGNED, 4),
    0x08: (Channel.SIGNED, 1), 0x09: (Channel.SIGNED, 2), 0x0A: (Channel.SIGNED, 4),
    0x10: (Channel.FLOAT, 2), 0x20: (Channel.FLOAT, 4),
}  # fmt: skip
_KINDS = (Channel.SIGNED, Channel.UNSIGNED, Channel.FLOAT)  # of cudaChannelFormatKind


def driver_texel(format_: int, channels: int) -> Texel:
    require(format_ in _FORMATS and channels in (1, 2, 4))
    return Texel(*_FORMATS[format_], channels)


def runtime_texel(description: int) -> Texel:
    *widths, kind = raw.get(description, "5i")
    channels = sum(map(bool, widths))
    alike = widths == [widths[0]] * channels + [0] * (4 - channels)
    require(alike and channels in (1, 2, 4) and 0 <= kind < 3, Status.INVALID_CHANNEL_DESCRIPTOR)
    require((_KINDS[kind], widths[0] / 8) in _FORMATS.values(), Status.INVALID_CHANNEL_DESCRIPTOR)
    return Texel(_KINDS[kind], widths[0] // 8, channels)


@entry("cuArrayCreate_v2")
def create_array(out: int, description: int) -> None:
    width, height, format_, channels = raw.get(description, "NNII")
    raw.put(out, "P", Array(driver_texel(format_, channels), (width, height, 0), 0).handle)


@entry("cuArray3DCreate_v2")
def create_volume(out: int, description: int) -> None:
    width, height, depth, format_, channels, flags = raw.get(description, "3N3I")
    raw.put(out, "P", Array(driver_texel(format_, channels), (width, height, depth), flags).handle)


@entry("cuMipmappedArrayCreate")
def create_mipmap(out: int, description: int, levels: UInt) -> None:
    width, height, depth, format_, channels, flags = raw.get(description, "3N3I")
    raw.put(
        out,
        "P",
        Mipmap(driver_texel(format_, channels), (width, height, depth), flags, levels).handle,
    )


@entry("cudaMallocArray")
def allocate_array(out: int, description: int, width: int, height: int, flags: UInt) -> None:
    require(not flags & (LAYERED | CUBEMAP))
    raw.put(out, "P", Array(runtime_texel(description), (width, height, 0), flags).handle)


@entry("cudaMalloc3DArray")
def allocate_volume(out: int, description: int, extent: Triple, flags: UInt) -> None:
    raw.put(out, "P", Array(runtime_texel(description), raw.get(extent, "3N"), flags).handle)


@entry("cudaMallocMipmappedArray")
def allocate_mipmap(out: int, description: int, extent: Triple, levels: UInt, flags: UInt) -> None:
    raw.put(
        out, "P", Mipmap(runtime_texel(description), raw.get(extent, "3N"), flags, levels).handle
    )


@entry("cuMipmappedArrayGetLevel cudaGetMipmappedArrayLevel")
def get_level(out: int, mipmap: Mipmap, level: UInt) -> None:
    require(level < len(mipmap.levels))
    raw.put(out, "P", mipmap.levels[level].handle)


@entry("cuArrayDestroy cudaFreeArray")
def destroy_array(handle: int) -> None:
    if handle:
        finish_all()
        Array.find(handle).destroy()


@entry("cuMipmappedArrayDestroy cudaFreeMipmappedArray")
def destroy_mipmap(mipmap: Mipmap) -> None:
    finish_all()
    mipmap.destroy()


@entry("cudaGetChannelDesc")
def get_channels(out: int, array: Array) -> None:
    kind, size, channels = array.texel
    raw.put(out, "5i", *[8 * size] * channels, *[0] * (4 - channels), _KINDS.index(kind))


@entry("cudaArrayGetInfo")
def describe_array(description: int, extent: int, flags: int, array: Array) -> None:
    if description:
        get_channels(description, array)
    raw.put_if_wanted(extent, "3N", *array.extent)
    raw.put_if_wanted(flags, "I", array.flags)


@entry("cuArray3DGetDescriptor_v2")
def describe_volume(out: int, array: Array) -> None:
    raw.put(out, "3N3I", *array.extent, _format_of(array), array.texel.channels, array.flags)


@entry("cuArrayGetDescriptor_v2")
def describe_plane(out: int, array: Array) -> None:
    raw.put(out, "2N2I", *array.extent[:2], _format_of(array), array.texel.channels)


def _format_of(array: Array) -> int:
    return next(number for number, pair in _FORMATS.items() if pair == array.texel[:2])
