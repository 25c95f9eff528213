"""What the driver's C asks of Python. None of it happens in a program's steady state."""

import sys

from softwarp.abi import core as records
from softwarp.abi.core import BYSTANDERS, Kind
from softwarp.abi.kernels import Fault, Launch
from softwarp.abi.routines import Routine
from softwarp.devices.backend import Configuration
from softwarp.devices.code import by_tag
from softwarp.devices.faults import describe_fault, failure_at
from softwarp.host.word_functions import words_at
from softwarp.standins.bridge import raw
from softwarp.standins.bridge.embedding import is_native_program
from softwarp.standins.bridge.entries import entry
from softwarp.standins.cuda import unread_errors, watched
from softwarp.standins.cuda.allocations import containing
from softwarp.standins.cuda.core import native
from softwarp.standins.cuda.machine import context_at, initialise, machine
from softwarp.tools import observers
from softwarp.tools.labels import label_here
from softwarp.tools.watching import tools_of

_WITHOUT_KERNEL: dict[int, str] = {
    Fault.STOPPED: "a stream's wait for a value in memory was stopped after its timeout",
    Fault.ILLEGAL_ADDRESS: "work in a stream used memory that had been freed or unmapped",
}
_ROUTINE_HINTS: dict[int, str] = {
    Fault.MISALIGNED_ADDRESS: "that address is not a multiple of the element's size",
    Fault.FOREIGN_ADDRESS: "that is another device's memory: call cudaDeviceEnablePeerAccess",
}


@entry("softwarpInitialise")
def open_driver() -> None:
    native().open(len(initialise().gpus))


@entry("softwarpCollect")
def collect() -> None:
    """Running this also lets Python handle its signals."""
    watched.collect()
    tools_of(machine().backend).collect_clashes()


@entry("softwarpLabel")
def label(function: int) -> int:
    return label_here(raw.get_text(function) if function else "")


@entry("softwarpCallFailed")
def note_failure(function: int, status: int) -> None:
    if is_native_program() and observers.current.checker:
        unread_errors.note_failure(raw.get_text(function), status)


@entry("softwarpErrorRead")
def note_error_read() -> None:
    unread_errors.note_read()


def _bystanders(domain: records.Domain) -> str:
    """In a deadlock between streams, the kernel that ran out of time is only one of the parties."""
    words, text = words_at(domain.bystanders, 2 * BYSTANDERS), ""
    for state, has_started in (("running", 1), ("waiting to start", 0)):
        tags = (
            t for t, started in zip(words[::2], words[1::2], strict=True) if started == has_started
        )
        codes = filter(None, map(by_tag.get, tags))
        if names := dict.fromkeys(f"`{c.module.binary.demangled[c.name]}`" for c in codes):
            text += f"\n  also {state}: {', '.join(names)}"
    return text


def _routine_failure(routine: Routine, fault: int) -> str:
    from softwarp.tools.reports.addresses import count_bytes, in_global_memory, where_is
    from softwarp.tools.reports.checking import LIBRARY_HINT

    name, ledger = raw.get_text(routine.name), machine().backend.ledger
    address, size = routine.bad_address, routine.bad_size
    action = "write" if routine.was_write else "read"
    if routine.reason:
        return f"`{name}` failed: {raw.get_text(routine.reason)}"
    if fault == Fault.NO_RESOURCES:
        return f"`{name}` failed: the host has no memory left"
    place = where_is(in_global_memory(ledger, address), address, size)
    if fault == Fault.ILLEGAL_ADDRESS and (checker := observers.current.checker):
        checker.refused_to_library(ledger, name, action, address, size)
    hint = _ROUTINE_HINTS.get(fault, LIBRARY_HINT)
    return f"`{name}` failed: a {action} of {count_bytes(size)}, {place}\n  {hint}"


@entry("softwarpFailed")
def tell_of_fault(address: int) -> None:
    domain, backend = context_at(address).record, machine().backend
    words = words_at(domain.culprit, len(Launch)) if domain.culprit else None
    code = by_tag.get(words[Launch.TAG]) if words else None
    if words and code and (failure := failure_at(domain.outcome)):
        x, y, z = words[Launch.GRID_X : Launch.GRID_Z + 1]
        shape = Configuration((x, y, z), code.variant.block, timeout=backend.default_timeout)
        cause = str(describe_fault(code.culprit(failure), shape, failure, backend))
    elif domain.outcome and not words:
        cause = _routine_failure(Routine.from_address(domain.outcome), domain.fault)
    else:
        cause = _WITHOUT_KERNEL.get(domain.fault, f"work failed: {Fault(domain.fault).name}")
    raw.say(cause + _bystanders(domain))


@entry("softwarpAllocated")
def note_allocation(address: int) -> None:
    ledger = machine().backend.ledger
    if region := containing(address):
        ledger.notes_on(region).made = ledger.origin()


@entry("softwarpFreeing")
def note_free(address: int) -> None:
    ledger = machine().backend.ledger
    if region := containing(address):
        ledger.notes_on(region).freed = ledger.origin()


@entry("softwarpTouched")
def tell_of_touch(address: int) -> None:
    """Under the checks, the lines are known too."""
    from softwarp.tools.reports.sources import at_origin, note

    ledger = machine().backend.ledger
    region = ledger.nearest(address)
    made = note("allocated", at_origin(region.made)) if region else []
    for line in (*note("touched", at_origin(ledger.origin())), *made):
        print(f"  {line}", file=sys.stderr, flush=True)


@entry("softwarpRefused")
def report_refusal(action: int, address: int, size: int) -> None:
    if checker := observers.current.checker:
        checker.refused_to_host(machine().backend.ledger, raw.get_text(action), address, size)


@entry("softwarpExit")
def report_leaks() -> None:
    """When a native program has run all of its destructors."""
    if is_native_program() and (checker := observers.current.checker):
        observers.collect(checker)
        unread_errors.report(checker)
        for region in machine().backend.ledger.in_use():
            if region.kind in (Kind.DEVICE, Kind.MANAGED, Kind.PINNED):
                checker.left_allocated(region)
