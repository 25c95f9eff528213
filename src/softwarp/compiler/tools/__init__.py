"""The passes that instrument a program for the checks and the profiler, one file for each job."""

from softwarp.abi.tools import Check
from softwarp.compiler.options import Compilation
from softwarp.compiler.tools import accesses, counts, lifetimes, synchronisation, targets, unset


def mark(compilation: Compilation) -> None:
    """First of all, while every operation still stands for an instruction of the module."""
    if compilation.options.is_traced:
        accesses.mark_accesses(compilation)
    if compilation.options.checks:
        lifetimes.note_lifetimes(compilation)


def count(compilation: Compilation) -> None:
    """After inlining, so that each copy has its own chain of calls."""
    options = compilation.options
    if options.is_traced:
        counts.count_steps(compilation)
    if options.has(Check.RACE) or options.has(Check.BARRIER):
        synchronisation.note_synchronisation(compilation)


def watch(compilation: Compilation) -> None:
    """Once each access is to one kind of memory."""
    if compilation.options.is_traced:
        for function in compilation.program.functions:
            if compilation.options.has(Check.RACE):
                compilation.probes.written |= targets.written_arguments(function)
            unset.follow_unset_values(
                compilation, function, accesses.watch_accesses(compilation, function)
            )
