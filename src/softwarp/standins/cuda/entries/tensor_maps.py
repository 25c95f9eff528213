"""Tensor maps, with the rules of the driver's reference. `abi/engines.py` has their layout."""

import struct
from collections.abc import Sequence

from softwarp.abi.engines import MOST_DIMENSIONS, TENSOR_MAP_SIZE, MapField, Stored
from softwarp.standins.bridge import raw
from softwarp.standins.bridge.entries import UInt, entry
from softwarp.standins.bridge.refusals import Refusal, note_cause
from softwarp.standins.cuda.machine import current
from softwarp.standins.cuda.status import Status, require
from softwarp.targets import FIRST_WITH_CLUSTERS

# In the order of CUtensorMapDataType, with each one's bits in shared memory.
_TYPES = {
    Stored.U8: 8, Stored.U16: 16, Stored.U32: 32, Stored.S32: 32, Stored.U64: 64, Stored.S64: 64,
    Stored.F16: 16, Stored.F32: 32, Stored.F64: 64, Stored.BF16: 16, Stored.F32_FTZ: 32,
    Stored.TF32: 32, Stored.TF32_FTZ: 32, Stored.B4: 4, Stored.B4_PADDED: 8, Stored.B6_PADDED: 8,
}  # fmt: skip
_WIDEST_SWIZZLE, _LAST_SWIZZLE, _FIRST_WITH_ATOMS = 3, 6, 100
_CORNER_BITS = {3: 16, 4: 8, 5: 5}  # by rank


def _demand(holds: object, cause: str) -> None:
    if not holds:
        note_cause(cause)
        raise Refusal(Status.INVALID_VALUE)


def _within(name: str, values: Sequence[int], least: int, most: int, unit: int = 1) -> None:
    for i, value in enumerate(values):
        rule = f"from {least:,} to {most:,}" + f", and a multiple of {unit}" * (unit > 1)
        place = name + f"[{i}]" * (len(values) > 1)
        _demand(
            least <= value <= most and not value % unit, f"{place} is {value:,}, and must be {rule}"
        )


class _Map:
    """What both modes have."""

    def __init__(
        self, out: int, type_: int, rank: int, address: int, sizes: int, strides: int
    ) -> None:
        self.architecture = current().gpu.architecture
        require(self.architecture >= FIRST_WITH_CLUSTERS, Status.NOT_SUPPORTED)
        _demand(out and not out % 64, "tensorMap must be at a multiple of 64")
        last_type = Stored.B6_PADDED if self.architecture >= _FIRST_WITH_ATOMS else Stored.TF32_FTZ
        _within("tensorDataType", [type_], 0, last_type)
        _within("tensorRank", [rank], 1, MOST_DIMENSIONS)
        self.out, self.type, self.rank = out, [*_TYPES][type_], rank
        self.bytes, self.is_padded = bytearray(TENSOR_MAP_SIZE), self.type >= Stored.B4_PADDED
        unit = 32 if self.is_padded else 16
        _demand(not address % unit, f"globalAddress must be a multiple of {unit}")
        extents, pitches = (
            raw.get(sizes, f"{rank}Q"),
            raw.get(strides, f"{rank - 1}Q") if rank > 1 else (),
        )
        _within("globalDim", extents, 1, 2**32)
        _within(
            "globalDim[0]",
            extents[:1],
            1,
            2**32,
            128 if self.is_padded else 1 + (self.type is Stored.B4),
        )
        _within("globalStrides", pitches, 0, 2**40 - 1, unit)
        self.put(MapField.ADDRESS, "Q", address)
        self.put(MapField.LAST_DIMENSION, "B", rank - 1)
        self.put(MapField.TYPE, "B", self.type)
        self.put(MapField.LAST_INDICES, "I", *(extent - 1 for extent in extents))
        self.put(MapField.STRIDES, "Q", *pitches)

    def put(self, field: MapField, format_: str, *values: int) -> None:
        struct.pack_into(f"<{len(values)}{format_}", self.bytes, field, *values)

    def finish(
        self,
        box: Sequence[int],
        steps: int,
        interleave: int,
        swizzle: int,
        promotion: int,
        fill: int,
    ) -> None:
        _within("boxDim", box, 1, 256)
        _within("elementStrides", taken := raw.get(steps, f"{self.rank}I"), 1, 8)
        _within("interleave", [interleave], 0, 2)
        last_swizzle = _LAST_SWIZZLE if self.architecture >= _FIRST_WITH_ATOMS else _WIDEST_SWIZZLE
        _within("swizzle", [swizzle], 0, last_swizzle)
        _within("l2Promotion", [promotion], 0, 3)
        _within("oobFill", [fill], 0, int(Stored.F16 <= self.type <= Stored.TF32_FTZ))
        if interleave:
            raise raw.unsupported("a tensor map with an interleaved layout")
        mode, row_bits = min(swizzle, _WIDEST_SWIZZLE), box[0] * _TYPES[self.type]
        _demand(not row_bits % 128, "boxDim[0] must come to a multiple of 16 bytes")
        _demand(
            not mode or row_bits <= 128 << mode,
            f"boxDim[0] must fit in the swizzle's {16 << mode} bytes",
        )
        _demand(not self.is_padded or box[0] == 128, "boxDim[0] must be 128 for this type")
        self.put(MapField.BOX, "I", *box)
        self.put(MapField.STEPS, "I", *taken)
        self.put(MapField.SWIZZLE, "B", mode)
        self.put(MapField.ATOMICITY, "B", swizzle - mode)
        self.put(MapField.FILLS_NAN, "B", fill)
        raw.put(self.out, f"{TENSOR_MAP_SIZE}s", bytes(self.bytes))


