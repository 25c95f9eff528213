"""CUDA's generators keep their seeds and offsets, from which each call's numbers follow."""

import zlib

import torch

_STEP = 4  # of an offset, which must be a multiple of it
_SPREAD = 0x9E3779B1  # it is odd, so no two offsets give one seed


def next_seed(generator: torch.Generator) -> int:
    """The CPU's generator takes only 32 bits."""
    offset = generator.get_offset()
    generator.set_offset(offset + _STEP)
    mixed = zlib.crc32(b"cuda %d" % generator.initial_seed())
    return int((mixed + offset // _STEP * _SPREAD) % 2**32)


def seeded(seed: int) -> torch.Generator:
    return torch.Generator("cpu").manual_seed(seed)


def generator_for(given: torch.Generator | None, device: torch.device) -> torch.Generator:
    if given is not None and given.device.type != "cuda":
        raise RuntimeError(
            f"Expected a 'cuda' device type for generator but found '{given.device.type}'"
        )
    return given or torch.cuda.default_generators[device.index]
