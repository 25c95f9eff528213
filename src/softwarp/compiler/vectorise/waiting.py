"""What a warp does at a wait, and when all of its lanes have stalled."""

from functools import reduce

from softwarp.abi.kernels import Fault, Scheduling, Wait
from softwarp.compiler.analysis.frontiers import Frontiers, is_for_whole_block
from softwarp.compiler.vectorise.flow import Flow, State, nodes_of
from softwarp.compiler.vectorise.operations import Operations
from softwarp.compiler.vectorise.values import Lanes
from softwarp.ir import I32, I64, Block, Const, Inst, Op, Parking, Query, Reg, Value
from softwarp.ir.liveness import set_bits


def needs_scheduler(frontiers: Frontiers) -> bool:
    """Whether lanes can wait for more than the rest of the block, or in two places at once."""
    parking = [
        frontiers.waits[frontiers.stall_after(frontiers.blocks[n])] for n in frontiers.may_park
    ]
    return (
        any(wait.dests or not is_for_whole_block(wait) for wait in parking)
        or len({wait.args[0] for wait in parking}) > 1
        or any(stalls.bit_count() > 1 for stalls in frontiers.idle_states)
    )


def _is_plain(wait: Inst) -> bool:
    return is_for_whole_block(wait) and not wait.dests and wait.args[0] == Const(I32, 0)


class Waits:
    """The waits of a kernel that has only plain barriers, whose warps simply take turns."""

    def __init__(self, flow: Flow, operations: Operations, is_kernel: bool) -> None:
        self.flow, self.b, self.frontiers = flow, flow.b, flow.frontiers
        self.operations = operations
        self.is_kernel = is_kernel

    def arrive(
        self, block: Block, wait: Inst, args: list[Lanes], mask: Value, others: State
    ) -> None:
        if wait.waiting.kind is Wait.CONVERGE:
            self.flow.follow(block.successors[0], mask, others)
        elif mask == self.flow.everyone:
            self._suspend()
            self.flow.follow(block.successors[0], mask, {})
        else:
            self._stall(block, mask, others)

    def _stall(self, block: Block, mask: Value, others: State) -> None:
        self.flow.go(
            self.flow.joined(others, {self.frontiers.stall_after(block): mask}), merged=others
        )

    def idle(self, state: State) -> None:
        if state:
            self.flow.hand_over(state, nodes_of(state))
            (stall,) = state
            self.b.jump(self.flow.later(stall, "barrier", lambda: self._pass_barrier(stall)))
        elif self.is_kernel:
            self.b.end(Op.EXIT)
        else:
            self.b.end(Op.TRAP, attr=Fault.ILLEGAL_JUMP)  # not reached: every lane returns

    def _pass_barrier(self, stall: int) -> None:
        b, mask, node = self.b, self.flow.pending(1 << stall)[stall], stall - self.frontiers.count
        with b.when(b.compare(mask, "ne", 0)):
            self._suspend()
            self.flow.go({node: mask}, certain=[node], merged=[node])
            b.block = b.new_block("unreachable")
        b.end(Op.EXIT)

    def _suspend(self) -> None:
        if self.operations.layout.warps > 1:
            resumed = self.b.new_block("resumed")
            self.b.end(Op.SUSPEND, targets=(resumed,))
            self.b.block = resumed


