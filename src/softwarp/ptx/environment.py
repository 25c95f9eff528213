"""The names in scope inside the function that is being translated."""

from collections.abc import Iterator
from contextlib import contextmanager

from softwarp._text import quoted
from softwarp.abi.kernels import align_up
from softwarp.ir import I1, I32, I64, Access, Builder, Function, Op, Reg, Space, Value
from softwarp.ptx.fusion import Term
from softwarp.ptx.module import LinkedFunction, LinkedVariable
from softwarp.ptx.program import Gathering, argument_layout
from softwarp.ptx.storage import Binding, CallBuffer, InMemory, Names, Register
from softwarp.ptx.syntax import Instruction, Variable

MAX_CALL_BYTES = 1 << 16


class Environment:
    def __init__(self, gathering: Gathering, linked: LinkedFunction) -> None:
        self.gathering = gathering
        self.unit = linked.unit
        self.is_kernel = linked.text.is_kernel
        self.function = Function(gathering.name_of(linked))
        self.b = Builder(self.function)
        self.prologue = self.b.block  # it is ended last, so that it can grow
        self.frame = self.b.result(Op.FRAME, I32)
        self.carry = Reg(I1, "carry")
        self.fused_terms: dict[Instruction, Term] = {}
        self.factors: dict[Instruction, list[Value]] = {}  # of the products among those
        self._scopes = [Names()]
        signature = linked.signature()
        if self.is_kernel:
            for variable, offset in argument_layout(signature):
                self.bind(variable.at, variable.name, InMemory(variable, Space.ARGUMENT, offset))
        else:
            self.function.params = self._pass_in_registers(signature.params)
            self.function.results = self._pass_in_registers(signature.results)

    def _pass_in_registers(self, variables: list[Variable]) -> tuple[Reg, ...]:
        regs: list[Reg] = []
        for variable in variables:
            held = self._hold_in_registers(variable.name, variable)
            self.bind(variable.at, variable.name, held)
            regs += held.regs
        return tuple(regs)

    def _hold_in_registers(self, name: str, variable: Variable) -> Register | CallBuffer:
        if variable.space == "reg" and variable.dims:
            raise self.unit.source.error(variable.at, "a register cannot be an array")
        if not 0 < variable.size <= MAX_CALL_BYTES:
            cause = f"the size of {quoted(name)} must be from 1 to {MAX_CALL_BYTES:,} bytes"
            raise self.unit.source.error(variable.at, cause)
        return Register(name, variable) if variable.space == "reg" else CallBuffer(variable)

    @contextmanager
    def scope(self) -> Iterator[None]:
        self._scopes.append(Names())
        yield
        self._scopes.pop()

    def bind(self, at: int, name: str, binding: Binding) -> None:
        if self._scopes[-1].bound.setdefault(name, binding) is not binding and name != "_":
            raise self.unit.source.error(at, f"{quoted(name)} is declared twice")

    def declare(self, variable: Variable) -> None:
        if variable.count is None:
            binding = self._allocate(variable.name, variable)
            self.bind(variable.at, variable.name, binding)
            if isinstance(binding, InMemory) and variable.space != "const":
                self._show_address(binding)
        elif variable.space in ("reg", "param", "local"):
            self._scopes[-1].ranges[variable.name] = variable
        else:
            cause = f"a range of `.{variable.space}` variables is not supported"
            raise self.unit.source.error(variable.at, cause)

    def _show_address(self, place: InMemory) -> None:
        """The debugger knows it by a register that is named after the variable."""
        if self.gathering.is_debugged:
            with self.b.at(self.prologue):
                address = place.address(self.b)
                if place.space is not Space.GLOBAL:
                    address = self.b.result(Op.TO_GENERIC, I64, (address,), place.space)
                self.b.assign(Reg(I64, f"&{place.variable.name}"), address)

    def _allocate(self, name: str, variable: Variable) -> Binding:
        if variable.space in ("reg", "param"):
            return self._hold_in_registers(name, variable)
        if variable.space == "local":
            return self._in_frame(variable)
        return self.gathering.place(LinkedVariable(self.unit, variable))

    def _in_frame(self, variable: Variable, word: int = 1) -> InMemory:
        align = max(variable.align, word)
        offset = align_up(self.function.frame_size, align)
        self.function.frame_size = offset + align_up(variable.size, word)
        self.function.frame_align = max(self.function.frame_align, align)
        return InMemory(variable, Space.LOCAL, offset, self.frame)

    def lookup(self, name: str) -> Binding | LinkedFunction | None:
        for names in reversed(self._scopes):
            if name in names.bound:
                return names.bound[name]
            if names.ranges and (variable := names.member_of_range(name)):
                return names.bound.setdefault(name, self._allocate(name, variable))
        module = self.gathering.module
        if function := module.function(self.unit, name):
            return function
        linked = module.variable(self.unit, name)
        if linked is None:
            return None
        place = self._scopes[0].bound[name] = self.gathering.place(linked)
        if place.space is Space.SHARED:
            self._show_address(place)
        return place

    def spill(self, buffer: CallBuffer) -> InMemory:
        """Give an incoming parameter an address, by copying it to the frame on entry."""
        if buffer.in_frame is None:
            word = buffer.regs[0].type.size
            buffer.in_frame = self._in_frame(buffer.variable, word)
            with self.b.at(self.prologue):
                for i, reg in enumerate(buffer.regs):
                    access = Access(Space.LOCAL, buffer.in_frame.offset + i * word)
                    self.b.store(self.frame, [reg], access)
        return buffer.in_frame
