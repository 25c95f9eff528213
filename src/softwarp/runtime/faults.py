"""Puts the outcome of a failed launch into words."""

from typing import NamedTuple

from softwarp._abi import REACH, Fault
from softwarp.errors import KernelFault, KernelTimeout
from softwarp.runtime.arena import Arena
from softwarp.runtime.backend import Configuration

_CAUSES = {
    Fault.ILLEGAL_LOCAL_ADDRESS: "an illegal address in local memory, outside the thread's stack",
    Fault.ILLEGAL_JUMP: "an indirect call or branch to an illegal target",
    Fault.ILLEGAL_BARRIER: "a barrier with an illegal number or count, or a warp split over two",
    Fault.ILLEGAL_FREE: "`free` of what `malloc` did not give, or of what is already free",
    Fault.ILLEGAL_IMAGE: "a handle that is no texture or surface",
    Fault.BEYOND_SURFACE: "an access outside a surface",
    Fault.MISALIGNED_ADDRESS: "a misaligned address",
    Fault.STACK_OVERFLOW: "a stack overflow; is there a recursion without end?",
    Fault.TRAP: "a trap",
    Fault.ASSERTION: "an assertion at ",
    Fault.DEADLOCK: "a deadlock: threads wait at a barrier or collective that can never complete",
    Fault.NO_RESOURCES: "the host has no memory left for the block",
}


class Failure(NamedTuple):
    fault: Fault
    block: int  # its linear index
    address: int
    message: str


def describe_fault(
    kernel: str, configuration: Configuration, failure: Failure, arena: Arena
) -> KernelFault:
    fault, index, address, detail = failure
    width, height, _ = configuration.grid
    block = (index % width, index // width % height, index // width // height)
    if fault == Fault.STOPPED:
        limit = f"its timeout of {configuration.timeout} s"
        message = f"`{kernel}` was stopped in block {block} after {limit}"
        return KernelTimeout(message, kernel, block)
    if fault == Fault.ILLEGAL_SHARED_ADDRESS:
        offset = (address + 2**63) % 2**64 - 2**63
        cause = f"an illegal address in shared memory, near offset {offset:,}"
    elif fault != Fault.ILLEGAL_ADDRESS:
        cause = _CAUSES[fault] + detail
    elif REACH // 2 <= address - arena.window < arena.window_size - REACH // 2:
        cause = f"an illegal address, {address:#x}, which is in no allocation"
    else:  # it was clamped, so its value is lost
        cause = "an illegal address far from device memory: a null, wild or host pointer"
    return KernelFault(f"`{kernel}` failed in block {block}: {cause}", kernel, block)
