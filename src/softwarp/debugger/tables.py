"""What the prompt shows of several threads at once, and of who wrote to memory."""

import math
import re
from collections.abc import Iterator, Sequence
from itertools import groupby

from softwarp.abi.debugging import Standing
from softwarp.debugger.launches import Launch, Thread, coordinates, spelt
from softwarp.debugger.session import Session
from softwarp.errors import DebuggerError

_WAITS = re.compile(r"(@\S+ )?(s_)?bar|\w+\S*\.sync\b|(@\S+ )?mbarrier\.t")
_STANDINGS: dict[int, str] = {Standing.NOT_STARTED: "not started", Standing.EXITED: "exited"}


def table(rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def _where(launch: Launch, point: int) -> str:
    if point in _STANDINGS:
        return _STANDINGS[point]
    spots, place = launch.kernel.spots(point), launch.kernel.places[point]
    spot = next((spot for spot in spots if spot.is_users), spots[0])
    return str(spot) if spot.line else place["position"]


def threads(session: Session) -> str:
    focus, launch = session.focus, session.focus.launch
    begun, blocks = launch.standings()
    rows: list[Sequence[str]] = [("", "BlockIdx", "ThreadIdx", "To", "Count", "Where", "")]
    for block, points in sorted(blocks.items()):
        for point, group in groupby(range(len(points)), points.__getitem__):
            members = [*group]
            has_focus = block == focus.thread.block and focus.thread.rank in members
            text = "" if point in _STANDINGS else launch.kernel.places[point]["text"]
            waits = _WAITS.match(text)
            ends = (spelt(coordinates(members[i], launch.block)) for i in (0, -1))
            rows.append((
                "*" * has_focus, spelt(coordinates(block, launch.grid)), *ends, str(len(members)),
                _where(launch, point), f"waits at `{text}`" * bool(waits),
            ))  # fmt: skip
    total = math.prod(launch.grid)
    begun = max(min(begun, total), len(blocks))
    others = f"{begun - len(blocks):,} have finished, and {total - begun:,} have not started"
    return f"Kernel {launch.kernel.name}\n{table(rows)}\nOf the other blocks, {others}."


def _lane_rows(session: Session, text: str, letter: str) -> Iterator[tuple[str, ...]]:
    focus, launch = session.focus, session.focus.launch
    first = focus.thread.rank // launch.kernel.lanes * launch.kernel.lanes
    outer = len(focus.frames) - focus.frames.index(focus.frame)
    for index in range(first, min(first + launch.kernel.lanes, math.prod(launch.block))):
        other, shown, note = (
            session.look_at(launch, Thread(focus.thread.block, index)),
            "",
            "exited",
        )
        if other.frames:
            other = other.at(max(len(other.frames) - outer, 0))
            is_along = other.frames[0].point == focus.frames[0].point
            note = "" if is_along else f"at {_where(launch, other.frames[0].point)}"
            try:
                shown = other.text(other.value(text), letter)
            except DebuggerError:
                shown = "<not in scope>"
        mark = "*" * (index == focus.thread.rank)
        yield mark, str(index - first), spelt(coordinates(index, launch.block)), shown, note


def lanes(session: Session, text: str, letter: str) -> str:
    focus = session.focus
    focus.text(focus.value(text), letter)  # so that a mistake is told once
    return table([("", "Lane", "ThreadIdx", text, ""), *_lane_rows(session, text, letter)])


def last_writer(session: Session, text: str) -> str:
    focus = session.focus
    address = focus.evaluate(focus.place_in_memory(text).address)
    if not (store := focus.launch.last_store(focus.thread, address)):
        return (
            f"No store to {address:#x} is known. The host, a copy, a library or a kernel at full"
            " speed may have written it."
        )
    launch = session.launches[focus.launch.process, store.launch]
    which = "this launch" if launch is focus.launch else f"launch {store.launch}"
    lines = [
        f"{address:#x} was last written at {_where(launch, store.point)}"
        f" by {launch.name_of(store.thread)}, in {which} of `{launch.kernel.name}`."
    ]
    if not store.is_intact:
        lines.append(
            "It has changed since: by the host, a copy, a library or a kernel at full speed."
        )
    elif store.last_compiled_launch >= store.launch:
        lines.append("A kernel has run at full speed since, and may have stored the same value.")
    return "\n".join(lines)
