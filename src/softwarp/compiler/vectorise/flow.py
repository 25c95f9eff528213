"""Decides which block a warp runs next, and with which lanes.

Each block can exist twice: *full*, for when every lane is on, and *masked*. Both are built only
if some path leads to them. The full ones may have shapes, and so homes, of their own.
"""

from collections.abc import Callable, Collection, Hashable

from softwarp.compiler.analysis.frontiers import Frontiers, only_exits
from softwarp.compiler.vectorise.homes import Homes
from softwarp.compiler.vectorise.recovery import recover_all
from softwarp.ir import Block, Const, Reg, Value
from softwarp.ir.liveness import set_bits

State = dict[int, Value]  # the mask of each node that may hold lanes


def nodes_of(state: Collection[int]) -> int:
    return sum(1 << node for node in state)


class Flow:
    def __init__(
        self,
        homes: Homes,
        full_homes: Homes,
        frontiers: Frontiers,
        clone: bool,
        run: Callable[[Block, Value, State], None],
        idle: Callable[[State], None],
    ) -> None:
        """`run` builds a block for a mask and the other lanes; `idle` follows when none can run."""
        self.homes, self.b, self.frontiers, self.clone = homes, homes.b, frontiers, clone
        self.full_homes, self.is_full = full_homes, False
        self._run, self._idle = run, idle
        layout = homes.forms.layout
        self.everyone = Const(layout.mask_type, layout.full_mask)
        self._pending = [Reg(layout.mask_type, f"at{node}") for node in range(2 * frontiers.count)]
        self._built: dict[Hashable, Block] = {}
        self._unbuilt: list[tuple[Block, Callable[[], None]]] = []

    def later(self, key: Hashable, name: str, build: Callable[[], None]) -> Block:
        if key not in self._built:
            self._built[key] = self.b.new_block(name)
            self._unbuilt.append((self._built[key], build))
        return self._built[key]

    def finish(self) -> None:
        while self._unbuilt:
            self.b.block, build = self._unbuilt.pop()
            self.homes.current, self.full_homes.current, self.is_full = {}, {}, False
            with self.homes.forms.aside():
                build()

    def follow(self, target: Block, mask: Value, others: State) -> None:
        """These lanes, of which there are some, all go to one block."""
        if mask == self.everyone and self._has_full(target):
            self.b.jump(self._full(target))
        else:
            self.scatter({target: mask}, others, certain=True)

    def split(self, taken: Value, targets: tuple[Block, ...], mask: Value, others: State) -> None:
        """The lanes in `taken` go to the first target, and the rest to the second."""
        b, decided = self.b, mask == self.everyone and self.clone
        for target, outcome in zip(targets, (mask, 0), strict=True):
            if decided and self._has_full(target):
                b.leave_if(b.compare(taken, "eq", outcome), self._full(target))
        is_mixed = decided and all(map(self._has_full, targets))
        self.scatter({targets[0]: taken, targets[1]: b.xor(mask, taken)}, others, certain=is_mixed)

    def scatter(self, arrivals: dict[Block, Value], others: State, *, certain: bool) -> None:
        node = self.frontiers.node
        new = {node[block]: mask for block, mask in arrivals.items() if not only_exits(block)}
        self.go(self.joined(others, new), certain=new if certain else (), merged=others)

    def joined(self, state: State, new: State) -> State:
        return state | {n: self.b.or_(state[n], m) if n in state else m for n, m in new.items()}

    def go(self, state: State, certain: Collection[int] = (), merged: Collection[int] = ()) -> None:
        """Run the first node that has lanes. All lanes may have come together at `merged` ones."""
        b, frontiers = self.b, self.frontiers
        if self.is_full:
            for reg in self.full_homes.own(frontiers.live_at(nodes_of(state))):
                self.homes.write(reg, self.full_homes.read(reg))
        first = min(state, default=frontiers.count)
        if first >= frontiers.count:
            self._idle(state)
            return
        expected = frontiers.frontier[first] | 1 << first
        self.hand_over(state, expected)
        may_be_full = first in merged and self.clone and self._has_full(frontiers.blocks[first])
        entry = self._test_full(first) if may_be_full else self._masked(first)
        if first in certain:
            b.jump(entry)
        else:
            b.branch(b.compare(self._pending[first], "ne", 0), entry, self._skip(first))

    def hand_over(self, state: State, expected: int) -> None:
        """Prepare for code that reckons with lanes at all the `expected` nodes."""
        present, live_at = nodes_of(state), self.frontiers.live_at
        assert present & ~expected == 0, "the frontiers miss a node"
        for node in set_bits(expected):
            if state.get(node) is not self._pending[node]:
                self.b.assign(self._pending[node], state.get(node, 0))
        self.homes.forget(live_at(expected) & ~live_at(present))

    def pending(self, nodes: int) -> State:
        return {node: self._pending[node] for node in set_bits(nodes)}

    def _has_full(self, block: Block) -> bool:
        return block not in self.full_homes.divergence.skipped

    def _full(self, block: Block) -> Block:
        def build() -> None:
            self.is_full = True
            self._run(block, self.everyone, {})

        return self.later((block, "full"), f"{block.name or 'b'}.full", build)

    def _masked(self, node: int) -> Block:
        block, others = self.frontiers.blocks[node], self.frontiers.frontier[node]

        def build() -> None:
            self._run(block, self.b.copy(self._pending[node]), self.pending(others))

        return self.later((node, "masked"), f"{block.name or 'b'}.masked", build)

    def _test_full(self, node: int) -> Block:
        def build() -> None:
            b, block, full = self.b, self.frontiers.blocks[node], self.full_homes
            b.leave_if(b.compare(self._pending[node], "ne", self.everyone), self._masked(node))
            if regs := full.own(self.frontiers.live_at(1 << node)):
                wanted = [(self.homes.read(reg), full.shapes[reg]) for reg in regs]
                values, have_shapes = recover_all(full.forms, wanted)
                b.leave_if(b.not_(have_shapes), self._masked(node))
                for reg, value in zip(regs, values, strict=True):
                    full.write(reg, value)
            b.jump(self._full(block))

        return self.later((node, "test"), "merged", build)

    def _skip(self, node: int) -> Block:
        others = self.pending(self.frontiers.frontier[node])
        return self.later((node, "skip"), "skip", lambda: self.go(others, merged=others))
