"""The passes that instrument a program for the tools, one file for each job."""

from softwarp.abi.tools import Check
from softwarp.compiler.options import Compilation
from softwarp.compiler.tools import (
    accesses,
    counts,
    engines,
    lifetimes,
    nans,
    points,
    synchronisation,
    targets,
    unset,
)


def mark_accesses(compilation: Compilation) -> None:
    """Runs first, while every access still stands for an instruction of the module."""
    if compilation.options.is_traced:
        accesses.mark_accesses(compilation)


def note_nans(compilation: Compilation) -> None:
    """Runs while each instruction's operations are still together."""
    if compilation.options.has(Check.NAN):
        nans.note_nans(compilation)


def note_points(compilation: Compilation) -> None:
    """Runs while registers still have their names, and each instruction its own operations."""
    if compilation.options.debugged:
        points.note_points(compilation)


def note_lifetimes(compilation: Compilation) -> None:
    """Runs before the stack is lowered, since it makes frames larger."""
    if compilation.options.checks:
        lifetimes.note_lifetimes(compilation)


def count_steps(compilation: Compilation) -> None:
    """Runs after inlining, so that each copy of an instruction has its own chain of calls."""
    if compilation.options.is_traced:
        counts.count_steps(compilation)


def note_engines(compilation: Compilation) -> None:
    if compilation.options.is_traced:
        engines.note_engines(compilation)


def note_synchronisation(compilation: Compilation) -> None:
    if compilation.options.has(Check.RACE) or compilation.options.has(Check.BARRIER):
        synchronisation.note_synchronisation(compilation)


def watch_accesses(compilation: Compilation) -> None:
    """Runs after generic addresses are resolved, when each access is to one address space."""
    if compilation.options.is_traced:
        for function in compilation.program.functions:
            if compilation.options.has(Check.RACE):
                compilation.probes.written |= targets.written_arguments(function)
            unset.follow_unset_values(
                compilation, function, accesses.watch_accesses(compilation, function)
            )
