"""Where each way of stepping may end, as marks on a kernel's points."""

from collections.abc import Callable
from itertools import takewhile

from softwarp.abi.debugging import Mark
from softwarp.debugger.kernels import Frame, Kernel, Spot

Marks = Callable[[int], int]
_ANY_DEPTH = Mark.GOAL_OUTSIDE | Mark.GOAL_LEVEL | Mark.GOAL_INSIDE


def _begins_statement(kernel: Kernel, point: int, level: int) -> bool:
    spots = kernel.spots(point)[::-1]
    return (
        point in kernel.function_at[point].body
        and spots[level].is_users
        and kernel.begins_line(point, level)
    )


def next_instruction(frame: Frame) -> Marks:
    return lambda point: _ANY_DEPTH


def same_instruction(frame: Frame) -> Marks:
    return lambda point: (_ANY_DEPTH | Mark.HOLDS) * (point == frame.point)


def next_line(frame: Frame, *, enters_calls: bool = False) -> Marks:
    """It passes through the code of libraries."""
    kernel, start = frame.kernel, frame.kernel.spots(frame.point)[::-1][: frame.level + 1]

    def marks(point: int) -> int:
        spots = kernel.spots(point)[::-1]
        users = [level for level, spot in enumerate(spots) if spot.is_users] or [0]
        shared = sum(1 for _ in takewhile(_is_same_call, zip(start, spots, strict=False)))
        level = users[-1] if enters_calls else min(users[-1], max(shared - 1, 0))
        is_there = point in frame.function.points and spots[level].line
        has_moved = not is_there or [s[:3] for s in spots[: level + 1]] != [s[:3] for s in start]
        is_statement = _begins_statement(kernel, point, level)
        elsewhere = Mark.GOAL_OUTSIDE | Mark.GOAL_INSIDE * enters_calls
        return (elsewhere | Mark.GOAL_LEVEL * has_moved) * is_statement

    return marks


def _is_same_call(pair: tuple[Spot, Spot]) -> bool:
    return pair[0].function == pair[1].function and pair[0].scopes[:1] == pair[1].scopes[:1]


def any_line(frame: Frame) -> Marks:
    return next_line(frame, enters_calls=True)


def caller(frame: Frame) -> Marks:
    kernel, outer = frame.kernel, frame.kernel.spots(frame.point)[::-1][: frame.level]

    def marks(point: int) -> int:
        spots = kernel.spots(point)[::-1]
        is_inside = len(spots) > frame.level and [s[:3] for s in spots[: frame.level]] == [
            s[:3] for s in outer
        ]
        return Mark.GOAL_OUTSIDE | Mark.GOAL_LEVEL * (not is_inside)

    return marks
