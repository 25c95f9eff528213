"""The part of the contract with the runtime that is about textures, surfaces and images."""

from collections.abc import Mapping, Sequence
from enum import IntEnum, auto

IMAGE_MAGIC = 0x45_47_41_4D_49_57_53
MAX_LEVELS = 18


class Image(IntEnum):
    """The 64-bit words of a descriptor, which lies in device memory. Its address is the handle.

    After them come each level's address and the bytes in each of its rows.
    """

    TAG = 0
    CHANNEL_KIND = auto()
    CHANNEL_SIZE = auto()
    CHANNELS = auto()
    WIDTH = auto()
    HEIGHT = auto()  # 0 where the image has no such dimension, as for the next three
    DEPTH = auto()
    LAYERS = auto()
    SAMPLES = auto()
    LEVELS = auto()
    NORMALISED_VALUES = auto()  # integers are read as floats from 0 or -1 to 1
    NORMALISED_COORDINATES = auto()
    LINEAR = auto()
    LINEAR_LEVELS = auto()
    ADDRESS_X = auto()
    ADDRESS_Y = auto()
    ADDRESS_Z = auto()
    BORDER_R = auto()
    BORDER_G = auto()
    BORDER_B = auto()
    BORDER_A = auto()
    # Only HSAIL's images have these.
    SWIZZLE = auto()  # four characters, as in `_hsa_abi.CHANNEL_ORDERS`
    FIELD_WIDTHS = auto()  # a byte for each channel of a packed texel, from the highest
    SRGB = auto()
    SIGNATURE = auto()
    BRIG_ORDER = auto()
    BRIG_TYPE = auto()
    BRIG_ADDRESSING = auto()


def descriptor_words(fields: Mapping[Image, int], levels: Sequence[tuple[int, int]]) -> list[int]:
    """Each level is an address and the bytes in a row. Fields that are not given are zero."""
    complete = {**fields, Image.TAG: IMAGE_MAGIC, Image.LEVELS: len(levels)}
    return [*(complete.get(field, 0) for field in Image), *(n for level in levels for n in level)]


class Channel(IntEnum):
    UNSIGNED = 0
    SIGNED = auto()
    FLOAT = auto()


class Addressing(IntEnum):
    """With the numbers that `txq` gives."""

    WRAP = 0
    MIRROR = 1
    CLAMP = 3
    BORDER = 4


class ImageOperand(IntEnum):
    """The operands of every service on images."""

    IMAGE = 0
    SAMPLER = auto()  # the descriptor whose addressing and filters apply
    DIMENSIONS = auto()
    GEOMETRY = auto()
    MODE = auto()  # a Level, a component, a BeyondEdge or an ImageQuery
    SAMPLE = auto()
    LAYER = auto()
    LEVEL = auto()  # of a texel that is read or written
    X = auto()
    Y = auto()
    Z = auto()
    OFFSET_X = auto()
    OFFSET_Y = auto()
    OFFSET_Z = auto()
    SIZE = auto()  # of each element of an unformatted access
    ELEMENTS = auto()
    VALUE_0 = auto()  # the data, the level, or the two gradients
    VALUE_1 = auto()
    VALUE_2 = auto()
    VALUE_3 = auto()
    VALUE_4 = auto()
    VALUE_5 = auto()


class Geometry(IntEnum):
    """Flags."""

    LAYERED = 1
    CUBE = 2
    SAMPLES = 4
    REAL = 8  # the coordinates are floats
    HSA = 16  # the border is the image's, and integer coordinates are filtered too


class Level(IntEnum):
    """How a level is chosen, which is also how many operands that takes."""

    BASE = 0
    LEVEL = auto()
    GRAD = auto()


class BeyondEdge(IntEnum):
    TRAP = 0
    CLAMP = auto()
    ZERO = auto()


class Reduction(IntEnum):
    ADD = 0
    MIN = auto()
    MAX = auto()
    AND = auto()
    OR = auto()


class ImageQuery(IntEnum):
    WIDTH = 0
    HEIGHT = auto()
    DEPTH = auto()
    CHANNEL_DATA_TYPE = auto()
    CHANNEL_ORDER = auto()
    ARRAY_SIZE = auto()
    NUM_MIPMAP_LEVELS = auto()
    NUM_SAMPLES = auto()
    NORMALIZED_COORDS = auto()
    FORCE_UNNORMALIZED_COORDS = auto()
    FILTER_MODE = auto()
    ADDR_MODE_0 = auto()
    ADDR_MODE_1 = auto()
    ADDR_MODE_2 = auto()
    MEMORY_LAYOUT = auto()
