"""A wave's registers. Each lane is a thread of the IR, and scalars are the same in all of them."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

from softwarp.gcn3.operands import EXEC, EXECZ, SCC, SGPRS, VCC, VCCZ, VGPR
from softwarp.gcn3.twins import Combined, Event, Switched, Within, Wrote
from softwarp.ir import I1, I32, I64, Block, Builder, Const, Op, Reg, Site, Value
from softwarp.ir.library import bits
from softwarp.ir.liveness import set_bits

SPARE_PAIR = 1000  # holds what is known of a mask before it is written
UNKNOWN = Within()


class Term(NamedTuple):
    """How a value came about, for instructions that are faster as part of a sequence."""

    mnemonic: str
    sources: tuple[Any, ...]


class Wave:
    """Registers are numbered as sources are. Within a run, a value is read from its register once.

    Nothing here may be used in code that runs only sometimes.
    """

    def __init__(self, b: Builder, vgprs: int) -> None:
        self.b, self.vgprs = b, vgprs
        self.exec_register, self.scc_register = Reg(I64, "exec"), Reg(I1, "scc")
        self.mode_register = Reg(I32, "mode")
        self._registers: dict[int, Reg] = {}
        self._keepers: dict[int, Reg] = {}
        self.read_numbers, self.written_numbers = set[int](), set[int]()  # for the checks
        self.begin_run()

    def begin_run(self) -> None:
        self.events: list[Event] = []
        self._values: dict[Reg, Value] = {}
        self._wholes: dict[tuple[Value, ...], Value] = {}
        self.quiet: set[Value] = set()  # bits that are no signalling NaN
        self._forget_lanes()

    def _forget_lanes(self) -> None:
        self._lane_bits: dict[Value, Value] = {}  # of masks, right in the active lanes
        self.terms: dict[Value, Term] = {}

    def get(self, reg: Reg) -> Value:
        if reg not in self._values:
            self._values[reg] = self.b.copy(reg)
        return self._values[reg]

    def put(self, reg: Reg, value: Value) -> None:
        self._values[reg] = value
        self.b.assign(reg, value)

    def _register(self, number: int) -> Reg:
        if number not in self._registers:
            name = f"v{number - VGPR}" if number >= VGPR else f"s{number}"
            self._registers[number] = Reg(I32, name)
        return self._registers[number]

    def _keeper(self, number: int) -> Reg:
        return self._keepers.setdefault(number, Reg(I32, f"kept{number - VGPR}"))

    @property
    def exec(self) -> Value:
        return self.get(self.exec_register)

    @property
    def scc(self) -> Value:
        return self.get(self.scc_register)

    @scc.setter
    def scc(self, value: Value) -> None:
        self.put(self.scc_register, value)

    @property
    def active(self) -> Value:
        return self.lane_bit(self.exec)

    def lane_bit(self, mask: Value) -> Value:
        if mask not in self._lane_bits:
            self._lane_bits[mask] = self.b.result(Op.UNBALLOT, I1, (mask,))
        return self._lane_bits[mask]

    def mask_of(self, opinion: Value) -> Value:
        """With zeros for the inactive lanes."""
        mask = self.b.result(Op.AND, I64, (self.b.ballot(opinion, I64), self.exec))
        self._lane_bits[mask] = opinion
        return mask

    def join(self, low: Value, high: Value) -> Value:
        return self._wholes.get((low, high)) or self.b.compute(Op.JOIN, I64, (low, high))

    def split(self, value: Value) -> list[Value]:
        if value.type is I32:
            return [value]
        halves = bits.split(self.b, value, I32)
        self._wholes[tuple(halves)] = value
        return halves

    def word(self, number: int) -> Value:
        b = self.b
        if number not in self.written_numbers:
            self.read_numbers.add(number)
        if number in (EXEC, EXEC + 1):
            return self.split(self.exec)[number - EXEC]
        if number in (VCCZ, EXECZ):
            return b.resize(b.compare(self.read(VCC if number == VCCZ else EXEC, 2), "eq", 0), I32)
        return b.resize(self.scc, I32) if number == SCC else self.get(self._register(number))

    def read(self, number: int, words: int = 1) -> Value:
        if words == 1:
            return self.word(number)
        if number == EXEC:
            return self.exec
        is_flag = number in (VCCZ, EXECZ, SCC)
        halves = self.word(number), Const(I32, 0) if is_flag else self.word(number + 1)
        return self._wholes.setdefault(halves, self.join(*halves))

    def in_all_lanes(self, number: int) -> Value:
        """A VGPR, for instructions that read other lanes than their own."""
        return self.b.select(self.active, self.word(number), self.get(self._keeper(number)))

    def write_in_all_lanes(self, number: int, value: Value) -> None:
        self.put(self._register(number), value)
        self.put(self._keeper(number), value)

    def write(self, number: int, value: Value, within: Within = UNKNOWN) -> None:
        """An i32 or i64."""
        if number in (EXEC, EXEC + 1):
            if value.type is I32:
                halves = self.split(self.exec)
                halves[number - EXEC] = value
                value = self.join(*halves)
            self._switch(value, within)
            return
        if number < VGPR:
            self.events.append(Combined(number & ~1, within if value.type is I64 else UNKNOWN))
        for i, word in enumerate(self.split(value), number):
            self.put(self._register(i), word)
            self.written_numbers.add(i)
            if i >= VGPR:
                self.events.append(Wrote(i - VGPR))

    def write_words(self, number: int, words: Sequence[Value]) -> None:
        for i, word in enumerate(words, number):
            self.write(i, word)

    def _switch(self, mask: Value, within: Within) -> None:
        b, was_active = self.b, self.active
        gap, rest = b.new_block(), b.new_block()
        b.jump(gap)
        self.events.append(Switched(within, partial(self._fill, gap, rest, was_active, b.site)))
        b.block = rest
        self._values = {
            r: v for r, v in self._values.items() if not r.name.startswith(("v", "kept"))
        }
        self._forget_lanes()
        self.put(self.exec_register, mask)

    def _fill(
        self,
        gap: Block,
        rest: Block,
        was_active: Value,
        site: Site | None,
        early: int,
        blended: int,
        replaced: int,
    ) -> None:
        b = self.b
        b.block, b.site = gap, site
        for number in (VGPR + n for n in set_bits(blended)):
            keeper = self._keeper(number)
            blend = b.select(was_active, self._register(number), keeper)
            if early >> number - VGPR & 1:
                b.assign(self._register(number), keeper)
            b.assign(keeper, blend)
        for number in (VGPR + n for n in set_bits(replaced)):
            b.assign(self._register(number), self._keeper(number))
        b.jump(rest)

    def _candidates(self, number: int, index: Value) -> list[tuple[int, Callable[[], Value]]]:
        """The registers that an index can lead to, each with the test for it."""
        end = VGPR + self.vgprs if number >= VGPR else SGPRS
        found = [number + index.bits] if isinstance(index, Const) else range(number, end)
        return [(n, partial(self.b.compare, index, "eq", n - number)) for n in found if n < end]

    def read_relative(self, number: int, index: Value) -> Value:
        """Past the last register, the first is read."""
        value = self.word(VGPR if number >= VGPR else 0)
        for candidate, is_meant in self._candidates(number, index):
            value = self.b.select(is_meant(), self.word(candidate), value)
        return value

    def write_relative(self, number: int, index: Value, value: Value) -> None:
        for i, word in enumerate(self.split(value), number):
            for candidate, is_meant in self._candidates(i, index):
                self.write(candidate, self.b.select(is_meant(), word, self.word(candidate)))
