"""Puts the outcome of a failed launch into words."""

import ctypes
import math
from typing import TYPE_CHECKING, NamedTuple

from softwarp.abi.kernels import REACH, TRACE_DEPTH, Fault, Outcome
from softwarp.abi.protocol import Place
from softwarp.devices.backend import Configuration
from softwarp.devices.ledger import distance
from softwarp.errors import KernelFault, KernelTimeout
from softwarp.host.word_functions import words_at

if TYPE_CHECKING:
    from softwarp.devices.cpu import CpuBackend

_CAUSES = {
    Fault.BEYOND_SHARED: (
        "an illegal address in shared memory, outside what the block has. A GPU stops there too:"
        " check the index, and the launch's size of dynamic shared memory"
    ),
    Fault.LOCAL_ATOMIC: (
        "an atomic on local memory. A GPU has atomics only in global and shared memory:"
        " update a thread's own variable with a plain assignment"
    ),
    Fault.ILLEGAL_LOCAL_ADDRESS: "an illegal address in local memory, outside the thread's stack",
    Fault.ILLEGAL_JUMP: "an indirect call or branch to an illegal target",
    Fault.ILLEGAL_BARRIER: "a barrier with an illegal number or count, or a warp split over two",
    Fault.ILLEGAL_FREE: "`free` of what `malloc` did not give, or of what is already free",
    Fault.ILLEGAL_IMAGE: "a handle that is no texture or surface",
    Fault.BEYOND_SURFACE: "an access outside a surface or an image",
    Fault.MISALIGNED_ADDRESS: (
        "a misaligned address. A GPU needs each access at a multiple of its size:"
        " align the data, or access it in smaller pieces"
    ),
    Fault.STACK_OVERFLOW: "a stack overflow; is there a recursion without end?",
    Fault.TRAP: "a trap",
    Fault.ASSERTION: "an assertion at ",
    Fault.DEADLOCK: "a deadlock: threads wait at a barrier or collective that can never complete",
    Fault.NO_RESOURCES: "the host has no memory left for the block",
    Fault.WRONG_IMAGE: "an image or sampler of another kind, geometry or type than is needed",
    Fault.BEYOND_REGION: "an illegal address in the region segment",
    Fault.BEYOND_SMALL_MODEL: "variables beyond the 3.75 GiB that the small machine model reaches",
    Fault.EXITED_BLOCK: (
        "an access to the shared memory of a block that has exited."
        " Synchronise the cluster before any of its blocks ends"
    ),
    Fault.ILLEGAL_INSTRUCTION: "an illegal instruction: ",
    Fault.STUCK_BARRIER: "a deadlock: ",
    Fault.TENSOR_MEMORY_LEAK: "it has ended without `tcgen05.dealloc` for its tensor memory: ",
    **{
        fault: f"the floating-point exception `{fault.name.lower()}`"
        for fault in Fault
        if Fault.INVALID_OPERATION <= fault <= Fault.INEXACT
    },
}


class Failure(NamedTuple):
    fault: Fault
    block: int  # its linear index
    address: int
    message: str
    trace: list[int]


def failure_at(outcome: int) -> Failure | None:
    """From the words of `Outcome`."""
    words = words_at(outcome, Outcome.TRACE + TRACE_DEPTH)
    if not words[Outcome.FAULT]:
        return None
    fault, block, address, message = words[: Outcome.TRACE]
    text = ctypes.string_at(message).decode(errors="replace") if message else ""
    return Failure(Fault(fault), block, address, text, words[Outcome.TRACE :])


class Culprit(NamedTuple):
    symbol: str
    name: str  # demangled
    place: Place | None


def describe_fault(
    culprit: Culprit, configuration: Configuration, failure: Failure, backend: "CpuBackend"
) -> KernelFault:
    index, (width, height, _) = failure.block, configuration.grid
    block = (index % width, index // width % height, index // width // height)
    if failure.fault == Fault.STOPPED:
        limit = f"its timeout of {configuration.timeout} s"
        message = f"`{culprit.name}` was stopped in block {block} after {limit}"
        error: KernelFault = KernelTimeout(message, culprit.symbol, block)
    elif failure.fault == Fault.CROWDED:
        message = (
            f"`{culprit.name}` is in a deadlock: the device holds {failure.address:,} of its"
            f" {math.prod(configuration.grid):,} blocks at once, and those wait for the rest. A GPU"
            " would hang: launch no more blocks than fit, as a cooperative launch ensures"
        )
        error = KernelFault(message, culprit.symbol, block)
    else:
        message = f"`{culprit.name}` failed in block {block}: {_cause(failure, backend)}"
        error = KernelFault(message + _where(culprit.place), culprit.symbol, block)
    error._fault = failure.fault
    return error


def _as_known(real: int, backend: "CpuBackend") -> int:
    """The address by which the program knows this place, to judge by the nearest allocation."""

    def gap(address: int) -> int:
        region = backend.ledger.nearest(address)
        return distance(address, region.address, region.size) if region else 0

    return min(real, backend.arena.closed(real), key=gap)


def plain_cause(fault: Fault, message: str) -> str:
    """Without the address."""
    return _CAUSES.get(fault, "an illegal address") + message


def _cause(failure: Failure, backend: "CpuBackend") -> str:
    fault, address, arena = failure.fault, failure.address, backend.arena
    if fault == Fault.FOREIGN_ADDRESS:
        return (
            f"an illegal address, {arena.closed(address):#x}, which is in another device's memory."
            " A GPU reaches that only after cudaDeviceEnablePeerAccess, or for a pool's memory"
            " cudaMemPoolSetAccess"
        )
    if fault == Fault.ILLEGAL_SHARED_ADDRESS:
        offset = (address + 2**63) % 2**64 - 2**63
        return f"an illegal address in shared memory, near offset {offset:,}"
    if fault != Fault.ILLEGAL_ADDRESS:
        return plain_cause(fault, failure.message)
    if -REACH // 2 <= address - arena.start < arena.size + REACH // 2:
        return f"an illegal address, {_as_known(address, backend):#x}, which is in no allocation"
    # It may have been clamped, and then its value is lost.
    return "an illegal address far from device memory: a null, wild or host pointer"


def _where(place: Place | None) -> str:
    """Only near, since a CPU's instruction can both load a value and use it."""
    if place is None:
        return ""
    if place["source"]:
        return "\n  near " + "\n  inlined at ".join(
            f"{file}:{line}" for file, line in place["source"]
        )
    return (
        f"\n  near {place['position']} of the module: {place['text']}"
        "\n  For the source's line, compile with line information, such as -lineinfo or -g"
    )
