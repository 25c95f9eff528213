"""What all the code of one kernel shares: its callees, its controls and its memory."""

from collections.abc import Iterator
from functools import cached_property

from softwarp._text import quoted
from softwarp.abi.implicit import Implicit
from softwarp.abi.kernels import MAX_ARGUMENT_SIZE, align_up
from softwarp.hsail import entries as e
from softwarp.hsail.data import Data
from softwarp.hsail.enumerations import ControlDirective, MachineModel, Profile
from softwarp.hsail.linking import Linked
from softwarp.hsail.opcodes import Opcode
from softwarp.hsail.rules import EXTENSIONS, fits, immediate
from softwarp.hsail.validation.controls import check_controls
from softwarp.ir.tracing import SharedLayout, Tracing

_FACTS = ("threads_x", "threads_y", "threads_z", "spelt_dimensions", "packet", "memory_base")
_ALL_EXCEPTIONS = 31


class Layout:
    """Gives things their places in a segment when they are first asked for."""

    def __init__(self) -> None:
        self.size, self.align = 0, 1
        self._offsets: dict[object, int] = {}

    def place(self, key: object, size: int, align: int) -> int:
        if key not in self._offsets:
            self._offsets[key] = align_up(self.size, align)
            self.size, self.align = self._offsets[key] + size, max(self.align, align)
        return self._offsets[key]

    def of(self, variable: e.Variable) -> int:
        return self.place(variable, variable.size, variable.align.size)


class Kernel:
    def __init__(
        self,
        linked: Linked,
        data: Data,
        entry: e.Executable,
        *,
        partial: bool,
        tracing: Tracing | None,
    ) -> None:
        """`partial` is whether the last work-groups of the launch may be smaller."""
        self.linked, self.data, self.entry, self.partial = linked, data, entry, partial
        self.is_small = linked.header.model is MachineModel.SMALL
        self.tracing, self.group = tracing, SharedLayout(tracing)
        self.private, self.arguments = Layout(), Layout()
        for parameter in entry.inputs:
            self.arguments.of(parameter)
        self.facts = {name: self.arguments.place(name, 8, 8) for name in _FACTS}
        if self.arguments.size > MAX_ARGUMENT_SIZE:
            room = MAX_ARGUMENT_SIZE // 8 * 8 - 8 * len(_FACTS)
            raise linked.error(entry, f"the parameters take more than {room:,} bytes")
        self.controls = self._controls(entry)

    @property
    def implicit(self) -> list[Implicit]:
        return [(offset, 8, name) for name, offset in self.facts.items()]

    def _controls(self, owner: e.Executable) -> dict[ControlDirective, list[int]]:
        found: dict[ControlDirective, list[int]] = {}
        for entry in owner.body:
            if isinstance(entry, e.Control):
                values = [*map(immediate, entry.operands)]
                earlier = found.get(entry.control, values)  # only masks of exceptions can differ
                found[entry.control] = [a | b for a, b in zip(earlier, values, strict=True)]
        return found

    def exceptions(self, policy: ControlDirective) -> int:
        """Those that the kernel or one of its callees enables."""
        enabled = 0
        for owner in self.executables:
            enabled |= self._controls(owner).get(policy, [0])[0] & _ALL_EXCEPTIONS
        if enabled and self.linked.header.profile is Profile.BASE:
            raise self.linked.error(self.entry, "the base profile has no floating-point exceptions")
        return enabled

    @cached_property
    def executables(self) -> list[e.Executable]:
        """The kernel, and then all that it can call."""
        found = [self.entry]
        for owner in found:
            self._check(owner)
            for instruction in owner.body:
                if isinstance(instruction, e.Instruction):
                    found += {c: 0 for c in self.callees(instruction) if c not in found}
        return found

    @cached_property
    def opcodes(self) -> set[Opcode]:
        entries = (entry for owner in self.executables for entry in owner.body)
        return {entry.opcode for entry in entries if isinstance(entry, e.Instruction)}

    def callees(self, call: e.Instruction) -> Iterator[e.Executable]:
        for operand in call.operands if Opcode.CALL <= call.opcode <= Opcode.ICALL else ():
            for target in (t for t in e.targets(operand) if isinstance(t, e.Executable)):
                if call.opcode is not Opcode.ICALL:
                    yield self.linked.definition(target, call)
                    continue
                for each in self.linked.handles:
                    if fits(each.inputs, target.inputs) and fits(each.outputs, target.outputs):
                        yield each

    def _check(self, owner: e.Executable) -> None:
        module = self.linked.home[owner]
        for entry in module.entries:
            if isinstance(entry, e.Extension) and entry.text not in EXTENSIONS:
                raise module.error(entry.place, f"the extension {quoted(entry.text)} is unknown")
        for problem in check_controls([x for x in owner.body if isinstance(x, e.Control)]):
            raise module.error(*problem)
