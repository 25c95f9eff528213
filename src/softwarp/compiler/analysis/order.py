"""The order in which a warp prefers blocks: topological, with each loop in one piece."""

from dataclasses import dataclass

from softwarp.ir import Block, Function, Op
from softwarp.ir.graph import components


@dataclass
class Order:
    blocks: list[Block]
    loops: list[list[Block]]  # outer before inner, each led by its header


def order_blocks(function: Function) -> Order:
    """Irreducible loops count too: their header is whichever entry is found first."""
    order = Order([], [])
    unplaced = components([function.entry], lambda block: block.successors[::-1])[::-1]
    while unplaced:
        cycle = unplaced.pop()
        if len(cycle) > 1 or cycle[0] in cycle[0].successors:
            order.loops.append(cycle)
            unplaced += _inner_components(cycle)[::-1]
        order.blocks.append(cycle[0])
    # Every lane must have come back before a function returns.
    order.blocks.sort(key=lambda block: block.terminator.op is Op.RETURN)
    return order


def _inner_components(loop: list[Block]) -> list[list[Block]]:
    body = set(loop[1:])
    return components(loop[:1], lambda block: [b for b in block.successors[::-1] if b in body])[1:]
