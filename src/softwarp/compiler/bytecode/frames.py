"""Gives a function's registers their places in its frame, and does without most copies.

A register that is written once, and read only further down its block, is a *temporary*. Those share
places, and a copy into one merely gives a value a second name. Every other register is *lasting*.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from softwarp.abi.bytecode import Operand
from softwarp.ir import Const, Inst, Reg, Value

_WIDE, _LASTING = int(Operand.WIDE), int(Operand.LASTING)


@dataclass(slots=True)
class _Held:
    """A value that temporaries stand for."""

    operand: int
    is_own: bool  # or else it is a constant, or borrowed from a lasting register
    reads_left: int


class Frame:
    def __init__(
        self,
        params: Sequence[Reg],
        blocks: Iterable[Sequence[Inst]],
        width: int,
        constant: Callable[[Const], int],
        move: Callable[[int, int], None],
    ) -> None:
        """`constant` gives an operand, and `move` emits a copy to one operand from another."""
        self._width, self._constant, self._move = width, constant, move
        self._reads, lasting = _count_reads(params, blocks)
        self.size = 0
        self._free: tuple[list[int], list[int]] = [], []
        self._lasting = {reg: self._allocate(reg.type.bits == 64) | _LASTING for reg in lasting}
        self.lasting_size = self.size
        self._held: dict[Reg, _Held] = {}
        self._borrowed: dict[Reg, _Held] = {}

    def _allocate(self, is_wide: bool) -> int:
        if free := self._free[is_wide]:
            return free.pop()
        operand = self.size | _WIDE * is_wide
        self.size += self._width * (8 if is_wide else 4)
        return operand

    def _release(self, held: _Held) -> None:
        if held.is_own and not held.reads_left:
            self._free[bool(held.operand & _WIDE)].append(held.operand)

    def place_of(self, reg: Reg) -> int:
        """Of a lasting register."""
        return self._lasting[reg]

    def operands(self, inst: Inst, args: Sequence[Value]) -> tuple[Sequence[int], Sequence[int]]:
        """Those of the instruction's results, and of `args`. A result may overwrite an argument."""
        read, consumed = [], []
        for arg in args:
            if type(arg) is Const:
                read.append(self._constant(arg))
            elif held := self._held.get(arg):  # type: ignore[arg-type]
                read.append(held.operand)
                held.reads_left -= 1
                if not held.reads_left:
                    consumed.append(held)
            else:
                read.append(self._lasting[arg])  # type: ignore[index]
        for dest in inst.dests:
            if dest in self._borrowed:
                self._end_loan(dest)
        for held in consumed:
            self._release(held)
        written = [self._lasting.get(dest) or self._hold(dest) for dest in inst.dests]
        for dest in inst.dests:
            if self._reads.get(dest) == 0:
                self._release(self._held[dest])
        return written, read

    def _hold(self, temporary: Reg) -> int:
        operand = self._allocate(temporary.type.bits == 64)
        self._held[temporary] = _Held(operand, True, self._reads[temporary])
        return operand

    def _end_loan(self, reg: Reg) -> None:
        """The register is about to change, so temporaries that stand for it need a copy now."""
        held = self._borrowed.pop(reg)
        if held.reads_left:
            held.operand, held.is_own = self._allocate(reg.type.bits == 64), True
            self._move(held.operand, self._lasting[reg])

    def rename(self, dest: Reg, source: Value | int) -> bool:
        """Lets a temporary stand for a value or a constant's operand. Gives whether it is one."""
        reads = self._reads.get(dest)
        if reads is None:
            return False
        if not isinstance(source, Reg):
            held = _Held(self._constant(source) if isinstance(source, Const) else source, False, 0)
        elif source in self._lasting:
            held = self._borrowed.setdefault(source, _Held(self._lasting[source], False, 0))
        else:
            held = self._held[source]
            held.reads_left -= 1
        held.reads_left += reads
        self._held[dest] = held
        self._release(held)
        return True

    def can_redirect(self, dest: Reg, source: Value, latest: int | None) -> bool:
        """Whether the instruction whose result is `latest` could as well have written to `dest`."""
        held, loan = self._held.get(source), self._borrowed.get(dest)  # type: ignore[arg-type]
        is_last_read = held and held.is_own and held.operand == latest and held.reads_left == 1
        return bool(is_last_read) and not (loan and loan.reads_left)


def _count_reads(
    params: Sequence[Reg], blocks: Iterable[Sequence[Inst]]
) -> tuple[dict[Reg, int], dict[Reg, None]]:
    """How often each temporary is read, and the lasting registers."""
    reads: dict[Reg, int] = {}
    lasting = dict.fromkeys(params)
    for insts in blocks:
        here: dict[Reg, int] = {}
        for inst in insts:
            for arg in inst.args:
                if arg in here:
                    here[arg] += 1
                elif isinstance(arg, Reg):
                    lasting[arg] = None
            for dest in inst.dests:
                if dest in here or dest in reads:
                    lasting[dest] = None
                here[dest] = 0
        reads |= here
    return {reg: count for reg, count in reads.items() if reg not in lasting}, lasting
