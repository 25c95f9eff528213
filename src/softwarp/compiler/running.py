"""Runs a list of passes."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from softwarp.compiler.options import Compilation, Optimisation
from softwarp.ir.verifier import InvalidIR, verify


class Pass(NamedTuple):
    run: Callable[[Compilation], None]
    switch: Optimisation | None = None  # the pass is left out if this is turned off

    @property
    def name(self) -> str:
        return self.run.__name__


def run_passes(
    compilation: Compilation, passes: Iterable[Pass], after: Callable[[str], None]
) -> None:
    """Runs those that are not turned off. `after` is told of the input, and then of each."""

    def finish(stage: str) -> None:
        after(stage)
        if compilation.options.verify:
            try:
                verify(compilation.program)
            except InvalidIR as error:
                raise InvalidIR(f"after {stage}: {error}") from None

    finish("input")
    for each in passes:
        if each.switch is None or compilation.enabled(each.switch):
            each.run(compilation)
            finish(each.name)
