"""Describes an instrumented kernel to the runtime and the reports."""

from collections.abc import Callable

from softwarp.abi.protocol import CountedInstruction, FunctionPoints, Place, ToolManifest
from softwarp.compiler.options import Compilation
from softwarp.compiler.probes import Tallied
from softwarp.ir import Site
from softwarp.ir.tracing import Work
from softwarp.worker.demangle import demangle


def tool_manifest(
    compilation: Compilation, place_of: Callable[[Site], Place], work_of: Callable[[str], Work]
) -> ToolManifest:
    probes, program = compilation.probes, compilation.program
    sites = dict.fromkeys([*probes.tallied, *(site for site, _ in probes.table if site)])
    numbers = {site: number for number, site in enumerate(sorted(sites, key=lambda s: s[:2]))}
    return ToolManifest(
        lockstep=program.lockstep,
        tile=compilation.layout.tile,
        places=[place_of(site) for site in numbers],
        probes=[(numbers[site] if site else None, words) for site, words in probes.table],
        shared=[(demangle(v.name), v.offset, v.size) for v in program.shared_variables],
        written=sorted(probes.written),
        tallies=probes.tallies,
        instructions=[
            _counted(numbers[site], work_of(site.text), tallied)
            for site, tallied in probes.tallied.items()
        ],
    )


def points_manifest(
    compilation: Compilation, place_of: Callable[[Site], Place]
) -> list[FunctionPoints]:
    return [
        FunctionPoints(
            name=each.function,
            demangled=demangle(each.function.partition(".")[0]),
            registers=[(reg.name, str(reg.type)) for reg in each.registers],
            places=[*map(place_of, each.sites)],
            leaders=each.leaders,
        )
        for each in compilation.points
    ]


def _counted(place: int, work: Work, tallied: Tallied) -> CountedInstruction:
    return CountedInstruction(
        place=place, kind=work.kind, precision=work.precision, operations=work.operations,
        issued=tallied.issued, enabled=tallied.enabled, forks=tallied.forks,
    )  # fmt: skip
