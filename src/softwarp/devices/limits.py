"""The shapes of launch that the device accepts."""

import math
from collections.abc import Sequence

from softwarp.abi.protocol import KernelManifest, Requirements
from softwarp.devices.backend import Configuration, Triple
from softwarp.errors import LaunchError, TooManyRegisters
from softwarp.loading.binary import Binary
from softwarp.targets import MAX_BLOCK, MAX_GRID, MAX_THREADS, Target, occupancy


def check_configuration(
    kernel: KernelManifest, configuration: Configuration, target: Target
) -> None:
    problem = _problem(kernel, configuration, target)
    if problem:
        raise LaunchError(f"cannot launch `{kernel['name']}`: {problem}")


def check_registers(binary: Binary, kernel: KernelManifest, block: Triple) -> None:
    """A small block always fits, and ptxas makes a kernel fit its launch bound."""
    threads, is_bound = math.prod(block), kernel["max_threads"] or kernel["required_block"]
    if is_bound or threads <= occupancy.most_threads(occupancy.MOST_REGISTERS):
        return
    registers = binary.registers(kernel["name"])
    if registers and threads > (most := occupancy.most_threads(registers)):
        raise TooManyRegisters(
            f"cannot launch `{binary.demangled[kernel['name']]}` with {threads:,} threads in a"
            f" block: ptxas gives each {registers} registers, so {binary.target.name} has room for"
            f" {most:,}. Use smaller blocks, or declare it with __launch_bounds__({threads})"
        )


def cluster_problem(
    kernel: KernelManifest, grid: Triple, cluster: Sequence[int] | None, largest: int
) -> str | None:
    if not cluster:
        return "the kernel must be launched with clusters" if kernel.get("needs_cluster") else None
    if not all(cluster) or any(map(int.__mod__, grid, cluster)):
        return f"the grid is {list(grid)}, which is no multiple of the cluster, {list(cluster)}"
    most = max(1, min(largest, kernel.get("largest_cluster", largest)))
    if math.prod(cluster) > most:
        return f"the cluster has {math.prod(cluster)} blocks, and may have {most}"
    return None


def _problem(kernel: KernelManifest, configuration: Configuration, target: Target) -> str | None:
    grid, block, shared, *_ = configuration
    for what, sizes, limits in (("grid", grid, MAX_GRID), ("block", block, MAX_BLOCK)):
        for axis, size, limit in zip("xyz", sizes, limits, strict=True):
            if not 1 <= size <= limit:
                return f"the {what}'s {axis} size is {size:,}, and must be from 1 to {limit:,}"
    threads, most = (
        math.prod(block),
        min(kernel["max_threads"] or MAX_THREADS, MAX_THREADS),
    )
    if threads > most:
        whose = "the device" if most == MAX_THREADS else "the kernel's launch bound"
        return f"the block has {threads:,} threads, and {whose} allows {most:,}"
    if kernel["required_block"] not in (None, list(block)):
        return f"the block is {list(block)}, and the kernel requires {kernel['required_block']}"
    most = kernel.get("max_shared", target.max_shared)
    if shared < 0 or kernel["shared_size"] + shared > most:
        return (
            f"it asks for {kernel['shared_size']:,} bytes of static and {shared:,} of dynamic"
            f" shared memory, and a block can have from 0 to {most:,}"
        )
    cluster = configuration.cluster or kernel.get("required_cluster")
    if problem := cluster_problem(kernel, grid, cluster, target.largest_cluster):
        return problem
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
