"""Floating-point arithmetic as the MODE register asks for it."""

from collections.abc import Callable

from softwarp.gcn3.wave import Wave
from softwarp.ir import I1, I32, Const, Reg, Rounding, Value
from softwarp.ir.library import bits

DX10_CLAMP, IEEE, INDEXING, SKIPPING, STACK_POINTER = 8, 9, 27, 28, 29
_ROUNDINGS = (None, Rounding.UP, Rounding.DOWN, Rounding.ZERO)


class Mode:
    """A field that no instruction of the program writes is a constant."""

    def __init__(self, wave: Wave, initial: int, written: int) -> None:
        self.wave, self.b, self.initial, self.written = wave, wave.b, initial, written
        self.value = Const(I32, initial)

    @property
    def value(self) -> Value:
        return self.wave.get(self.wave.mode_register)

    @value.setter
    def value(self, value: Value) -> None:
        self.wave.put(self.wave.mode_register, value)

    def field(self, position: int, width: int) -> Value:
        is_fixed = not self.written >> position & (1 << width) - 1
        whole = Const(I32, self.initial) if is_fixed else self.value
        return bits.field(self.b, whole, position, width, signed=False)

    def set(self, position: int, width: int, value: Value) -> None:
        self.value = bits.replace_field(self.b, self.value, value, position, width)

    def has(self, bit: int) -> Value:
        return self.b.compare(self.field(bit, 1), "ne", 0)

    def keeps_subnormals(self, type_: str, *, in_results: bool) -> Value:
        """Halves go with doubles."""
        return self.has((4 if type_ == "f32" else 6) + in_results)

    def either(self, condition: Value, then: Value, otherwise: Callable[[], Value]) -> Value:
        return then if condition == Const(I1, 1) else self.b.select(condition, then, otherwise())

    def rounded(self, type_: str, build: Callable[[Rounding | None], Value]) -> Value:
        b, choice = self.b, self.field(0 if type_ == "f32" else 2, 2)
        if isinstance(choice, Const):
            return build(_ROUNDINGS[choice.bits])
        after, cases = b.new_block(), {i: b.new_block() for i in range(len(_ROUNDINGS))}
        b.switch(choice, {i: cases[i] for i in range(3)}, cases[3])
        result: Reg | None = None
        for i, b.block in cases.items():
            value = build(_ROUNDINGS[i])
            result = result or Reg(value.type)
            b.assign(result, value)
            b.jump(after)
        b.block = after
        assert result
        return b.copy(result)
