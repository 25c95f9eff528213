"""Turns per-thread functions into per-warp ones."""

from softwarp.compiler.analysis.calls import sees_cluster
from softwarp.compiler.analysis.divergence import Divergence
from softwarp.compiler.analysis.shapes import Shapes
from softwarp.compiler.options import Compilation, Optimisation
from softwarp.compiler.vectorise.function import FunctionVectoriser
from softwarp.compiler.vectorise.waiting import needs_scheduler


def vectorise_functions(compilation: Compilation) -> None:
    program = compilation.program
    shapes = Shapes(compilation.layout, compilation.enabled(Optimisation.TRACK_AFFINE_VALUES))
    analyses = [Divergence(function, shapes) for function in program.functions]
    loops_itself = compilation.enabled(Optimisation.BYPASS_SCHEDULER) and not sees_cluster(program)
    compilation.scheduled = not loops_itself or needs_scheduler(analyses[0].frontiers)
    kernel, *callees = [FunctionVectoriser(compilation, each).run() for each in analyses]
    program.kernel, program.callees = kernel, {callee.name: callee for callee in callees}
