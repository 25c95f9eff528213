"""The shapes of launch that the device accepts."""

import math

from softwarp.abi.protocol import KernelManifest, Requirements
from softwarp.devices.backend import Configuration
from softwarp.errors import LaunchError
from softwarp.targets import DEFAULT


def check_configuration(kernel: KernelManifest, configuration: Configuration) -> None:
    problem = _problem(kernel, configuration)
    if problem:
        raise LaunchError(f"cannot launch `{kernel['name']}`: {problem}")


def _problem(kernel: KernelManifest, configuration: Configuration) -> str | None:
    grid, block, shared, *_ = configuration
    for what, sizes, limits in (
        ("grid", grid, DEFAULT.max_grid),
        ("block", block, DEFAULT.max_block),
    ):
        for axis, size, limit in zip("xyz", sizes, limits, strict=True):
            if not 1 <= size <= limit:
                return f"the {what}'s {axis} size is {size:,}, and must be from 1 to {limit:,}"
    threads, most = (
        math.prod(block),
        min(kernel["max_threads"] or DEFAULT.max_threads, DEFAULT.max_threads),
    )
    if threads > most:
        whose = "the device" if most == DEFAULT.max_threads else "the kernel's launch bound"
        return f"the block has {threads:,} threads, and {whose} allows {most:,}"
    if kernel["required_block"] not in (None, list(block)):
        return f"the block is {list(block)}, and the kernel requires {kernel['required_block']}"
    most = kernel.get("max_shared", DEFAULT.max_shared)
    if shared < 0 or kernel["shared_size"] + shared > most:
        return (
            f"it asks for {kernel['shared_size']:,} bytes of static and {shared:,} of dynamic"
            f" shared memory, and a block can have from 0 to {most:,}"
        )
    if "requirements" in kernel:
        return _unmet(kernel["requirements"], configuration)
    return "only HSAIL kernels can have partial blocks" if configuration.is_partial else None


def _unmet(asked: Requirements, given: Configuration) -> str | None:
    threads, most_shared = list(given.threads), asked["most_dynamic_shared"]
    if asked["threads"] not in (None, threads):
        return f"the grid has {threads} work-items, and `requiredgridsize` is {asked['threads']}"
    if asked["most_threads"] and math.prod(threads) > asked["most_threads"]:
        return f"the grid has more work-items than `maxflatgridsize`, {asked['most_threads']:,}"
    if asked["dimensions"] not in (None, given.dimensions):
        return f"it has {given.dimensions} dimensions, and `requireddim` is {asked['dimensions']}"
    if most_shared is not None and given.shared > most_shared:
        return f"it has more dynamic group memory than `maxdynamicgroupsize`, {most_shared:,}"
    if asked["whole_blocks"] and given.is_partial:
        return "it has partial work-groups, and the kernel has `requirenopartialworkgroups`"
    return None
