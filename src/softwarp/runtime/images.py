"""Writes the descriptors through which kernels reach textures and surfaces."""

import ctypes
from collections.abc import Mapping, Sequence

from softwarp._image_abi import IMAGE_MAGIC, Image
from softwarp.runtime.backend import Backend, Memory


def describe_image(
    backend: Backend, fields: Mapping[Image, int], levels: Sequence[tuple[int, int]]
) -> Memory:
    """Each level is an address and the bytes in a row. Fields that are not given are zero."""
    complete = {**fields, Image.TAG: IMAGE_MAGIC, Image.LEVELS: len(levels)}
    words = [*(complete.get(field, 0) for field in Image), *(n for level in levels for n in level)]
    packed = (ctypes.c_uint64 * len(words))(*words)
    descriptor = backend.allocate(ctypes.sizeof(packed))
    descriptor.write(0, ctypes.addressof(packed), descriptor.size)
    return descriptor
