"""Lays out a program's global and readonly variables, with their images and samplers."""

import math
import struct

from softwarp._text import quoted
from softwarp.abi import hsa as hsa_abi
from softwarp.abi.images import Image, descriptor_words
from softwarp.abi.kernels import KIB, VARIABLE_GAP, align_up
from softwarp.hsail import entries as e
from softwarp.hsail.constants import pieces
from softwarp.hsail.enumerations import Segment
from softwarp.hsail.linking import Linked
from softwarp.hsail.spelling import spell

ALIGNMENT = 256
REGION_SIZE = 64 * KIB  # of AMD's segment, which all work-groups share
_LARGEST = 1 << 40
_POINTER = 8


class Data:
    def __init__(self, linked: Linked) -> None:
        self.size = 0
        self.extents: list[tuple[int, int]] = []  # of all that lies in it
        self.offsets: dict[e.Variable, int] = {}
        self.stretches: list[tuple[int, bytes]] = []
        self.pointers: list[tuple[int, int]] = []  # where each lies, and where it points
        for entry in (each for each in linked.home if isinstance(each, e.Variable)):
            if entry.is_definition and entry.segment <= Segment.READONLY:
                try:
                    self._place(entry)
                except ValueError as error:
                    raise linked.error(entry, f"{quoted(entry.name)}: {error}") from None
        has_region = any(
            isinstance(entry, e.Instruction) and entry.modifiers.segment is Segment.AMD_GCN
            for entry in linked.home
        )
        self.region = self._reserve(REGION_SIZE * has_region, ALIGNMENT)

    def _reserve(self, size: int, align: int) -> int:
        if size > _LARGEST:
            raise ValueError(f"it takes {size:,} bytes, and the limit is {_LARGEST:,}")
        start = align_up(self.size + VARIABLE_GAP * bool(self.size and size), align)
        self.size = start + size
        self.extents.append((start, size))
        return start

    def _place(self, variable: e.Variable) -> None:
        start = self.offsets[variable] = self._reserve(variable.size, variable.align.size)
        for offset, piece in pieces(variable.initial) if variable.initial else ():
            if isinstance(piece, e.Constant):
                self.stretches += [(start + offset, piece.data)] * bool(piece.data)
            elif isinstance(piece, e.SamplerConstant):
                choices = bool(piece.coord), bool(piece.filter), spell(piece.addressing)
                self._describe(start + offset, hsa_abi.sampler_fields(*choices))
            elif isinstance(piece, e.ImageConstant):
                words = map(spell, (piece.geometry, piece.channel_order, piece.channel_type))
                geometry, order, type_ = words
                fields = hsa_abi.image_fields(geometry, order, type_, vars(piece))
                self._describe(start + offset, fields)

    def _describe(self, handle: int, fields: dict[Image, int]) -> None:
        pitch = fields.get(Image.WIDTH, 0) * fields[Image.CHANNELS] * fields[Image.CHANNEL_SIZE]
        rows = math.prod(fields.get(axis, 1) for axis in (Image.HEIGHT, Image.DEPTH, Image.LAYERS))
        texels = self._reserve(pitch * rows, _POINTER)
        words = descriptor_words(fields, [(0, pitch)])
        descriptor = self._reserve(_POINTER * len(words), _POINTER)
        self.stretches.append((descriptor, struct.pack(f"<{len(words)}Q", *words)))
        self.pointers += [(handle, descriptor), (descriptor + _POINTER * len(Image), texels)]
