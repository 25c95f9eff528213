"""The graph of a kernel's code. Calls and returns are branches like any other.

A callee is copied for each call, unless it recurses or the copies grow too large. Every indirect
branch is a test among the targets that are found here, and faults if none fits.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from softwarp.gcn3.instruction import Instruction
from softwarp.gcn3.listing import Listing
from softwarp.ir.graph import postorder
from softwarp.ir.types import I32

CALL, JUMP = "s_swappc_b64", "s_setpc_b64"
_INDIRECT = (CALL, JUMP, "s_cbranch_g_fork", "s_cbranch_join")
_NEVER_GO_ON = ("s_endpgm", "s_branch", JUMP, "s_rfe")
_DEBUG_TRAP = 3
_MODE, _INDEXING_BIT, _SKIPPING_BIT = 1, 27, 28
_ALWAYS_AFFORDABLE = 4_000  # instructions in all copies


class Call(NamedTuple):
    callee: int
    link: int | None  # the register with the return address
    returns_to: int


class Place(NamedTuple):
    address: int
    calls: tuple[Call, ...] = ()


class _TooManyCopies(Exception):
    pass


def goes_on(ins: Instruction) -> bool:
    is_trap = ins.mnemonic == "s_trap" and ins.fields["simm16"] & 0xFF != _DEBUG_TRAP
    return not (is_trap or ins.mnemonic.startswith(_NEVER_GO_ON))


def is_vector(ins: Instruction) -> bool:
    return not ins.format.startswith("S")


def _scalar_destination(ins: Instruction) -> int | None:
    return next((o.register for o in ins.operands[:1] if o.field in ("sdst", "sdata")), None)


def mode_bits_written(ins: Instruction) -> int:
    fixed = {"s_set_gpr_idx_on": 1 << _INDEXING_BIT, "s_setvskip": 1 << _SKIPPING_BIT}
    if ins.mnemonic.startswith("s_setreg") and (field := ins.fields["simm16"]) & 63 == _MODE:
        return (2 << (field >> 11)) - 1 << (field >> 6 & 31)
    return fixed.get(ins.mnemonic, 0)


class Flow:
    def __init__(self, listing: Listing, entry: int) -> None:
        self.listing, self.code, self.entry = listing, listing.code, Place(entry)
        self.instructions: dict[int, Instruction] = {}
        self.leaders = {entry}
        self.taken: set[int] = set()  # the addresses of code that the program computes
        self._stored = {address: target for address, _, _, target in self.code.relocations}
        self._discover(entry, entry)
        if any(ins.mnemonic in _INDIRECT for ins in self.instructions.values()):
            for target in filter(self.code.is_code, self._stored.values()):
                self._take(target, entry)
        self.indexed = self._where_mode_may_have(_INDEXING_BIT, "s_set_gpr_idx_off")
        self.skippable = {
            a for a in self._where_mode_may_have(_SKIPPING_BIT) if is_vector(self.instructions[a])
        }
        self.leaders |= {
            a + size for a in self.skippable for size in (0, self.instructions[a].size)
        }
        self.runs = {a: list(self._run_from(a)) for a in self.leaders & self.instructions.keys()}
        self._known_targets = {start: self._known_target(run) for start, run in self.runs.items()}
        try:
            self.edges = self._connect(copies=True)
        except _TooManyCopies:
            self.edges = self._connect(copies=False)

    def _discover(self, start: int, source: int) -> None:
        unvisited = [(start, source)]
        while unvisited:
            address, source = unvisited.pop()
            if address in self.instructions:
                continue
            ins = self.instructions[address] = self._decode(address, source)
            following = address + ins.size
            if ins.target is not None:
                self.leaders.add(ins.target)
                unvisited.append((ins.target, address))
            if goes_on(ins) and self.code.is_code(following):
                unvisited.append((following, address))
            if ins.target is not None or ins.mnemonic in _INDIRECT:
                self.leaders.add(following)
            if ins.mnemonic == "s_getpc_b64" and (target := self._computed(ins)) is not None:
                self.taken.add(target)
                self.leaders.add(target)
                unvisited.append((target, address))

    def _take(self, target: int, source: int) -> None:
        self.taken.add(target)
        self.leaders.add(target)
        self._discover(target, source)

    def _decode(self, address: int, source: int) -> Instruction:
        found = self.listing.find(address)
        if isinstance(found, Instruction):
            return found
        if found is not None:
            raise self.code.error(address, str(found))
        where = (
            "into the middle of an instruction" if self.code.is_code(address) else "out of the code"
        )
        raise self.code.error(
            source, f"a branch {where}, at offset {self.code.file_offset(address):#x}"
        )

    def _computed(self, getpc: Instruction) -> int | None:
        """The code that it leads to, after the addition that follows and any load from there."""
        address, register = getpc.offset + getpc.size, getpc.operands[0].register
        ins = self.listing.find(address)
        if isinstance(ins, Instruction) and ins.mnemonic in ("s_add_u32", "s_sub_u32"):
            others = [o for o in ins.operands[1:] if o.register != register]
            if len(others) == 1 and others[0].register is None:
                address += I32.signed(others[0].value) * (1 if "add" in ins.mnemonic else -1)
        address = self._stored.get(address, address)
        return address if isinstance(self.listing.find(address), Instruction) else None

    def _run_from(self, address: int) -> Iterator[Instruction]:
        while True:
            ins = self.instructions[address]
            yield ins
            address += ins.size
            if not goes_on(ins) or address in self.leaders or address not in self.instructions:
                return

    def _known_target(self, run: list[Instruction]) -> int | None:
        """Of a call or jump whose address was computed just before, as compilers do it."""
        if run[-1].mnemonic not in (CALL, JUMP):
            return None
        register = run[-1].operands[-1].register
        writers = [ins for ins in run[:-1] if _scalar_destination(ins) == register]
        while writers and writers[-1].mnemonic in ("s_add_u32", "s_load_dwordx2"):
            if writers.pop().operands[1].register != register:
                return None
        return (
            self._computed(writers[-1])
            if writers and writers[-1].mnemonic == "s_getpc_b64"
            else None
        )

    def _after(self, *mnemonics: str) -> set[int]:
        return {a + ins.size for a, ins in self.instructions.items() if ins.mnemonic in mnemonics}

    def _where_mode_may_have(self, bit: int, cleared_by: str = "") -> set[int]:
        def successors(address: int) -> Iterable[int]:
            ins = self.instructions[address]
            found = [ins.target, address + ins.size if goes_on(ins) else None]
            found += self.leaders if ins.mnemonic in _INDIRECT else ()
            return () if ins.mnemonic == cleared_by else self.instructions.keys() & found

        def sets_it(ins: Instruction) -> bool:
            value = (
                ins.fields.get("literal", -1) << (ins.fields["simm16"] >> 6 & 31)
                if ins.format == "SOPK"
                else -1
            )
            return bool(mode_bits_written(ins) & value & 1 << bit)

        return set(
            postorder([a for a, ins in self.instructions.items() if sets_it(ins)], successors)
        )

    def _connect(self, copies: bool) -> dict[Place, dict[int, Place]]:
        """Where each run can go on, by address."""
        edges: dict[Place, dict[int, Place]] = {}
        budget, unvisited = max(3 * len(self.instructions), _ALWAYS_AFFORDABLE), [self.entry]
        while unvisited:
            place = unvisited.pop()
            if place not in edges:
                edges[place] = {
                    p.address: p for p in self._successors(place, copies) if p.address in self.runs
                }
                unvisited += edges[place].values()
                budget -= len(self.runs[place.address])
                if budget < 0:
                    raise _TooManyCopies
        return edges

    def _successors(self, place: Place, copies: bool) -> Iterator[Place]:
        last, calls = self.runs[place.address][-1], place.calls
        following, known = last.offset + last.size, self._known_targets[place.address]
        targets = sorted(self.taken) if known is None else [known]
        if last.mnemonic == CALL:
            if any(call.callee in targets for call in calls):
                raise _TooManyCopies
            for target in targets:
                yield Place(
                    target, (*calls, Call(target, last.operands[0].register, following)) * copies
                )
            return
        if last.mnemonic == JUMP and known is None:
            if calls:
                yield Place(calls[-1].returns_to, calls[:-1])
                targets *= last.operands[0].register != calls[-1].link
            elif not copies:
                targets += sorted(self._after(CALL))
        if last.mnemonic == "s_cbranch_join":
            forks = [
                i.target for i in self.instructions.values() if i.mnemonic == "s_cbranch_i_fork"
            ]
            targets += sorted(
                {*filter(None, forks), *self._after("s_cbranch_i_fork", "s_cbranch_g_fork")}
            )
        targets *= last.mnemonic in _INDIRECT
        targets += [following] * goes_on(last) + ([] if last.target is None else [last.target])
        yield from (Place(target, calls) for target in targets)
