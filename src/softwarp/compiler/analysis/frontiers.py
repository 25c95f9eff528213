"""Where a warp's other lanes may be while it runs a block: the thread frontiers.

A warp always runs the first block in the order that holds any lanes. A *node* is a block's position
in that order. Lanes that wait before block n are at node `count + n`, a *stall*, which comes after
every block. Sets of nodes are integers.
"""

from softwarp.abi.kernels import Wait
from softwarp.compiler.analysis.order import order_blocks
from softwarp.ir import I32, Block, Const, Function, Inst, Op
from softwarp.ir.graph import postorder, predecessors
from softwarp.ir.liveness import Liveness, set_bits


def wait_in(block: Block) -> Inst | None:
    """The block's wait, if any. `isolate_waits` has put it just before the terminator."""
    return block.insts[-2] if len(block.insts) > 1 and block.insts[-2].op is Op.WAIT else None


def is_for_whole_block(wait: Inst) -> bool:
    """Whether it is a barrier that means the same however the threads are grouped into warps."""
    if wait.waiting.kind is not Wait.BARRIER:
        return False
    return isinstance(wait.args[0], Const) and wait.args[1] == Const(I32, 0)


def only_exits(block: Block) -> bool:
    return block.insts[0].op is Op.EXIT


class Frontiers:
    def __init__(self, function: Function) -> None:
        order = order_blocks(function)
        self.blocks, self.loops = order.blocks, order.loops
        self.count = len(self.blocks)
        self.node = {block: n for n, block in enumerate(self.blocks)}
        self.liveness = Liveness(function)
        self.waits = {self.stall_after(b): w for b in self.blocks if (w := wait_in(b))}
        self.frontier = [0] * (2 * self.count)
        self.may_park: set[int] = set()  # the collectives whose members may be elsewhere
        self.idle_states: set[int] = set()  # the sets of stalls that may hold all live lanes
        self.grew = False
        self._skippable: set[int] = set()
        self._live: dict[int, int] = {}
        self._may_meet = self._nodes_before_meetings()

    def stall_after(self, block: Block) -> int:
        return self.count + self.node[block.successors[0]]

    def live_at(self, nodes: int) -> int:
        """The registers that lanes at these nodes still need."""
        if nodes not in self._live:
            live = 0
            for node in set_bits(nodes):
                here = self.liveness.live_in[self.blocks[node % self.count]]
                for received in self.waits[node].dests if node >= self.count else ():
                    here &= ~self.liveness.bit.get(received, 0)
                live |= here
            self._live[nodes] = live
        return self._live[nodes]

    def leave(self, block: Block, divergent: bool) -> None:
        """Extend the frontiers by what may happen at the end of this block."""
        node = self.node[block]
        others = self.frontier[node]
        if node in self._skippable:
            self._offer(others, node)
        targets = [None if only_exits(t) else self.node[t] for t in block.successors]
        if wait := wait_in(block):
            kind = wait.waiting.kind
            if kind is not Wait.CONVERGE or others & self._may_meet:
                self.may_park.add(node)
                self._offer(others | 1 << self.stall_after(block), node)
            if kind in (Wait.BARRIER, Wait.ARRIVE):
                return
        if divergent:
            self._offer(others | sum({1 << t for t in targets if t is not None}), node)
        elif block.terminator.op is not Op.TRAP:
            for target in targets or [None]:
                self._offer(others if target is None else others | 1 << target, node, target)

    def _offer(self, nodes: int, current: int, certain: int | None = None) -> None:
        """Lanes may be at any of these nodes, and some are at `certain`."""
        first = next(set_bits(nodes), None)
        if first is None:
            return
        if first < self.count:
            self._extend(first, nodes ^ 1 << first, current)
            if first != certain and first not in self._skippable:
                self._skippable.add(first)
                self.grew |= first <= current
        elif nodes not in self.idle_states:
            self.idle_states.add(nodes)
            for stall in set_bits(nodes):
                all_go_on = (
                    nodes == 1 << stall and self.waits[stall].waiting.kind is not Wait.CONVERGE
                )
                self._extend(stall - self.count, 0 if all_go_on else nodes, current)

    def _extend(self, node: int, others: int, current: int) -> None:
        if others & ~self.frontier[node]:
            self.frontier[node] |= others
            self.grew |= node <= current

    def _nodes_before_meetings(self) -> int:
        """Lanes anywhere else can only leave, so a collective need not wait for them."""
        sources = predecessors(self.blocks)
        meetings = [
            b for b in self.blocks if (w := wait_in(b)) and w.waiting.kind is not Wait.YIELD
        ]
        before = postorder(meetings, sources.__getitem__)
        return sum(1 << self.node[block] for block in before) + sum(1 << s for s in self.waits)