class ScheduledWaits(Waits):
    """Stalled lanes are handed to the runtime, which resumes them one stall at a time."""

    def __init__(self, flow: Flow, operations: Operations, scheduling: Scheduling) -> None:
        super().__init__(flow, operations, is_kernel=True)
        self._goes_round = scheduling is Scheduling.AT_NEED
        self._yields = Reg(I32, "yields")
        self.b.assign(self._yields, 0)
        self._groups: list[int] = []  # stalls that can hold lanes at once share a suspension
        for stalls in self.frontiers.idle_states:
            apart = [group for group in self._groups if not group & stalls]
            self._groups = [*apart, sum(set(self._groups) - set(apart)) | stalls]

    def arrive(
        self, block: Block, wait: Inst, args: list[Lanes], mask: Value, others: State
    ) -> None:
        b, after, kind = self.b, block.successors[0], wait.waiting.kind
        if kind is Wait.CONVERGE:
            if (
                mask == self.flow.everyone
                or self.frontiers.node[block] not in self.frontiers.may_park
            ):
                self.flow.follow(after, mask, others)
                return
            self._go_on_if(self._none_is_elsewhere(args[0], others), after, mask, others)
        elif self._goes_round and _is_plain(wait):
            if mask == self.flow.everyone:
                super().arrive(block, wait, args, mask, others)
                return
            with b.at(b.new_block("whole")) as whole:
                self._suspend()
                node = self.frontiers.node[after]
                self.flow.go({node: mask}, certain=[node], merged=[node])
            b.leave_if(b.compare(self._elsewhere(others), "eq", 0), whole, likely=True)
        elif kind is Wait.REJOIN:
            parked = b.query(Query.WAITING_LANES, self.flow.everyone.type)
            self._go_on_if(b.compare(parked, "eq", 0), after, mask, others)
        elif kind is Wait.YIELD and wait.waiting.patience > 1:
            # It wraps, so that a warp that only spins comes back to the same state.
            b.assign(self._yields, b.rem_u(b.add(self._yields, 1), wait.waiting.patience))
            self._go_on_if(b.compare(self._yields, "ne", 0), after, mask, others)
        words = [b.resize(self.operations.forms.vector(arg), I32) for arg in args]
        parking = Parking(wait.waiting, self.frontiers.stall_after(block))
        b.emit(Op.PARK, (), (mask, b.query(Query.WARP), *words), parking)
        self._stall(block, mask, others)

    def _go_on_if(self, condition: Value, after: Block, mask: Value, others: State) -> None:
        with self.b.at(self.b.new_block()) as onward:
            self.flow.follow(after, mask, others)
        self.b.leave_if(condition, onward, likely=True)

    def _elsewhere(self, others: State) -> Value:
        """The warp's other lanes that have not exited."""
        pending = [mask for node, mask in others.items() if node < self.frontiers.count]
        parked: Value = self.b.query(Query.WAITING_LANES, self.flow.everyone.type)
        return reduce(self.b.or_, pending, parked)

    def _none_is_elsewhere(self, members: Lanes, others: State) -> Value:
        wanted = self.operations.across_active_lanes(Op.OR, members)
        return self.b.compare(self.b.and_(self._elsewhere(others), wanted), "eq", 0)

    def idle(self, state: State) -> None:
        if not state:
            self.b.end(Op.EXIT)
            return
        group = next(group for group in self._groups if group & nodes_of(state))
        self.flow.hand_over(state, group)
        self.b.jump(self.flow.later((group, "idle"), "idle", lambda: self._suspend_at(group)))

    def _suspend_at(self, group: int) -> None:
        b, stalls = self.b, tuple(set_bits(group))
        resumed = b.new_block("resumed")
        b.end(Op.SUSPEND, attr=stalls, targets=(resumed,))
        entries = {stall: b.new_block() for stall in stalls}
        b.block = resumed
        b.switch(
            b.query(Query.RESUME_POINT), {s: entries[s] for s in stalls[1:]}, entries[stalls[0]]
        )
        for stall, b.block in entries.items():
            self._resume(stall, group)

    def _resume(self, stall: int, group: int) -> None:
        b, frontiers, everyone = self.b, self.frontiers, self.flow.everyone
        wait, node = frontiers.waits[stall], stall - frontiers.count
        needed = frontiers.liveness.live_in[frontiers.blocks[node]]
        for reg, value in zip(wait.dests, self._received(wait), strict=True):
            if frontiers.liveness.bit.get(reg, 0) & needed:
                self.flow.homes.write(reg, value)
        # The scheduler knows which lanes are still parked; here they only keep registers alive.
        state: State = dict.fromkeys(set_bits(frontiers.frontier[node] & group), everyone)
        state[node] = b.query(Query.RESUME_MASK, everyone.type)
        self.flow.go(state, certain=[node], merged=[node])

    def _received(self, wait: Inst) -> list[Lanes]:
        b, result = self.b, self.b.query(Query.WAIT_RESULT, I64)
        if wait.waiting.kind is not Wait.CONVERGE:
            counts = (result, b.lshr(result, 32))[: len(wait.dests)]
            return [Lanes.uniform(b.resize(count, I32)) for count in counts]
        words = [b.result(Op.RECEIVE, I32, attr=i, vector=True) for i in range(len(wait.dests) - 1)]
        return [Lanes.uniform(b.resize(result, wait.dest.type)), *map(Lanes.varying, words)]
