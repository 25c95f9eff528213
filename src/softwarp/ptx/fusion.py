"""Chooses the products that are added without being rounded first.

PTX allows that for a `mul` and an `add` or `sub` that name no rounding mode. Like ptxas, we do it
if every use of the product is such a sum, with no branch between them.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple, TypeGuard

from softwarp.ptx.syntax import (
    Address,
    Element,
    Group,
    Instruction,
    Label,
    Name,
    Operand,
    Scope,
    Variable,
)
from softwarp.ptx.types import FLOATS, HALVES

_TYPES = frozenset((FLOATS + HALVES).split())
_LEAVING = frozenset({"bra", "brx", "ret", "exit"})


class Term(NamedTuple):
    """The operand of a sum that is a product."""

    position: int  # 0 or 1
    product: Instruction
    is_negated: bool


@dataclass(eq=False)
class _Product:
    instruction: Instruction
    uses: int = 0
    is_rounded: bool = False  # something needs its value


@dataclass
class _Search:
    """Registers go by their names, so one that is live at any branch counts as live at all."""

    held: dict[str, tuple[_Product, bool]] = field(default_factory=dict)  # and whether negated
    written: set[str] = field(default_factory=set)  # since the last branch or label
    read_across_branches: set[str] = field(default_factory=set)
    held_at_branches: list[tuple[str, _Product]] = field(default_factory=list)
    sums: dict[Instruction, list[tuple[int, _Product, bool]]] = field(default_factory=dict)

    def scope(self, scope: Scope, targets: set[str]) -> None:
        for statement in scope.statements:
            if isinstance(statement, Instruction):
                self.instruction(statement)
            elif isinstance(statement, Label) and statement.name in targets:
                self.branch()
            elif isinstance(statement, Variable):
                self.hide(statement)
            elif isinstance(statement, Scope):
                self.scope(statement, targets)
        for statement in scope.statements:
            if isinstance(statement, Variable):
                self.hide(statement)

    def branch(self) -> None:
        self.held_at_branches += [(name, product) for name, (product, _) in self.held.items()]
        self.held, self.written = {}, set()

    def hide(self, variable: Variable) -> None:
        """Its names mean other registers from here on."""
        for name in list(self.held):
            if name.startswith(variable.name) if variable.count else name == variable.name:
                self.held_at_branches.append((name, self.held.pop(name)[0]))

    def instruction(self, inst: Instruction) -> None:
        first, *sources = inst.operands or [Group("", ())]
        if isinstance(first, Address | Element):
            first, sources = Group("", ()), inst.operands
        result = self.take_product(inst, sources) if self.held else None
        self.read_across_branches.update(n for n in _names(sources) if n not in self.written)
        for name in _names([first]):
            if (earlier := self.held.pop(name, None)) and inst.guard:
                self.held_at_branches.append((name, earlier[0]))
            if inst.guard:
                self.written.discard(name)
            else:
                self.written.add(name)
        if inst.opcode == "mul" and not inst.guard and _kind(inst) and any(_names(sources)):
            result = _Product(inst), False
        if result and _is_plain(first):
            self.held[first.text] = result
        if inst.opcode in _LEAVING:
            self.branch()

    def take_product(
        self, inst: Instruction, sources: list[Operand]
    ) -> tuple[_Product, bool] | None:
        """Notes the use of products. Gives the one that the instruction only hands on, if any."""
        taken = [
            (i, *self.held[x.text])
            for i, x in enumerate(sources)
            if _is_plain(x) and x.text in self.held
        ]
        if len(taken) == len(sources) == 1 and _hands_on(inst, taken[0][1]):
            return taken[0][1], taken[0][2] ^ (inst.opcode == "neg")
        is_sum = inst.opcode in ("add", "sub") and len({p for _, p, _ in taken}) == len(taken)
        terms = [t for t in taken if is_sum and _kind(inst, "sat") == _kind(t[1].instruction)]
        for name in _names(x for i, x in enumerate(sources) if all(i != t[0] for t in terms)):
            if name in self.held:
                self.held[name][0].is_rounded = True
        for _, product, _ in terms:
            product.uses += 1
        if terms:
            self.sums[inst] = terms
        return None


def _is_plain(operand: Operand) -> TypeGuard[Name]:
    return isinstance(operand, Name) and operand == Name(operand.text)


def _kind(inst: Instruction, *ignored: str) -> frozenset[str] | None:
    """Its type and whether it flushes, if it has no other modifier."""
    kind = frozenset(inst.modifiers).difference(ignored)
    return kind if kind - _TYPES <= {"ftz"} and kind & _TYPES else None


def _hands_on(inst: Instruction, product: _Product) -> bool:
    negates = inst.opcode == "neg" and _kind(inst, "ftz") == _kind(product.instruction, "ftz")
    return (negates or inst.opcode == "mov") and not inst.guard and _is_plain(inst.operands[0])


def _names(operands: Iterable[Operand]) -> Iterator[str]:
    for operand in operands:
        if isinstance(operand, Name):
            yield operand.text
        elif isinstance(operand, Group):
            yield from _names(operand.items)
        elif isinstance(operand, Address):
            yield from _names(operand.extra)


def _statements(scope: Scope) -> Iterator[object]:
    for statement in scope.statements:
        yield from _statements(statement) if isinstance(statement, Scope) else (statement,)


def fused_terms(body: Scope) -> dict[Instruction, Term]:
    """For each sum that takes a product unrounded."""
    statements = list(_statements(body))
    instructions = [each for each in statements if isinstance(each, Instruction)]
    if not any(inst.opcode == "mul" and _kind(inst) for inst in instructions):
        return {}
    targets = {n for inst in instructions if inst.opcode == "bra" for n in _names(inst.operands)}
    for label in statements:
        if isinstance(label, Label) and isinstance(label.names, list):
            targets.update(label.names)
    search = _Search()
    search.scope(body, targets)
    for name, product in search.held_at_branches:
        product.is_rounded |= name in search.read_across_branches
    # Of two products, the one with more uses is rounded, or else the second.
    for terms in search.sums.values():
        rivals = [product for _, product, _ in terms if not product.is_rounded]
        if len(rivals) == 2:
            max(rivals[::-1], key=lambda product: product.uses).is_rounded = True
    return {
        inst: Term(position, product.instruction, is_negated)
        for inst, terms in search.sums.items()
        for position, product, is_negated in terms
        if not product.is_rounded
    }
