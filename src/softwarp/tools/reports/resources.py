"""What a launch takes of a multiprocessor, and how full that lets one get."""

import math
from dataclasses import dataclass

from softwarp.devices.backend import Configuration
from softwarp.devices.code import Code
from softwarp.targets import WARP_SIZE, occupancy


@dataclass(frozen=True)
class Resources:
    """Without a ptxas the first three are None, and the occupancy is an upper bound."""

    registers: int | None
    spill_stores: int | None  # in bytes
    spill_loads: int | None
    shared: int
    occupancy: float
    limited_by: str


def resources_of(code: Code, configuration: Configuration) -> Resources | None:
    """Only PTX has them, since they are those of NVIDIA's GPUs."""
    binary = code.module.binary
    if not binary.is_for_nvidia:
        return None
    use, target = binary.register_use(code.name), binary.target
    threads = math.prod(configuration.block)
    shared = binary.kernel(code.name)["shared_size"] + configuration.shared
    registers = use["registers"] if use else None
    limits = occupancy.limits(target, threads, shared, registers)
    scarcest = min(limits, key=limits.__getitem__)
    warps = limits[scarcest] * math.ceil(threads / WARP_SIZE)
    return Resources(
        registers=registers,
        spill_stores=use["spill_stores"] if use else None,
        spill_loads=use["spill_loads"] if use else None,
        shared=shared,
        occupancy=warps * WARP_SIZE / target.threads_per_multiprocessor,
        limited_by=scarcest,
    )


def as_data(resources: Resources | None) -> dict[str, object] | None:
    return vars(resources) if resources else None
