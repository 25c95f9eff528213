"""Writes the descriptors through which kernels reach textures and surfaces."""

import ctypes
from collections.abc import Mapping, Sequence

from softwarp.abi.images import Image, descriptor_words
from softwarp.devices.backend import Backend, Memory


def describe_image(
    backend: Backend, fields: Mapping[Image, int], levels: Sequence[tuple[int, int]]
) -> Memory:
    for address, _ in levels:  # the runtime writes to surfaces
        backend.expose(address)
    words = descriptor_words(fields, levels)
    packed = (ctypes.c_uint64 * len(words))(*words)
    descriptor = backend.allocate(ctypes.sizeof(packed))
    descriptor.write(0, ctypes.addressof(packed), descriptor.size)
    return descriptor
