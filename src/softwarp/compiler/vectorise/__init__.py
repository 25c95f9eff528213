"""Turns per-thread functions into per-warp ones."""

from softwarp.abi.kernels import Scheduling
from softwarp.compiler.analysis.calls import sees_cluster
from softwarp.compiler.analysis.divergence import Divergence
from softwarp.compiler.analysis.frontiers import Frontiers
from softwarp.compiler.analysis.shapes import Shapes
from softwarp.compiler.options import Compilation, Optimisation
from softwarp.compiler.vectorise.function import FunctionVectoriser
from softwarp.compiler.vectorise.waiting import needs_scheduler


def vectorise_functions(compilation: Compilation) -> None:
    program = compilation.program
    shapes = Shapes(compilation.layout, compilation.enabled(Optimisation.TRACK_AFFINE_VALUES))
    analyses = [Divergence(function, shapes) for function in program.functions]
    compilation.scheduling = _scheduling(compilation, analyses[0].frontiers)
    kernel, *callees = [FunctionVectoriser(compilation, each).run() for each in analyses]
    program.kernel, program.callees = kernel, {callee.name: callee for callee in callees}


def _scheduling(compilation: Compilation, frontiers: Frontiers) -> Scheduling:
    if not compilation.enabled(Optimisation.BYPASS_SCHEDULER) or sees_cluster(compilation.program):
        return Scheduling.ALWAYS
    if not needs_scheduler(frontiers):
        return Scheduling.NEVER
    # The tools ask the scheduler which warps are live.
    return Scheduling.ALWAYS if compilation.options.is_traced else Scheduling.AT_NEED
