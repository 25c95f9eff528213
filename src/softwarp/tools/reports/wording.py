"""Puts the native checks' records into words."""

import math
from array import array
from collections.abc import Callable, Sequence
from dataclasses import replace

from softwarp.abi.tools import Check, Extent, Flaw, Memory, Probe, Record, Strength
from softwarp.devices.code import Code
from softwarp.tools.reports.addresses import (
    Target,
    count_bytes,
    in_global_memory,
    nearest_part,
    sized,
    where_is,
)  # fmt: skip
from softwarp.tools.reports.findings import BARRIER_HINT, KINDS, Finding, Location, Triple
from softwarp.tools.reports.sources import advice_on, at_origin, at_place, note
from softwarp.tools.watching import Tools, Watch

FREED_HINT = "free it only after its last use; in Python, keep the array, not only its `ptr`"
_NO_LINES = (
    "for the source's line, compile with -lineinfo (nvcc), -g (Clang) or lineinfo=True (Numba)"
)
_LANE = "another lane of the warp"
_RACES = {
    Extent.VOLATILE_LANES: (
        f"{_LANE}, through volatile memory",
        "lanes need not run in step since sm_70: put `__syncwarp()` between the two",
    ),
    Extent.LANES: (
        _LANE,
        "put `__syncwarp()` between the two; a vote or a shuffle orders no memory",
    ),
    Extent.WARPS: ("another warp", BARRIER_HINT),
    Extent.BLOCKS: (
        "another block; a barrier does not span blocks",
        "use atomics, a fence before an atomic flag, or a second kernel",
    ),
    Extent.NO_ACQUIRE: (
        "another block, since no fence acquires what that block has released",
        "call `__threadfence()` after the atomic and before this load",
    ),
    Extent.COPY: (
        "an asynchronous copy that has not been waited for",
        "a barrier does not wait for it: put `cp.async.wait_group` before the barrier",
    ),
    Extent.BULK_COPY: (
        "a bulk copy that has not been waited for",
        "wait on its mbarrier first, with the parity of this phase",
    ),
    Extent.PRODUCT: (
        "a sum is used before its asynchronous product has been waited for",
        "use `wgmma.wait_group` first, or wait on the mbarrier of `tcgen05.commit`",
    ),
    Extent.LOAD: (
        "a register is read before the load into it has been waited for",
        "put `s_waitcnt` between the two: `vmcnt` for global memory, `lgkmcnt` for LDS and scalars",
    ),
}
_FLAWS = {
    Flaw.DIFFERENT_BARRIERS: (
        "threads of one block wait at different barriers",
        "move the barrier out of the branch, so that every thread reaches the same one",
    ),
    Flaw.NO_MEMBER: (
        "a thread takes part in a collective whose member mask, {members:#010x}, leaves it out",
        "name exactly the lanes that get here, as `__ballot_sync` before the branch gives them",
    ),
    Flaw.DIFFERENT_MEMBERS: (
        "the member mask {members:#010x} names a thread that gives another mask",
        "all the threads that a mask names must give that same mask",
    ),
    Flaw.DEADLOCK: (
        "a deadlock: threads wait here for others that wait elsewhere, so the launch was ended",
        "every thread that a mask or a barrier counts on must reach it, or have exited",
    ),
    Flaw.ILLEGAL: (
        "a barrier has an illegal number or count, or splits a warp, so the launch was ended",
        "count whole warps, and let all threads of a warp wait at one barrier",
    ),
}


