"""Which lane each lane reads, in DPP and in `ds_swizzle_b32`."""

from collections.abc import Callable

from softwarp.gcn3.chips import LANES
from softwarp.gcn3.syntax import DPP_CONTROLS

_ROW = 16
# From a lane and the control's number. What leaves the row or the wave is None.
_DPP: dict[str, Callable[[int, int], int | None]] = {
    "row_shl": lambda lane, n: lane + n if lane % _ROW + n < _ROW else None,
    "row_shr": lambda lane, n: lane - n if lane % _ROW >= n else None,
    "row_ror": lambda lane, n: lane - lane % _ROW + (lane - n) % _ROW,
    "wave_shl": lambda lane, n: lane + 1 if lane + 1 < LANES else None,
    "wave_shr": lambda lane, n: lane - 1 if lane else None,
    "wave_rol": lambda lane, n: (lane + 1) % LANES,
    "wave_ror": lambda lane, n: (lane - 1) % LANES,
    "row_mirror": lambda lane, n: lane ^ 15,
    "row_half_mirror": lambda lane, n: lane ^ 7,
    "row_bcast": lambda lane, n: lane - lane % (n + 1) - 1 if lane > n else None,
}


def _within_quads(pattern: int) -> list[int]:
    return [lane & ~3 | pattern >> 2 * (lane & 3) & 3 for lane in range(LANES)]


def dpp_sources(control: int) -> list[int | None] | None:
    if control < 256:
        return [*_within_quads(control)]
    if control not in DPP_CONTROLS:
        return None
    name, _, number = DPP_CONTROLS[control].partition(":")
    return [_DPP[name](lane, int(number or 0)) for lane in range(LANES)]


def dpp_enabled(rows: int, banks: int) -> list[bool]:
    return [bool(rows >> lane // _ROW & banks >> lane % _ROW // 4 & 1) for lane in range(LANES)]


def swizzle_sources(pattern: int) -> list[int]:
    if pattern >> 15:
        return _within_quads(pattern)
    keep, force, flip = pattern & 31, pattern >> 5 & 31, pattern >> 10 & 31
    return [lane & 32 | (lane & keep | force) ^ flip for lane in range(LANES)]
