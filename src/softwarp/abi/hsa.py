"""HSAIL's part of the contract with the runtime: its objects and small addresses."""

from collections.abc import Mapping
from enum import IntEnum

from softwarp.abi.images import Addressing, Channel, Image

# In the small machine model, a global address is the low half of the real one, and lies below these
# two windows of flat addresses.
SMALL_GROUP_WINDOW, SMALL_PRIVATE_WINDOW, SMALL_WINDOW_SIZE = 0xF000_0000, 0xF800_0000, 1 << 27
NANOSECONDS_PER_TICK = 10
PACKET_SIZE = 64


class QueueField(IntEnum):
    """Offsets. Up to ID they are those of the HSA runtime's `hsa_queue_t`."""

    TYPE, FEATURES, BASE_ADDRESS, DOORBELL, SIZE, ID = 0, 4, 8, 16, 24, 32
    WRITE_INDEX, READ_INDEX, END = 40, 48, 64


# The tables that follow are in the order of BRIG's numbers.
GEOMETRIES = {
    "1d": ("width",), "2d": ("height", "width"), "3d": ("depth", "height", "width"),
    "1da": ("array", "width"), "2da": ("array", "height", "width"), "1db": ("width",),
    "2ddepth": ("height", "width"), "2dadepth": ("array", "height", "width"),
}  # fmt: skip
# For red, green, blue and alpha: the channel in memory, or `-` for 0 and `+` for 1.
CHANNEL_ORDERS = {
    "a": "---0", "r": "0--+", "rx": "0--+", "rg": "01-+", "rgx": "01-+", "ra": "0--1",
    "rgb": "012+", "rgbx": "012+", "rgba": "0123", "bgra": "2103", "argb": "1230", "abgr": "3210",
    "srgb": "012+", "srgbx": "012+", "srgba": "0123", "sbgra": "2103", "intensity": "0000",
    "luminance": "000+", "depth": "0--+", "depth_stencil": "0--+",
}  # fmt: skip
# The NumPy type of each channel, or of a whole texel and then the widths of its fields.
CHANNEL_TYPES: dict[str, tuple[str, bytes]] = {
    "snorm_int8": ("i1", b""), "snorm_int16": ("i2", b""), "unorm_int8": ("u1", b""),
    "unorm_int16": ("u2", b""), "unorm_int24": ("u4", bytes([24])),
    "unorm_short_555": ("u2", bytes([5, 5, 5])), "unorm_short_565": ("u2", bytes([5, 6, 5])),
    "unorm_int_101010": ("u4", bytes([10, 10, 10])), "signed_int8": ("i1", b""),
    "signed_int16": ("i2", b""), "signed_int32": ("i4", b""), "unsigned_int8": ("u1", b""),
    "unsigned_int16": ("u2", b""), "unsigned_int32": ("u4", b""), "half_float": ("f2", b""),
    "float": ("f4", b""),
}  # fmt: skip
ADDRESSING = {
    "undefined": Addressing.CLAMP, "clamp_to_edge": Addressing.CLAMP,
    "clamp_to_border": Addressing.BORDER, "repeat": Addressing.WRAP,
    "mirrored_repeat": Addressing.MIRROR,
}  # fmt: skip
SAMPLER_SIGNATURE = 1 << 16

_EXTENTS = {
    "width": Image.WIDTH,
    "height": Image.HEIGHT,
    "depth": Image.DEPTH,
    "array": Image.LAYERS,
}
_KINDS = {"u": Channel.UNSIGNED, "i": Channel.SIGNED, "f": Channel.FLOAT}
_ONE = 0x3F80_0000


def signature(geometry: int, read_as: Channel) -> int:
    """What an instruction compares, so that it never takes an image for one of another kind."""
    return 1 + geometry << 8 | read_as


def _channel_types_for(order: str) -> list[str]:
    plain = [name for name, (_, fields) in CHANNEL_TYPES.items() if not fields]
    if order.startswith("depth"):
        return ["unorm_int24", "float"] + ["unorm_int16"] * (order == "depth")
    if order in ("rgb", "rgbx"):
        return [name for name, (_, fields) in CHANNEL_TYPES.items() if len(fields) == 3]
    if order in ("bgra", "argb", "abgr"):
        return [name for name in plain if name.endswith("int8")]
    if order in ("intensity", "luminance"):
        return [name for name in plain if "signed" not in name]
    return ["unorm_int8"] if order.startswith("s") else plain


def image_fields(
    geometry: str, order: str, type_: str, extents: Mapping[str, int]
) -> dict[Image, int]:
    """Raises ValueError for a format that HSAIL lacks."""
    if type_ not in (allowed := _channel_types_for(order)):
        raise ValueError(f"the channel order `{order}` takes {', '.join(allowed)}, not {type_}")
    if geometry.endswith("depth") != order.startswith("depth"):
        raise ValueError("the geometries and the channel orders for depth go only with each other")
    swizzle, (dtype, widths) = CHANNEL_ORDERS[order], CHANNEL_TYPES[type_]
    kind, size = dtype[0], int(dtype[1])
    channels = len({*swizzle} - {"-", "+"}) + (order == "depth_stencil")
    read_as = _KINDS[kind] if "signed" in type_ else Channel.FLOAT
    is_opaque = swizzle[3] == "+" and not order.endswith("x")
    return {
        **{_EXTENTS[axis]: extents[axis] for axis in GEOMETRIES[geometry]},
        Image.CHANNEL_KIND: _KINDS[kind],
        Image.CHANNEL_SIZE: size,
        Image.CHANNELS: 1 if widths else channels,
        Image.NORMALISED_VALUES: "norm" in type_,
        Image.BORDER_A: is_opaque * (_ONE if read_as is Channel.FLOAT else 1),
        Image.SWIZZLE: int.from_bytes(swizzle.encode(), "little"),
        Image.FIELD_WIDTHS: int.from_bytes(widths, "little"),
        Image.SRGB: order.startswith("s"),
        Image.SIGNATURE: signature([*GEOMETRIES].index(geometry), read_as),
        Image.BRIG_ORDER: [*CHANNEL_ORDERS].index(order),
        Image.BRIG_TYPE: [*CHANNEL_TYPES].index(type_),
    }


def sampler_fields(normalised: bool, linear: bool, addressing: str) -> dict[Image, int]:
    return {
        **dict.fromkeys(
            (Image.ADDRESS_X, Image.ADDRESS_Y, Image.ADDRESS_Z), ADDRESSING[addressing]
        ),
        Image.CHANNELS: 1,
        Image.CHANNEL_SIZE: 1,
        Image.NORMALISED_COORDINATES: normalised,
        Image.LINEAR: linear,
        Image.SIGNATURE: SAMPLER_SIGNATURE,
        Image.BRIG_ADDRESSING: [*ADDRESSING].index(addressing),
    }
