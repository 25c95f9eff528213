"""How many of a kernel's blocks a multiprocessor holds at once."""

from softwarp.targets import MAX_THREADS, REGISTERS, WARP_SIZE, Target

_PARTITIONS = 4  # of a multiprocessor; a warp's registers all lie in one
_REGISTER_UNIT = 256
MOST_REGISTERS = 255  # of one thread


def _round_up(number: int, unit: int) -> int:
    return -(-number // unit) * unit


def _warps_by_registers(registers: int) -> int:
    for_a_warp = _round_up(max(registers, 1) * WARP_SIZE, _REGISTER_UNIT)
    return REGISTERS // _PARTITIONS // for_a_warp * _PARTITIONS


def most_threads(registers: int) -> int:
    """In a block whose threads have so many registers each."""
    return min(MAX_THREADS, _warps_by_registers(registers) * WARP_SIZE)


def limits(target: Target, threads: int, shared: int, registers: int | None) -> dict[str, int]:
    """The blocks that each resource has room for. Registers that are unknown are no limit."""
    warps = _round_up(threads, WARP_SIZE) // WARP_SIZE
    found = {
        "threads": target.threads_per_multiprocessor // WARP_SIZE // warps,
        "blocks": target.blocks_per_multiprocessor,
    }
    if taken := _round_up(shared + target.reserved_shared, target.shared_unit):
        found["shared memory"] = target.shared_per_multiprocessor // taken
    if registers is not None:
        found["registers"] = _warps_by_registers(registers) // warps
    return found


def resident_blocks(target: Target, threads: int, shared: int, registers: int | None) -> int:
    return min(limits(target, threads, shared, registers).values())


def shared_for_each(target: Target, blocks: int) -> int:
    """The most that leaves room for so many."""
    share = target.shared_per_multiprocessor // blocks
    return share - share % target.shared_unit - target.reserved_shared
