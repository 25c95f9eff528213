"""A kernel or function while it is translated: its registers, labels and variables."""

from collections.abc import Sequence

from softwarp.hsail import entries as e
from softwarp.hsail.enumerations import RegisterKind, Segment
from softwarp.hsail.kernel import Kernel, Layout
from softwarp.ir import I1, I32, I64, Block, Builder, Const, Function, Op, Reg, Value

_CARRIERS = dict(zip(RegisterKind, ([I1], [I32], [I64], [I64, I64]), strict=True))
_LARGEST_IN_REGISTERS = 1024


class Body:
    """An array is passed by its address, which comes to the same since a callee can only read its
    inputs and write its output. Other arguments, and spills, live in registers."""

    def __init__(self, kernel: Kernel, owner: e.Executable) -> None:
        self.kernel, self.owner = kernel, owner
        self.function = Function(kernel.linked.names[owner])
        self.b = Builder(self.function)
        self.frame = kernel.private if owner.is_kernel else Layout()
        self._registers: dict[e.Register, list[Reg]] = {}
        self._labels: dict[e.Entry, Block] = {}
        self._words: dict[e.Variable, list[Reg]] = {}
        self._indexed = {
            operand.symbol
            for entry in owner.body
            for operand in getattr(entry, "operands", ())
            if isinstance(operand, e.Address) and operand.register
        }
        formals = [] if owner.is_kernel else owner.outputs + owner.inputs
        self._addresses = {v: Reg(I32, v.name[1:]) for v in formals if v.type.is_array}
        self.function.params = tuple(
            reg for v in formals if self.is_passed_in(owner, v) for reg in self._carriers(v)
        )
        self.function.results = tuple(word for v in owner.outputs for word in self.words(v))

    @staticmethod
    def is_passed_in(callee: e.Executable, formal: e.Variable) -> bool:
        return formal.type.is_array or formal not in callee.outputs

    def _carriers(self, variable: e.Variable) -> Sequence[Reg]:
        return [self._addresses[variable]] if variable in self._addresses else self.words(variable)

    def registers(self, register: e.Register) -> list[Reg]:
        if register not in self._registers:
            name = f"{'csdq'[register.kind]}{register.number}"
            self._registers[register] = [Reg(type_, name) for type_ in _CARRIERS[register.kind]]
        return self._registers[register]

    def block(self, label: e.Entry) -> Block:
        if label not in self._labels:
            self._labels[label] = self.b.new_block(getattr(label, "name", "")[1:])
        return self._labels[label]

    def words(self, variable: e.Variable) -> list[Reg]:
        """None, if it lies in memory."""
        if variable not in self._words:
            is_small = variable.size <= _LARGEST_IN_REGISTERS and variable not in self._indexed
            in_registers = (variable.segment is Segment.SPILL and is_small) or (
                variable.segment is Segment.ARG and not variable.type.is_array
            )
            count = -(-variable.size // 4) * in_registers
            self._words[variable] = [Reg(I32, variable.name[1:]) for _ in range(count)]
        return self._words[variable]

    def private_address(self, variable: e.Variable) -> Value:
        if variable in self._addresses:
            return self._addresses[variable]
        if variable.name.startswith("&"):  # in the kernel's frame, which comes first
            return Const(I32, self.kernel.private.of(variable))
        return self.b.add(self.b.result(Op.FRAME, I32), self.frame.of(variable))

    def leave(self) -> None:
        if self.owner.is_kernel:
            self.b.end(Op.EXIT)
        else:
            self.b.end(Op.RETURN, self.function.results)
