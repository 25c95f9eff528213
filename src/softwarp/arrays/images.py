"""HSAIL's images and samplers."""

from collections.abc import Sequence

import numpy as np

from softwarp.abi import hsa as hsa_abi
from softwarp.abi import images as image_abi
from softwarp.arrays.array import DeviceArray
from softwarp.arrays.handles import Handled, one_of
from softwarp.arrays.texture import FILTERS, mipmap_levels
from softwarp.devices.cpu import cpu_backend
from softwarp.devices.images import describe_image
from softwarp.errors import ArrayError

_Field = image_abi.Image


class Image(Handled):
    """For a parameter of the type `roimg`, `woimg` or `rwimg`. It shares the array's memory.

    The array's axes are the layer, z, y and x, as far as the geometry has them, and then the
    channels if there are several. A list of arrays is a mipmap, largest first.
    """

    _types = ("roimg", "woimg", "rwimg")

    def __init__(
        self,
        array: DeviceArray | Sequence[DeviceArray],
        geometry: str,
        channel_order: str,
        channel_type: str,
    ) -> None:
        levels = self._levels = mipmap_levels(array)
        axes = one_of("geometry", geometry, hsa_abi.GEOMETRIES)
        one_of("channel_order", channel_order, hsa_abi.CHANNEL_ORDERS)
        dtype = np.dtype(one_of("channel_type", channel_type, hsa_abi.CHANNEL_TYPES)[0])
        extents = dict(zip(axes, (*levels[0].shape, 1, 1, 1), strict=False))
        try:
            fields = hsa_abi.image_fields(geometry, channel_order, channel_type, extents)
        except ValueError as error:
            raise ArrayError(str(error)) from None
        channels, storage = fields[_Field.CHANNELS], []
        for number, level in enumerate(levels):
            sizes = [n if axis == "array" else max(1, n >> number) for axis, n in extents.items()]
            shape = (*sizes, *[channels] * (channels > 1))
            if (level.shape, level.dtype) != (shape, dtype) or not level.size:
                raise ArrayError(
                    f"level {number} must be {dtype} of shape {shape}, not {level.dtype} of shape"
                    f" {level.shape}"
                )
            storage.append((level.ptr, sizes[-1] * channels * dtype.itemsize))
        self._backend = levels[0]._backend
        self._descriptor = describe_image(self._backend, fields, storage)
        self._address = self._descriptor.address


class Sampler(Handled):
    """For a parameter of the type `samp`. The words are those of HSAIL."""

    _types = ("samp",)

    def __init__(
        self,
        coord: str = "unnormalized",
        filter: str = "nearest",
        addressing: str = "clamp_to_edge",
        *,
        mipmap_filter: str = "nearest",
    ) -> None:
        normalised = one_of("coord", coord, {"unnormalized": False, "normalized": True})
        one_of("addressing", addressing, hsa_abi.ADDRESSING)
        if addressing.endswith("repeat") and not normalised:
            raise ArrayError(f"the addressing `{addressing}` needs normalised coordinates")
        fields = hsa_abi.sampler_fields(normalised, one_of("filter", filter, FILTERS), addressing)
        fields[_Field.LINEAR_LEVELS] = one_of("mipmap_filter", mipmap_filter, FILTERS)
        self._backend = cpu_backend()
        self._descriptor = describe_image(self._backend, fields, [(0, 0)])
        self._address = self._descriptor.address
