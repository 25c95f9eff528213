"""A small builder of LLVM text. It is many times faster than `llvmlite.ir`."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from typing import NamedTuple

from softwarp.ir import Type

_FLOAT_BITS = {"half": 16, "float": 32, "double": 64, "ptr": 64}


class Ty(NamedTuple):
    element: str
    lanes: int = 0  # 0 for a scalar

    def __str__(self) -> str:
        return f"<{self.lanes} x {self.element}>" if self.lanes else self.element

    @staticmethod
    def of(type_: Type, lanes: int = 0) -> "Ty":
        floats = {32: "float", 64: "double"}
        return Ty(floats[type_.bits] if type_.is_float else f"i{type_.bits}", lanes)

    @property
    def is_float(self) -> bool:
        return self.element in ("half", "float", "double")

    @property
    def bits(self) -> int:
        """Of one element."""
        return _FLOAT_BITS.get(self.element) or int(self.element[1:])

    @property
    def size(self) -> int:
        return (self.bits + 7) // 8 * (self.lanes or 1)

    @property
    def suffix(self) -> str:
        """As the names of intrinsics spell it."""
        element = "p0" if self.element == "ptr" else f"{'f' if self.is_float else 'i'}{self.bits}"
        return f"v{self.lanes}{element}" if self.lanes else element

    @property
    def scalar(self) -> "Ty":
        return Ty(self.element)

    def holding(self, element: str) -> "Ty":
        return Ty(element, self.lanes)

    def integer(self, bits: int = 0) -> "Ty":
        return self.holding(f"i{bits or self.bits}")


VOID, POINTER, BOOL, INT, LONG = Ty("void"), Ty("ptr"), Ty("i1"), Ty("i32"), Ty("i64")


class Term(NamedTuple):
    ty: Ty
    text: str

    def __str__(self) -> str:
        return f"{self.ty} {self.text}"


def constant(ty: Ty, bits: int) -> Term:
    """The same bits in every element."""
    half = 1 << ty.bits - 1
    text = str((bits + half) % (2 * half) - half)
    if ty.is_float:
        text = f"bitcast (i{ty.bits} {text} to {ty.element})"
    return Term(ty, f"splat ({ty.element} {text})" if ty.lanes else text)


@lru_cache(4096)
def _item(element: Ty, bits: int | None) -> str:
    return f"{element} poison" if bits is None else str(constant(element, bits))


def constants(element: Ty, values: Iterable[int | None]) -> Term:
    items = [_item(element, bits) for bits in values]
    return Term(Ty(element.element, len(items)), f"<{', '.join(items)}>")


class Unit:
    """One LLVM module."""

    def __init__(self, register_size: int, is_guarded: bool = False) -> None:
        self.register_size, self.is_guarded = register_size, is_guarded
        self.definitions: dict[str, str] = {}
        self._tables: dict[tuple[Ty, tuple[int, ...]], str] = {}

    def table(self, element: Ty, entries: tuple[int, ...]) -> Term:
        name = self._tables.setdefault((element, entries), f"@table{len(self._tables)}")
        if name not in self.definitions:
            items = ", ".join(_item(element, entry) for entry in entries)
            self.definitions[name] = (
                f"{name} = private constant [{len(entries)} x {element}] [{items}]"
            )
        return Term(POINTER, name)

    def declare(self, name: str, result: Ty, params: Iterable[Ty]) -> None:
        if name not in self.definitions:
            self.definitions[name] = f"declare {result} @{name}({', '.join(map(str, params))})"

    def text(self) -> str:
        return "\n".join(self.definitions.values()) + "\n"


class Code:
    """The body of one function. Variables are stack slots, which LLVM turns into registers."""

    def __init__(self, unit: Unit) -> None:
        self.unit = unit
        self._slots: list[str] = []
        self._lines: list[str] = []
        self._buffers: dict[tuple[str, Ty], Term] = {}
        self._count = 0
        self.location = ""  # what follows each instruction

    def define(self, name: str, header: str) -> None:
        self.unit.definitions[name] = "\n".join(
            [f"define {header} {{", *self._slots, *self._lines, "}"]
        )

    def fresh(self, prefix: str = "v") -> str:
        self._count += 1
        return f"{prefix}{self._count}"

    def line(self, text: str) -> None:
        self._lines.append(text + self.location)

    def op(self, ty: Ty, text: str) -> Term:
        name = self.fresh("%v")
        self._lines.append(f"  {name} = {text}{self.location}")
        return Term(ty, name)

    def binary(self, name: str, a: Term, b: Term | int) -> Term:
        return self.op(a.ty, f"{name} {a}, {_like(a, b).text}")

    def compare(self, a: Term, relation: str, b: Term | int) -> Term:
        kind = "fcmp" if a.ty.is_float else "icmp"
        return self.op(a.ty.integer(1), f"{kind} {relation} {a}, {_like(a, b).text}")

    def select(self, condition: Term, a: Term | int, b: Term) -> Term:
        return self.op(b.ty, f"select {condition}, {_like(b, a)}, {b}")

    def cast(self, name: str, a: Term, ty: Ty) -> Term:
        return a if a.ty == ty else self.op(ty, f"{name} {a} to {ty}")

    def resize(self, a: Term, bits: int, *, signed: bool = False) -> Term:
        name = "trunc" if bits < a.ty.bits else "sext" if signed else "zext"
        return self.cast(name, a, a.ty.integer(bits))

    def shuffle(self, a: Term, places: Iterable[int | None], b: Term | None = None) -> Term:
        order = constants(INT, places)
        second = b or Term(a.ty, "poison")
        return self.op(Ty(a.ty.element, order.ty.lanes), f"shufflevector {a}, {second}, {order}")

    def splat(self, a: Term, lanes: int) -> Term:
        one = Ty(a.ty.element, 1)
        return self.shuffle(self.op(one, f"insertelement {one} poison, {a}, i32 0"), [0] * lanes)

    def concatenate(self, parts: Sequence[Term]) -> Term:
        """The parts have one length."""
        if len(parts) == 1:
            return parts[0]
        middle = (len(parts) + 1) // 2
        low, high = self.concatenate(parts[:middle]), self.concatenate(parts[middle:])
        total = low.ty.lanes + high.ty.lanes
        if high.ty != low.ty:
            high = self.shuffle(high, [i % high.ty.lanes for i in range(low.ty.lanes)])
        return self.shuffle(low, range(total), high)

    def call(self, result: Ty, callee: str, *args: Term, attributes: str = "") -> Term:
        text = f"call {result} {callee}({', '.join(map(str, args))}) {attributes}"
        if result != VOID:
            return self.op(result, text)
        self.line(f"  {text}")
        return Term(VOID, "")

    def intrinsic(self, name: str, *args: Term, result: Ty | None = None) -> Term:
        """One that is overloaded on its first operand alone."""
        return self.external(f"llvm.{name}.{args[0].ty.suffix}", result or args[0].ty, *args)

    def external(self, name: str, result: Ty, *args: Term, attributes: str = "") -> Term:
        self.unit.declare(name, result, (arg.ty for arg in args))
        return self.call(result, f"@{name}", *args, attributes=attributes)

    def helper(
        self,
        name: str,
        result: Ty,
        args: Sequence[Term],
        attributes: str,
        build: Callable[..., Term | None],
    ) -> Term:
        """Call a function that `build(code, *params)` defines the first time."""
        if name not in self.unit.definitions:
            code = Code(self.unit)
            params = [Term(arg.ty, f"%p{i}") for i, arg in enumerate(args)]
            code.line(f"  ret {build(code, *params) or VOID}")
            signature = f'internal {result} @"{name}"({", ".join(map(str, params))})'
            code.define(name, f"{signature} nounwind uwtable {attributes}")
        return self.call(result, f'@"{name}"', *args)

    def unknown_zero(self) -> Term:
        """An i64 that LLVM cannot fold, since a weak definition might be replaced."""
        self.unit.definitions["zero"] = "@zero = weak hidden constant i64 0"
        return self.load(LONG, Term(POINTER, "@zero"), 8)

    def slot(self, ty: Ty) -> Term:
        name = self.fresh("%s")
        self._slots.append(f"  {name} = alloca {ty}, align {_alignment(ty)}")
        return Term(POINTER, name)

    def buffer(self, purpose: str, ty: Ty, content: Term | None = None) -> Term:
        """A slot for passing a vector by address, shared by all uses with this purpose."""
        if (purpose, ty) not in self._buffers:
            self._buffers[purpose, ty] = self.slot(ty)
        if content:
            self.store(content, self._buffers[purpose, ty], _alignment(ty))
        return self._buffers[purpose, ty]

    def offset(self, pointer: Term, index: Term | int, size: int = 1) -> Term:
        if index == 0:
            return pointer
        step = constant(LONG, index) if isinstance(index, int) else index
        return self.op(step.ty.holding("ptr"), f"getelementptr [{size} x i8], {pointer}, {step}")

    def load(self, ty: Ty, pointer: Term, align: int = 1, metadata: str = "") -> Term:
        return self.op(ty, f"load {ty}, {pointer}, align {align}{metadata}")

    def store(self, value: Term, pointer: Term, align: int = 1) -> None:
        self.line(f"  store {value}, {pointer}, align {align}")

    def begin(self, label: str) -> None:
        self._lines.append(f"{label}:")

    def jump(self, label: str) -> None:
        self.line(f"  br label %{label}")

    def branch(
        self, condition: Term, then: str, otherwise: str, likely: bool | None = None
    ) -> None:
        weights = {None: "", True: "i32 1000, i32 1", False: "i32 1, i32 1000"}[likely]
        hint = weights and f', !prof !{{!"branch_weights", {weights}}}'
        self.line(f"  br {condition}, label %{then}, label %{otherwise}{hint}")

    @contextmanager
    def when(self, condition: Term, likely: bool | None = None, go_to: str = "") -> Iterator[None]:
        """What is built inside runs only if the condition holds, and may then go elsewhere."""
        then, after = self.fresh("then"), self.fresh("after")
        self.branch(condition, then, after, likely)
        self.begin(then)
        yield
        self.jump(go_to or after)
        self.begin(after)

    def here(self) -> str:
        """Begin a block that a loop can come back to."""
        label = self.fresh("loop")
        self.jump(label)
        self.begin(label)
        return label

    @contextmanager
    def each_bit(self, mask: Term, remaining: Term | None = None) -> Iterator[Term]:
        """A loop over the positions of the ones. Its body may clear more in `remaining`."""
        remaining = remaining or self.slot(LONG)
        self.store(self.resize(mask, 64), remaining)
        top = self.here()
        bits = self.load(LONG, remaining)
        with self.when(self.compare(bits, "ne", 0), go_to=top):
            self.store(self.binary("and", bits, self.binary("sub", bits, 1)), remaining)
            yield self.intrinsic("cttz", bits, constant(BOOL, 1))


def _like(a: Term, b: Term | int) -> Term:
    return constant(a.ty, b) if isinstance(b, int) else b


def _alignment(ty: Ty) -> int:
    return min(64, 1 << (ty.size - 1).bit_length())
