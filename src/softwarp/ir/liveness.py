"""Which registers may still be read, at the edges of each block."""

from collections.abc import Iterator

from softwarp.ir.graph import predecessors, reverse_postorder
from softwarp.ir.nodes import Block, Function, Reg


def set_bits(bits: int) -> Iterator[int]:
    """The positions of the ones in an integer that serves as a set."""
    while bits:
        lowest = bits & -bits
        yield lowest.bit_length() - 1
        bits ^= lowest


class Liveness:
    """Sets are integers, with a bit for each register that is live across some edge."""

    def __init__(self, function: Function) -> None:
        self.bit: dict[Reg, int] = {}
        blocks = reverse_postorder(function)
        self.live_in: dict[Block, int] = {}
        written = {block: self._scan(block) for block in blocks}
        self._regs = list(self.bit)
        self.defined = {b: sum(self.bit.get(reg, 0) for reg in written[b]) for b in blocks}
        self.live_out = dict.fromkeys(blocks, 0)
        self._solve(blocks)

    def _scan(self, block: Block) -> set[Reg]:
        written: set[Reg] = set()
        read = 0
        for inst in block.insts:
            for arg in inst.args:
                if isinstance(arg, Reg) and arg not in written:
                    if arg not in self.bit:
                        self.bit[arg] = 1 << len(self.bit)
                    read |= self.bit[arg]
            written.update(inst.dests)
        self.live_in[block] = read
        return written

    def _solve(self, blocks: list[Block]) -> None:
        sources = predecessors(blocks)
        stale = set(blocks)
        while stale:
            for block in reversed(blocks):
                if block not in stale:
                    continue
                stale.remove(block)
                out = 0
                for target in block.successors:
                    out |= self.live_in[target]
                self.live_out[block] = out
                gained = out & ~self.defined[block] & ~self.live_in[block]
                if gained:
                    self.live_in[block] |= gained
                    stale.update(sources[block])

    def regs(self, bits: int) -> list[Reg]:
        return [self._regs[position] for position in set_bits(bits)]