@entry("cuTensorMapEncodeTiled")
def encode_tiled(
    out: int,
    type_: UInt,
    rank: UInt,
    address: int,
    sizes: int,
    strides: int,
    box: int,
    steps: int,
    interleave: UInt,
    swizzle: UInt,
    promotion: UInt,
    fill: UInt,
) -> None:
    map_ = _Map(out, type_, rank, address, sizes, strides)
    map_.finish(raw.get(box, f"{rank}I"), steps, interleave, swizzle, promotion, fill)


@entry("cuTensorMapEncodeIm2col")
def encode_im2col(
    out: int,
    type_: UInt,
    rank: UInt,
    address: int,
    sizes: int,
    strides: int,
    lower: int,
    upper: int,
    channels: UInt,
    pixels: UInt,
    steps: int,
    interleave: UInt,
    swizzle: UInt,
    promotion: UInt,
    fill: UInt,
) -> None:
    _within("tensorRank", [rank], min(_CORNER_BITS), MOST_DIMENSIONS)
    map_, reach = _Map(out, type_, rank, address, sizes, strides), 1 << _CORNER_BITS[rank] - 1
    lows, highs = raw.get(lower, f"{rank - 2}i"), raw.get(upper, f"{rank - 2}i")
    _within("pixelBoxLowerCorner", lows, -reach, reach - 1)
    _within("pixelBoxUpperCorner", highs, -reach, reach - 1)
    _within("channelsPerPixel", [channels], 1, 256)
    _within("pixelsPerColumn", [pixels], 1, 1024)
    corners = zip(raw.get(sizes, f"{rank}Q")[1:-1], lows, highs, strict=True)
    _demand(all(size + high > low for size, low, high in corners), "the corners enclose no pixel")
    map_.put(MapField.IS_IM2COL, "B", 1)
    map_.put(MapField.LOWER_CORNER, "h", *lows)
    map_.put(MapField.UPPER_CORNER, "h", *highs)
    map_.put(MapField.PIXELS, "I", pixels)
    map_.finish([channels], steps, interleave, swizzle, promotion, fill)


@entry("cuTensorMapReplaceAddress")
def replace_address(out: int, address: int) -> None:
    _demand(out and not out % 64, "tensorMap must be at a multiple of 64")
    _demand(not address % 16, "globalAddress must be a multiple of 16")
    raw.put(out + MapField.ADDRESS, "Q", address)
