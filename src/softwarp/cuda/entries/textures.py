"""Arrays, textures and surfaces."""

from softwarp._image_abi import Addressing, Channel, Image
from softwarp.cuda import raw
from softwarp.cuda.allocations import check_range
from softwarp.cuda.api import Triple, UInt, entry
from softwarp.cuda.images import (
    ADDRESS_MODES,
    Array,
    ImageObject,
    Mipmap,
    Resource,
    Texel,
    resource_of,
)
from softwarp.cuda.status import Status, require
from softwarp.cuda.streams import finish_all

_FORMATS = {
    0x01: (Channel.UNSIGNED, 1), 0x02: (Channel.UNSIGNED, 2), 0x03: (Channel.UNSIGNED, 4),
    0x08: (Channel.SIGNED, 1), 0x09: (Channel.SIGNED, 2), 0x0A: (Channel.SIGNED, 4),
    0x10: (Channel.FLOAT, 2), 0x20: (Channel.FLOAT, 4),
}  # fmt: skip
_KINDS = (Channel.SIGNED, Channel.UNSIGNED, Channel.FLOAT)  # of cudaChannelFormatKind
_ARRAY, _MIPMAP, _LINEAR, _PITCHED = range(4)
_READ_AS_INTEGER, _NORMALISED_COORDINATES, _SRGB = 1, 2, 16


def _driver_texel(format_: int, channels: int) -> Texel:
    require(format_ in _FORMATS and channels in (1, 2, 4))
    return Texel(*_FORMATS[format_], channels)


