"""The call graph, and what each function may do through its callees."""

from softwarp.abi.kernels import Service
from softwarp.ir import Function, Inst, Op, Order, Program
from softwarp.ir.attributes import OF_CLUSTER
from softwarp.ir.graph import components

_MAY_WAIT = frozenset({Op.WAIT, Op.EXIT, Op.FENCE, Op.ATOMIC, Op.LOAD})


def polls(inst: Inst) -> bool:
    """Whether this may be how a thread watches for another's write."""
    return inst.op is Op.ATOMIC or (inst.op is Op.LOAD and inst.access.order is not Order.WEAK)


def sees_cluster(program: Program) -> bool:
    """Then its blocks run together, and its shared addresses have ranks in them."""
    return any(inst.op is Op.QUERY and inst.attr in OF_CLUSTER for inst in program.instructions())


class CallGraph:
    def __init__(self, program: Program) -> None:
        self.callees = {
            function: list({program.callees[i.callee]: 0 for i in calls_in(function)})
            for function in program.functions
        }
        self.bottom_up: list[Function] = []  # only those that the kernel can reach
        self.recursive: set[Function] = set()
        self.may_wait: set[Function] = set()  # these may wait, poll or exit, so they are merged
        for cycle in reversed(components([program.kernel], self.callees.__getitem__)):
            self.bottom_up += cycle
            if len(cycle) > 1 or cycle[0] in self.callees[cycle[0]]:
                self.recursive.update(cycle)
            if any(self._waits(function) for function in cycle):
                self.may_wait.update(cycle)

    def _waits(self, function: Function) -> bool:
        return not self.may_wait.isdisjoint(self.callees[function]) or any(
            inst.op is not Op.LOAD or polls(inst)
            for inst in function.instructions()
            if inst.op in _MAY_WAIT or inst.attr is Service.REACH_POINT
        )


def calls_in(function: Function) -> list[Inst]:
    call = Op.CALL  # looking up an enumeration's member is slow
    return [inst for block in function.blocks for inst in block.insts if inst.op is call]


def drop_uncalled(program: Program) -> None:
    called = CallGraph(program).bottom_up if program.callees else []
    program.callees = {f.name: f for f in called if f is not program.kernel}
