"""Textures and surfaces."""

from softwarp.abi.images import Addressing, Channel, Image
from softwarp.standins.bridge import raw
from softwarp.standins.bridge.entries import entry
from softwarp.standins.cuda.allocations import check_range
from softwarp.standins.cuda.entries.arrays import driver_texel, runtime_texel
from softwarp.standins.cuda.images import (
    ADDRESS_MODES,
    SURFACE,
    Array,
    ImageObject,
    Mipmap,
    Resource,
    Texel,
    require_within,
    resource_of,
)
from softwarp.standins.cuda.machine import finish_all
from softwarp.standins.cuda.status import Status, explained, require
from softwarp.targets import PITCH_ALIGNMENT, TEXTURE_ALIGNMENT

_ARRAY, _MIPMAP, _LINEAR, _PITCHED = range(4)
_READ_AS_INTEGER, _NORMALISED_COORDINATES, _SRGB = 1, 2, 16


def _require_aligned(what: str, number: int, alignment: int) -> None:
    if number % alignment:
        raise explained(
            f"a texture's {what} is no multiple of {alignment}, and a GPU refuses that."
            " Use a whole allocation, from cudaMallocPitch if it has rows"
        )


def _check_runtime_sampling(texel: Texel, filters: bool, normalises: bool) -> None:
    if texel.kind is Channel.FLOAT:
        return
    if normalises and texel.size == 4:
        cause = (
            "a GPU cannot read 32-bit integers as normalised floats: use cudaReadModeElementType"
        )
        raise explained(cause, Status.INVALID_NORM_SETTING)
    if filters and not normalises:
        cause = "a GPU filters only floats: use cudaFilterModePoint, or cudaReadModeNormalizedFloat"
        raise explained(cause, Status.INVALID_FILTER_SETTING)


def _resource(description: int, *, of_runtime: bool) -> Resource:
    kind, first = raw.get(description, "iP")
    if kind in (_ARRAY, _MIPMAP):
        return resource_of([Array.find(first)] if kind == _ARRAY else Mipmap.find(first).levels)
    require(kind in (_LINEAR, _PITCHED))
    texel = (
        runtime_texel(description + 16)
        if of_runtime
        else driver_texel(*raw.get(description + 16, "II"))
    )
    size, height, pitch = raw.get(description + (40 if of_runtime else 24), "3N")
    _require_aligned("address", first, TEXTURE_ALIGNMENT)
    check_range(first, 1)  # NVIDIA's own samples declare more than they have allocated
    if kind == _PITCHED:
        require(size and height and size * texel.bytes <= pitch)
        _require_aligned("pitch", pitch, PITCH_ALIGNMENT)
        require_within((size, height, pitch), "maxTexture2DLinear")
        return Resource(texel, {Image.WIDTH: size, Image.HEIGHT: height}, [(first, pitch)])
    require_within([size // texel.bytes], "maxTexture1DLinear")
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
    require({*filters} <= {0, 1})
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
    (kind,) = raw.get(resource, "i")
    filters = kind != _LINEAR and (linear or (kind == _MIPMAP and fields[12]))
    _check_runtime_sampling(levels.texel, filters, normalised_values)
    _create_texture(out, levels, [*fields[:3]], [*fields[6:10]], (linear, fields[12]), flags, view)


@entry("cuSurfObjectCreate cudaCreateSurfaceObject")
def create_surface(out: int, resource: int) -> None:
    require(out and raw.get(resource, "i") == (_ARRAY,))
    if not Array.find(raw.get(resource, "iP")[1]).flags & SURFACE:
        raise explained("a GPU makes a surface only of an array with cudaArraySurfaceLoadStore")
    raw.put(out, "Q", ImageObject(_resource(resource, of_runtime=False), {}).descriptor.address)


@entry("cuTexObjectDestroy cuSurfObjectDestroy cudaDestroyTextureObject cudaDestroySurfaceObject")
def destroy_object(address: int) -> None:
    if address:
        finish_all()
        ImageObject.at(address).destroy()
