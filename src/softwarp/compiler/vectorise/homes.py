"""Where per-thread registers stay between blocks."""

from collections.abc import Callable, Iterator

from softwarp.compiler.analysis.divergence import Divergence
from softwarp.compiler.analysis.shapes import Shape, Widened, of_constant
from softwarp.compiler.vectorise.values import Forms, Lanes
from softwarp.ir import I1, I32, Const, Op, Reg, Type, Value


class Homes:
    """Within a block a register is only a name for a value. Its last one goes to its home."""

    def __init__(self, forms: Forms, divergence: Divergence, others: "Homes | None" = None) -> None:
        """A register whose shape is the same among the `others` has its home there."""
        self.forms, self.b, self._others = forms, forms.b, others
        self.divergence = divergence
        self.liveness = divergence.frontiers.liveness
        self.current: dict[Reg, Lanes] = {}
        self._homes: dict[Reg, Lanes] = {}

    @property
    def shapes(self) -> dict[Reg, Shape]:
        return self.divergence.between_blocks

    def read(self, value: Value) -> Lanes:
        if isinstance(value, Const):
            return Lanes(value.type, of_constant(value), (value,))
        if value not in self.current:
            # A copy, since the home may be overwritten while its old value is still needed.
            copy = self.b.copy
            self.current[value] = _map(
                self._home(value), lambda p: copy(p) if isinstance(p, Reg) else p
            )
        return self.current[value]

    def write(self, reg: Reg, x: Lanes, only: Value | None = None) -> None:
        """If a mask is given, the other lanes keep what they have."""
        b, home = self.b, self._home(reg)
        if only is None:
            self._overwrite(home, x)
            return
        (old,) = _registers(home)
        if home.is_mask:
            b.assign(old, b.or_(b.and_(self.forms.mask(x), only), b.and_(old, b.not_(only))))
        else:
            b.assign(old, b.select(self.forms.unballot(only), self.forms.vector(x), old))

    def forget(self, regs: int) -> None:
        """Give a value to registers that only absent lanes would need."""
        for reg in self.liveness.regs(regs):
            for part in _registers(self._home(reg)):
                self.b.emit(Op.UNDEFINED, (part,))

    def _overwrite(self, home: Lanes, x: Lanes) -> None:
        forms, shape = self.forms, home.shape
        if isinstance(shape, Widened):
            assert home.narrow and x.narrow
            self._overwrite(home.rest, x.rest)
            self._overwrite(home.narrow, x.narrow)
        elif isinstance(home.parts[0], Reg):
            if shape is None:
                values: tuple[Value, ...] = (forms.mask(x) if home.is_mask else forms.vector(x),)
            else:
                values = forms.bases(x, shape.per_row)
            for part, value in zip(_registers(home), values, strict=True):
                self.b.assign(part, value)

    def own(self, regs: int) -> list[Reg]:
        """Those of the registers whose homes are not shared with the others."""
        return (
            [reg for reg in self.liveness.regs(regs) if self._is_own(reg)] if self._others else []
        )

    def _is_own(self, reg: Reg) -> bool:
        return not self._others or self._others.shapes[reg] != self.shapes[reg]

    def _home(self, reg: Reg) -> Lanes:
        if self._others and not self._is_own(reg):
            return self._others._home(reg)
        if reg not in self._homes:
            self._homes[reg] = self._allocate(reg.name, reg.type, self.shapes[reg])
        return self._homes[reg]

    def _allocate(self, name: str, type_: Type, shape: Shape) -> Lanes:
        if isinstance(shape, Widened):
            rest = self._allocate(name, type_, shape.rest)
            return Lanes(type_, shape, rest.parts, self._allocate(name, I32, shape.narrow))
        if shape is None and type_ is I1:
            return Lanes.predicate(Reg(self.forms.layout.mask_type, name))
        if shape is None:
            return Lanes.varying(Reg(type_, name, vector=True))
        if shape.known == type_.bits:
            return self.forms.known(shape, type_)
        return Lanes(
            type_, shape, tuple(Reg(type_, name) for _ in range(self.forms.base_count(shape)))
        )


def _map(x: Lanes, change: Callable[[Value], Value]) -> Lanes:
    return Lanes(x.type, x.shape, tuple(map(change, x.parts)), x.narrow and _map(x.narrow, change))


def _registers(home: Lanes) -> Iterator[Reg]:
    yield from (part for part in home.parts if isinstance(part, Reg))
    if home.narrow:
        yield from _registers(home.narrow)
