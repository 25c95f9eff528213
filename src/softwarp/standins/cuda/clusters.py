"""The shape of a launch's clusters, which the kernel, its attributes or the launch may give."""

from softwarp.devices.backend import Triple
from softwarp.devices.limits import cluster_problem
from softwarp.standins.bridge.refusals import Refusal, note_cause
from softwarp.standins.cuda.libraries import Function
from softwarp.standins.cuda.machine import Context, current
from softwarp.standins.cuda.status import Status
from softwarp.targets import PORTABLE_CLUSTER


def required(function: Function, context: Context | None = None) -> list[int]:
    """Zeros, if any shape will do."""
    given = [function.attribute(Function.CLUSTER_SIDES + axis, 0, context) for axis in range(3)]
    return function.manifest.get("required_cluster", given)


def largest(function: Function) -> int:
    most = current().gpu.target.largest_cluster
    return most if function.attribute(Function.LARGE_CLUSTERS, 0) else min(most, PORTABLE_CLUSTER)


def of_launch(function: Function, grid: Triple, asked: Triple | None) -> Triple | None:
    x, y, z = own = required(function)
    cluster = asked if asked and any(asked) else (x, y, z) if any(own) else None
    problem = cluster_problem(function.manifest, grid, cluster, largest(function))
    if any(own) and cluster != (x, y, z):
        problem = f"the cluster is {list(cluster or ())}, and the kernel requires {own}"
    if problem:
        note_cause(problem)
        raise Refusal(Status.INVALID_CLUSTER_SIZE)
    return cluster
