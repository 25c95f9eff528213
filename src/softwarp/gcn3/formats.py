"""The layouts of the instruction formats."""

from collections.abc import Mapping
from typing import NamedTuple


class Fields(dict[str, int]):
    """Raw fields by the manual's names, in either case."""

    def __missing__(self, name: str) -> int:
        if name.lower() not in self:
            raise KeyError(name)
        return self[name.lower()]


class Layout(NamedTuple):
    size: int  # in bytes
    places: Mapping[str, tuple[int, int]]  # each field's first bit and width

    def read(self, bits: int) -> Fields:
        return Fields({n: bits >> at & (1 << width) - 1 for n, (at, width) in self.places.items()})


def _layout(text: str) -> Layout:
    """From the lowest bit up. A field has one bit unless it says otherwise, and `_` is reserved."""
    places, at = {}, 0
    for field in text.split():
        name, _, width = field.partition(":")
        if name != "_":
            places[name] = (at, int(width or 1))
        at += int(width or 1)
    return Layout(at // 8, places)


_VOP3 = "clamp op:10 encoding:6 src0:9 src1:9 src2:9 omod:2 neg:3"
_BUFFER = "vaddr:8 vdata:8 srsrc:5 _ {} tfe soffset:8"

# With the bits that a first word begins with. The first that fits is the one.
_FORMATS = {
    "SOP1": ("101111101", "ssrc0:8 op:8 sdst:7 encoding:9"),
    "SOPC": ("101111110", "ssrc0:8 ssrc1:8 op:7 encoding:9"),
    "SOPP": ("101111111", "simm16:16 op:7 encoding:9"),
    "SOPK": ("1011", "simm16:16 sdst:7 op:5 encoding:4"),
    "SOP2": ("10", "ssrc0:8 ssrc1:8 sdst:7 op:7 encoding:2"),
    "VOP1": ("0111111", "src0:9 op:8 vdst:8 encoding:7"),
    "VOPC": ("0111110", "src0:9 vsrc1:8 op:8 encoding:7"),
    "VOP2": ("0", "src0:9 vsrc1:8 vdst:8 op:6 encoding"),
    "SMEM": ("110000", "sbase:6 sdata:7 _:3 glc imm op:8 encoding:6 offset:20 _:12"),
    "EXP": (
        "110001",
        "en:4 target:6 compr done vm _:13 encoding:6 vsrc0:8 vsrc1:8 vsrc2:8 vsrc3:8",
    ),
    "VOP3": ("110100", f"vdst:8 abs:3 _:4 {_VOP3}"),
    "VINTRP": ("110101", "vsrc:8 attrchan:2 attr:6 op:2 vdst:8 encoding:6"),
    "DS": ("110110", "offset0:8 offset1:8 gds op:8 _ encoding:6 addr:8 data0:8 data1:8 vdst:8"),
    "FLAT": ("110111", "_:16 glc slc op:7 _ encoding:6 addr:8 data:8 _:7 tfe vdst:8"),
    "MUBUF": (
        "111000",
        "offset:12 offen idxen glc _ lds slc op:7 _ encoding:6 " + _BUFFER.format("_"),
    ),
    "MTBUF": (
        "111010",
        "offset:12 offen idxen glc op:4 dfmt:4 nfmt:3 encoding:6 " + _BUFFER.format("slc"),
    ),
    "MIMG": (
        "111100",
        "_:8 dmask:4 unorm glc da r128 tfe lwe op:7 slc encoding:6"
        " vaddr:8 vdata:8 srsrc:5 ssamp:5 _:5 d16",
    ),
}
LAYOUTS = {name: _layout(text) for name, (_, text) in _FORMATS.items()}
PREFIX_BITS = 9
BY_PREFIX = [
    next((name for name, (start, _) in _FORMATS.items() if f"{bits:09b}".startswith(start)), None)
    for bits in range(1 << PREFIX_BITS)
]

VOP3_WITH_CARRY = _layout(f"vdst:8 sdst:7 {_VOP3}")

# The second words that these values of a vector instruction's first source call for.
EXTENSIONS = {249: "SDWA", 250: "DPP"}
LAYOUTS["SDWA"] = _layout(
    "src0:8 dst_sel:3 dst_unused:2 clamp _:2 src0_sel:3 src0_sext src0_neg src0_abs _:2"
    " src1_sel:3 src1_sext src1_neg src1_abs _:2"
)
LAYOUTS["DPP"] = _layout(
    "src0:8 dpp_ctrl:9 _:2 bound_ctrl src0_neg src0_abs src1_neg src1_abs bank_mask:4 row_mask:4"
)
