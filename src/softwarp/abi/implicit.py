"""What a launch writes behind a kernel's own arguments, for code that reads it from memory."""

from collections.abc import Sequence

from softwarp.abi.kernels import LOCAL_WINDOW, SHARED_WINDOW
from softwarp.errors import LaunchError

Implicit = tuple[int, int, str | int]  # the offset, the size, and a number or the name of one


def _by_axis(name: str, sizes: Sequence[int]) -> dict[str, int]:
    return {f"{name}_{axis}": size for axis, size in zip("xyz", sizes, strict=True)}


def known_bytes(implicit: Sequence[Implicit], block: Sequence[int]) -> dict[int, int]:
    """Those that the shape of the block decides, by their offsets."""
    facts = _by_axis("block", block)
    return {
        offset + i: value >> 8 * i & 255
        for offset, size, meaning in implicit
        if isinstance(value := facts.get(str(meaning), meaning), int)
        for i in range(size)
    }


def launch_facts(
    grid: Sequence[int], block: Sequence[int], threads: Sequence[int]
) -> dict[str, int]:
    facts = _by_axis("block", block) | _by_axis("blocks", grid) | _by_axis("threads", threads)
    facts |= {"shared_aperture": SHARED_WINDOW >> 32, "local_aperture": LOCAL_WINDOW >> 32}
    facts["dimensions"] = max((axis + 1 for axis in range(3) if threads[axis] > 1), default=1)
    return facts


def filled(arguments: bytes, implicit: Sequence[Implicit], facts: dict[str, int]) -> bytes:
    packed = bytearray(arguments)
    for offset, size, meaning in implicit:
        value = facts[meaning] if isinstance(meaning, str) else meaning
        if value >> 8 * size:
            raise LaunchError(f"the launch is too large: `{meaning}` must fit in {8 * size} bits")
        packed[offset : offset + size] = value.to_bytes(size, "little")
    return bytes(packed)
