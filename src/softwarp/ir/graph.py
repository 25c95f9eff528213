"""Walks over control-flow and call graphs. None recurses, since the graphs come from users."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from functools import reduce
from typing import TypeVar

from softwarp.ir.nodes import Block, Function, Inst, Value

Node = TypeVar("Node", bound=Hashable)


def postorder(roots: Iterable[Node], successors: Callable[[Node], Iterable[Node]]) -> list[Node]:
    order: list[Node] = []
    seen: set[Node] = set()
    for root in roots:
        if root in seen:
            continue
        seen.add(root)
        stack: list[tuple[Node, Iterator[Node]]] = [(root, iter(successors(root)))]
        while stack:
            for child in stack[-1][1]:
                if child not in seen:
                    seen.add(child)
                    stack.append((child, iter(successors(child))))
                    break
            else:
                order.append(stack.pop()[0])
    return order


def components(
    roots: Iterable[Node], successors: Callable[[Node], Iterable[Node]]
) -> list[list[Node]]:
    """The strongly connected components in topological order, each led by its first entry."""
    order = postorder(roots, successors)[::-1]
    sources: dict[Node, list[Node]] = {node: [] for node in order}
    for node in order:
        for child in successors(node):
            sources[child].append(node)
    found: list[list[Node]] = []
    placed: set[Node] = set()
    for node in order:
        if node not in placed:
            members = postorder([node], lambda n: (s for s in sources[n] if s not in placed))
            placed.update(members)
            found.append(members[::-1])
    return found


def reverse_postorder(function: Function) -> list[Block]:
    """The reachable blocks, each before its successors except along back edges."""
    return postorder([function.entry], lambda block: block.successors)[::-1]


def predecessors(blocks: list[Block]) -> dict[Block, list[Block]]:
    sources: dict[Block, list[Block]] = {block: [] for block in blocks}
    for block in blocks:
        for target in block.successors:
            sources[target].append(block)
    return sources


def dominators(blocks: list[Block]) -> dict[Block, Block]:
    """The nearest block on every path to each but the entry. They must be in reverse postorder."""
    sources, number = predecessors(blocks), {block: i for i, block in enumerate(blocks)}
    nearest = {blocks[0]: blocks[0]}

    def common(a: Block, b: Block) -> Block:
        while a is not b:
            a, b = (nearest[a], b) if number[a] > number[b] else (a, nearest[b])
        return a

    before: dict[Block, Block] = {}
    while nearest != before:
        before = dict(nearest)
        for block in blocks[1:]:
            nearest[block] = reduce(common, (each for each in sources[block] if each in nearest))
    del nearest[blocks[0]]
    return nearest


def dependents(
    function: Function, sources: Iterable[Inst], carries: Callable[[Inst], bool] = lambda _: True
) -> set[Inst]:
    """The instructions that their results reach, through those that carry them on."""
    readers: dict[Value, list[Inst]] = {}
    for inst in filter(carries, function.instructions()):
        for arg in inst.args:
            readers.setdefault(arg, []).append(inst)
    found, unvisited = set(), list(sources)
    while unvisited:
        reached = [r for dest in unvisited.pop().dests for r in readers.pop(dest, ())]
        found.update(reached)
        unvisited += reached
    return found
