"""Source, instructions and frames as the prompt shows them."""

from softwarp.debugger.breakpoints import position_of
from softwarp.debugger.focus import Focus
from softwarp.debugger.kernels import Frame, Module
from softwarp.errors import DebuggerError
from softwarp.tools.reports.sources import lines_of, split_lines

LISTED = 10  # lines at a time
_LONGEST_ARGUMENT = 60  # characters


def source_lines(file: str, module: Module | None) -> list[str]:
    return split_lines(module.source) if module and file == "<source>" else lines_of(file)


def source(file: str, first: int, last: int, module: Module | None) -> str:
    if not (lines := source_lines(file, module)):
        raise DebuggerError(f"{file} cannot be read")
    if first > len(lines):
        raise DebuggerError(f"Line number {first} out of range; {file} has {len(lines)} lines.")
    return "\n".join(f"{n}\t{lines[n - 1]}" for n in range(first, min(last, len(lines)) + 1))


def instruction(frame: Frame, point: int) -> str:
    place, position = frame.kernel.places[point], position_of(frame.kernel, point)
    number = str(position) if place["line"] else f"{position:#x}"
    return f"{'=>' if point == frame.point else '  '} {number}:\t{place['text']}"


def instructions(frame: Frame) -> str:
    listed = (instruction(frame, point) for point in frame.function.points)
    return "\n".join([f"Dump of the code of {frame.function.name}:", *listed])


def current_line(frame: Frame) -> str:
    """Or the instruction, if there is no source to show."""
    spot = frame.spot
    lines = source_lines(spot.file, frame.kernel.module) if spot.line else []
    if 0 < spot.line <= len(lines):
        return f"{spot.line}\t{lines[spot.line - 1]}"
    return instruction(frame, frame.point)


def heading(focus: Focus) -> str:
    """The selected frame's function, its arguments and its line."""
    texts = ((name, focus.text(value)) for name, value in focus.names.variables(parameters=True))
    arguments = (
        f"{name}={text if len(text) <= _LONGEST_ARGUMENT else '...'}" for name, text in texts
    )
    return f"{focus.frame.spot.function} ({', '.join(arguments)}) at {focus.frame.spot}"
