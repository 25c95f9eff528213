"""Device arrays as textures and surfaces."""

from collections.abc import Sequence

import numpy as np

from softwarp.abi.images import MAX_LEVELS, Addressing, Channel, Image
from softwarp.arrays.array import DeviceArray
from softwarp.arrays.handles import Handled, one_of
from softwarp.devices.images import describe_image
from softwarp.errors import ArrayError

_WIDTH = Image.WIDTH
_HEIGHT = Image.HEIGHT
_DEPTH = Image.DEPTH
_LAYERS = Image.LAYERS
_SAMPLES = Image.SAMPLES
_FACES = Image.TAG  # no field: there are always six
# What the array's axes are, from the first on.
_GEOMETRIES = {
    "1d": (_WIDTH,),
    "2d": (_HEIGHT, _WIDTH),
    "3d": (_DEPTH, _HEIGHT, _WIDTH),
    "a1d": (_LAYERS, _WIDTH),
    "a2d": (_LAYERS, _HEIGHT, _WIDTH),
    "cube": (_FACES, _HEIGHT, _WIDTH),
    "acube": (_LAYERS, _FACES, _HEIGHT, _WIDTH),
    "2dms": (_SAMPLES, _HEIGHT, _WIDTH),
    "a2dms": (_LAYERS, _SAMPLES, _HEIGHT, _WIDTH),
}
_CHANNELS = {
    **dict.fromkeys(("uint8", "uint16", "uint32"), Channel.UNSIGNED),
    **dict.fromkeys(("int8", "int16", "int32"), Channel.SIGNED),
    **dict.fromkeys(("float16", "float32"), Channel.FLOAT),
}
FILTERS = {"nearest": False, "linear": True}
_ADDRESSING = {mode.name.lower(): mode for mode in Addressing}


class Texture(Handled):
    """Passed to a kernel where it takes a texture or surface object. It shares the array's memory.

    A further last axis of 1, 2 or 4 holds channels. A list of arrays is a mipmap, largest first.
    """

    def __init__(
        self,
        array: DeviceArray | Sequence[DeviceArray],
        geometry: str,
        *,
        filter: str = "nearest",
        mipmap_filter: str = "nearest",
        address: str | Sequence[str] = "clamp",
        border: Sequence[float] = (0, 0, 0, 0),
        normalized_coordinates: bool = False,
        normalized_values: bool = False,
    ) -> None:
        levels = self._levels = mipmap_levels(array)
        base, axes = levels[0], one_of("geometry", geometry, _GEOMETRIES)
        self._backend = base._backend
        kind = one_of("dtype", base.dtype.name, _CHANNELS)
        if normalized_values and (kind is Channel.FLOAT or base.dtype.itemsize == 4):
            raise ArrayError("`normalized_values` needs integers of 8 or 16 bits")
        real = kind is Channel.FLOAT or bool(normalized_values)
        if not real and "linear" in (filter, mipmap_filter):
            raise ArrayError("a linear filter needs floats, or `normalized_values`")
        fields = _extents(levels, axes) | _addressing(address) | _border(border, real)
        fields |= {
            Image.CHANNEL_KIND: kind,
            Image.CHANNEL_SIZE: base.dtype.itemsize,
            Image.LINEAR: one_of("filter", filter, FILTERS),
            Image.LINEAR_LEVELS: one_of("mipmap_filter", mipmap_filter, FILTERS),
            Image.NORMALISED_COORDINATES: bool(normalized_coordinates),
            Image.NORMALISED_VALUES: bool(normalized_values),
        }
        texel = base.dtype.itemsize * fields[Image.CHANNELS]
        storage = [(level.ptr, level.shape[len(axes) - 1] * texel) for level in levels]
        self._descriptor = describe_image(self._backend, fields, storage)
        self._address = self._descriptor.address


def mipmap_levels(array: DeviceArray | Sequence[DeviceArray]) -> list[DeviceArray]:
    given = array if isinstance(array, list | tuple) else [array]
    levels = [level for level in given if isinstance(level, DeviceArray)]
    if not 0 < len(levels) == len(given) <= MAX_LEVELS:
        raise ArrayError(
            f"a texture or image needs a device array, or a list of up to {MAX_LEVELS}"
        )
    if any(level._backend.name != "cpu" for level in levels):
        raise ArrayError("a texture or image can be made only on the device 'cpu'")
    if not all(level.is_contiguous for level in levels):
        raise ArrayError("a texture or image needs arrays that are contiguous")
    return levels


def _extents(levels: list[DeviceArray], axes: tuple[Image, ...]) -> dict[Image, int]:
    base = levels[0]
    sizes, channels = dict(zip(axes, base.shape, strict=False)), base.shape[len(axes) :]
    if len(sizes) < len(axes) or channels not in ((), (1,), (2,), (4,)) or not base.size:
        raise ArrayError(
            f"this geometry needs {len(axes)} axes and maybe 1, 2 or 4 channels, not {base.shape}"
        )
    if _FACES in sizes and (sizes[_FACES] != 6 or sizes[_WIDTH] != sizes[_HEIGHT]):
        raise ArrayError(f"a cubemap needs six square faces, not {base.shape}")
    for number, level in enumerate(levels):
        halved = (
            max(1, n >> number) if axis in (_WIDTH, _HEIGHT, _DEPTH) else n
            for axis, n in sizes.items()
        )
        if (level.shape, level.dtype) != (shape := (*halved, *channels), base.dtype):
            raise ArrayError(f"level {number} must be {base.dtype} of shape {shape}")
    sizes.pop(_FACES, None)
    return sizes | {Image.CHANNELS: channels[0] if channels else 1}


def _addressing(address: str | Sequence[str]) -> dict[Image, int]:
    modes = list(address) if isinstance(address, list | tuple) else [address] * 3
    axes = (Image.ADDRESS_X, Image.ADDRESS_Y, Image.ADDRESS_Z)
    padded = (*modes, "clamp", "clamp", "clamp")
    return {
        axis: one_of("address", mode, _ADDRESSING) for axis, mode in zip(axes, padded, strict=False)
    }


def _border(border: Sequence[float], real: bool) -> dict[Image, int]:
    try:
        colour = (
            np.array(border, np.float32) if real else np.array(border, np.int64).astype(np.uint32)
        )
        channels = (Image.BORDER_R, Image.BORDER_G, Image.BORDER_B, Image.BORDER_A)
        return dict(zip(channels, map(int, colour.view(np.uint32)), strict=True))
    except (TypeError, ValueError, OverflowError):
        raise ArrayError(f"a texture's border is four numbers, not {border!r}") from None