def _runtime_texel(description: int) -> Texel:
    *widths, kind = raw.get(description, "5i")
    channels = sum(map(bool, widths))
    alike = widths == [widths[0]] * channels + [0] * (4 - channels)
    require(alike and channels in (1, 2, 4) and 0 <= kind < 3, Status.INVALID_CHANNEL_DESCRIPTOR)
    require((_KINDS[kind], widths[0] / 8) in _FORMATS.values(), Status.INVALID_CHANNEL_DESCRIPTOR)
    return Texel(_KINDS[kind], widths[0] // 8, channels)


@entry("cuArrayCreate_v2")
def create_array(out: int, description: int) -> None:
    width, height, format_, channels = raw.get(description, "NNII")
    raw.put(out, "P", Array(_driver_texel(format_, channels), (width, height, 0), 0).handle)


@entry("cuArray3DCreate_v2")
def create_volume(out: int, description: int) -> None:
    width, height, depth, format_, channels, flags = raw.get(description, "3N3I")
    raw.put(out, "P", Array(_driver_texel(format_, channels), (width, height, depth), flags).handle)


@entry("cuMipmappedArrayCreate")
def create_mipmap(out: int, description: int, levels: UInt) -> None:
    width, height, depth, format_, channels, flags = raw.get(description, "3N3I")
    raw.put(
        out,
        "P",
        Mipmap(_driver_texel(format_, channels), (width, height, depth), flags, levels).handle,
    )


@entry("cudaMallocArray")
def allocate_array(out: int, description: int, width: int, height: int, flags: UInt) -> None:
    raw.put(out, "P", Array(_runtime_texel(description), (width, height, 0), flags).handle)


@entry("cudaMalloc3DArray")
def allocate_volume(out: int, description: int, extent: Triple, flags: UInt) -> None:
    raw.put(out, "P", Array(_runtime_texel(description), raw.get(extent, "3N"), flags).handle)


@entry("cudaMallocMipmappedArray")
def allocate_mipmap(out: int, description: int, extent: Triple, levels: UInt, flags: UInt) -> None:
    raw.put(
        out, "P", Mipmap(_runtime_texel(description), raw.get(extent, "3N"), flags, levels).handle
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


def _resource(description: int, *, of_runtime: bool) -> Resource:
    kind, first = raw.get(description, "iP")
    if kind in (_ARRAY, _MIPMAP):
        return resource_of([Array.find(first)] if kind == _ARRAY else Mipmap.find(first).levels)
    require(kind in (_LINEAR, _PITCHED))
    texel = (
        _runtime_texel(description + 16)
        if of_runtime
        else _driver_texel(*raw.get(description + 16, "II"))
    )
    size, height, pitch = raw.get(description + (40 if of_runtime else 24), "3N")
    if kind == _PITCHED:
        check_range(first, (height - 1) * pitch + size * texel.bytes, on_device=True)
        return Resource(texel, {Image.WIDTH: size, Image.HEIGHT: height}, [(first, pitch)])
    check_range(first, size, on_device=True)
    beyond_is_zero = {
        Image.ADDRESS_X: Addressing.BORDER,
        Image.BORDER_R: 0,
        Image.BORDER_G: 0,
        Image.BORDER_B: 0,
        Image.BORDER_A: 0,
    }
    return Resource(texel, {Image.WIDTH: size // texel.bytes, **beyond_is_zero}, [(first, size)])


def _create_texture(
    out: int,
    resource: Resource,
    modes: list[int],
    border: list[int],
    filters: tuple[int, int],
    flags: int,
    view: int,
) -> None:
    if view or flags & _SRGB:
        raise raw.unsupported("a texture with a resource view or sRGB")
    require(out and all(0 <= mode < len(ADDRESS_MODES) for mode in modes))
    texel = resource.texel
    sampling = {
        Image.LINEAR: filters[0],
        Image.LINEAR_LEVELS: filters[1],
        Image.NORMALISED_COORDINATES: bool(flags & _NORMALISED_COORDINATES),
        Image.NORMALISED_VALUES: not flags & _READ_AS_INTEGER
        and texel.kind is not Channel.FLOAT
        and texel.size < 4,
        **{Image(Image.ADDRESS_X + axis): ADDRESS_MODES[mode] for axis, mode in enumerate(modes)},
        **{Image(Image.BORDER_R + i): bits for i, bits in enumerate(border)},
    }
    raw.put(out, "Q", ImageObject(resource, sampling).descriptor.address)


def _within_levels(resource: Resource, bias: float, finest: float, coarsest: float) -> Resource:
    if len(resource.levels) > 1 and (bias or finest or coarsest % 1):
        raise raw.unsupported("a mipmap with a bias, a lower clamp or a fractional clamp")
    return resource._replace(
        levels=resource.levels[: 1 + int(max(0, min(coarsest, 64)))]
        if len(resource.levels) > 1
        else resource.levels
    )


@entry("cuTexObjectCreate")
def create_texture(out: int, resource: int, description: int, view: int) -> None:
    fields = raw.get(description, "3iiIIi3f4I")
    levels = _within_levels(_resource(resource, of_runtime=False), *fields[7:10])
    _create_texture(
        out, levels, [*fields[:3]], [*fields[10:]], (fields[3], fields[6]), fields[4], view
    )


@entry("cudaCreateTextureObject")
def create_runtime_texture(out: int, resource: int, description: int, view: int) -> None:
    fields = raw.get(description, "3iiii4IiIi3f")
    linear, normalised_values, srgb = fields[3:6]
    flags = (
        _READ_AS_INTEGER * (not normalised_values)
        | _NORMALISED_COORDINATES * bool(fields[10])
        | _SRGB * bool(srgb)
    )
    levels = _within_levels(_resource(resource, of_runtime=True), *fields[13:])
    _create_texture(out, levels, [*fields[:3]], [*fields[6:10]], (linear, fields[12]), flags, view)


@entry("cuSurfObjectCreate cudaCreateSurfaceObject")
def create_surface(out: int, resource: int) -> None:
    require(out and raw.get(resource, "i") == (_ARRAY,))
    raw.put(out, "Q", ImageObject(_resource(resource, of_runtime=False), {}).descriptor.address)


@entry("cuTexObjectDestroy cuSurfObjectDestroy cudaDestroyTextureObject cudaDestroySurfaceObject")
def destroy_object(address: int) -> None:
    if address:
        finish_all()
        ImageObject.at(address).destroy()