def coordinates(index: int, sizes: Sequence[int]) -> Triple:
    x, y, z = (index // math.prod(sizes[:axis]) % sizes[axis] for axis in range(3))
    return x, y, z


def at_probe(code: Code, probe: int) -> Location:
    facts = code.manifest["tools"]
    place = facts["probes"][probe][0] if probe < len(facts["probes"]) else None
    return at_place(None if place is None else facts["places"][place], code.module.binary)


def heap_notes(tools: Tools, maker: int, freer: int) -> list[str]:
    events = [(what, number) for what, number in (("allocated", maker), ("freed", freer)) if number]
    return [text for what, n in events for text in note(what, at_probe(*tools.maker(n)))]


class Wording:
    """Each check has a method, which gives the message and the hint."""

    def __init__(self, watch: Watch, record: Sequence[int]) -> None:
        self.watch, self.code, self.record = watch, watch.code, record
        self.probes = [words for _, words in self.code.manifest["tools"]["probes"]]
        self.probe, self.address = self.probes[record[Record.PROBE]], record[Record.ADDRESS]
        self.memory = Memory(self.probe[Probe.MEMORY])
        if self.memory is not Memory.GLOBAL:
            self.address = (self.address + 2**63) % 2**64 - 2**63
        self.notes: list[str] = []
        self.other: Location | None = None
        self.level, self.memory_name = "error", ""

    def finding(self) -> Finding:
        record, check = self.record, Check(self.record[Record.CHECK])
        method: Callable[[], tuple[str, str]] = getattr(self, check.name.lower())
        (message, hint), where = method(), self._location(Record.PROBE, Record.BLOCK, Record.THREAD)
        launched = at_origin(self.watch.origin)
        self.notes += note("launched", launched) + advice_on(launched)
        self.notes += [_NO_LINES] * (not where.calls)
        return Finding(
            **vars(where), kind=[*KINDS][check], message=message, kernel=self.code.demangled,
            count=record[Record.OCCURRENCES], other=self.other, notes=tuple(self.notes), hint=hint,
            level=self.level, memory=self.memory_name,
        )  # fmt: skip

    def _location(self, *words: Record) -> Location:
        probe, block, thread = (self.record[word] for word in words)
        grid, sizes = self.watch.configuration[:2]
        tile, lanes = self.code.manifest["tools"]["tile"], self.code.manifest["lanes"]
        index = coordinates(thread, sizes)
        if tile:
            tiles = [-(-size // side) for size, side in zip(sizes, tile, strict=True)]
            parts = coordinates(thread // lanes, tiles), tile, coordinates(thread % lanes, tile)
            x, y, z = (n * side + within for n, side, within in zip(*parts, strict=True))
            index = x, y, z
        return replace(at_probe(self.code, probe), block=coordinates(block, grid), thread=index)

    def _take_other(self) -> None:
        self.other = self._location(Record.OTHER_PROBE, Record.OTHER_BLOCK, Record.OTHER_THREAD)

    def _target(self) -> Target | None:
        start, size, maker, freer = self.record[Record.OBJECT : Record.FREER + 1]
        if self.memory is Memory.SHARED:
            return nearest_part(self.watch.shared, self.address, "shared")
        if self.memory is Memory.LOCAL:
            return Target(
                sized(size, "local frame") if size else "the thread's local memory",
                start,
                size or self.code.manifest["stack_size"],
            )
        if not start:
            return in_global_memory(self.watch.tools.backend.ledger, self.address)
        name = sized(size, "allocation from `malloc`" + " that was freed" * bool(freer))
        return Target(name, start, size, tuple(heap_notes(self.watch.tools, maker, freer)))

    def _access(self) -> str:
        """Such as "a write of 4 bytes, 8 bytes past the end of a 1,024-byte allocation"."""
        target, size = self._target(), self.probe[Probe.SIZE]
        self.notes += target.notes if target else ()
        self.memory_name = target.name if target else ""
        what = f"{_action(self.probe)} of {count_bytes(size)}" if size else "a second `free`"
        if target is None and self.memory is Memory.SHARED:
            return f"{what} to shared memory, of which the block has none"
        return f"{what}, {where_is(target, self.address, size)}"

    def out_of_bounds(self) -> tuple[str, str]:
        hint = "compare the index with the array's length first, as in `if (i < n)`"
        target = self._target()
        if self.memory is Memory.SHARED and not (target and "variable" in target.name):
            hint = "check the index, and that the launch asks for enough dynamic shared memory"
        elif target is None:
            hint = "pass a pointer to device memory, not a null, unset or host pointer"
        return self._access(), hint

    def use_after_free(self) -> tuple[str, str]:
        return self._access(), FREED_HINT

    def misaligned(self) -> tuple[str, str]:
        align = self.probe[Probe.ALIGN]
        message = f"{self._access()}, is not aligned to {align} bytes"
        return message, "cast a pointer to a wider type only at a multiple of that type's size"

    def uninitialized(self) -> tuple[str, str]:
        message = f"{self._access()}, that nothing has written"
        use = self.record[Record.OTHER_PROBE]
        self.notes += note("the value is used", at_probe(self.code, use))
        hints = {
            Memory.GLOBAL: "write or clear it first, as `cudaMemset` and `sw.zeros` do",
            Memory.SHARED: "it starts unset in each block: write it, then `__syncthreads()`",
            Memory.LOCAL: "give the array an initialiser, such as `= {}`",
        }
        return message, hints[self.memory]

    def race(self) -> tuple[str, str]:
        record, extent = self.record, Extent(self.record[Record.EXTENT])
        who, hint = _RACES[extent]
        if extent in (Extent.LOAD, Extent.PRODUCT):
            return who, hint
        self._take_other()
        known = self.probes[record[Record.OTHER_PROBE] :][:1]
        strengths = {probe[Probe.STRENGTH] for probe in (self.probe, *known)}
        if extent is Extent.BLOCKS and Strength.WEAK not in strengths:
            hint = "give both atomics the scope of the device, not of the block"
        elif extent is Extent.LANES and record[Record.PROBE] == record[Record.OTHER_PROBE]:
            hint = "give each thread its own element, or use atomics"
        elif extent is Extent.VOLATILE_LANES:
            self.level = "warning"
        return (
            f"{self._access()}, races with {_action(*known) if known else 'an access'} by {who}",
            hint,
        )

    def nan(self) -> tuple[str, str]:
        shown = self.record[Record.ADDRESS], *self.record[Record.OBJECT :][: self.probe[Probe.SIZE]]
        result, *operands = (f"{each:.9g}" for each in array("d", array("Q", shown).tobytes()))
        message = f"an operation makes {result} from finite operands: {', '.join(operands)}"
        return message, "keep the operands in range, as by subtracting the maximum before `exp`"

    def barrier(self) -> tuple[str, str]:
        message, hint = _FLAWS[Flaw(self.record[Record.FLAW])]
        if self.record[Record.OTHER_PROBE] < len(self.probes):
            self._take_other()
        return message.format(members=self.address), hint


def _action(probe: Sequence[int]) -> str:
    if probe[Probe.IS_ATOMIC]:
        return "an atomic update"
    return "a write" if probe[Probe.WRITES] else "a read"
