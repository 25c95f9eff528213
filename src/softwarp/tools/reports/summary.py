"""A profile for the terminal."""

from collections.abc import Sequence

from softwarp.tools.reports.findings import nearby
from softwarp.tools.reports.profile import KernelProfile
from softwarp.tools.reports.resources import Resources

_KERNELS, _LINES, _NAME_WIDTH = 12, 5, 36
_CAVEAT = (
    "These are counts of the kernel's own instructions. For NVIDIA's GPUs that is PTX, which ptxas"
    " optimises further."
)
_HEADINGS = (
    "kernel",
    "launches",
    "instructions",
    "lanes on",
    "sectors",
    "wasted",
    "conflicts",
    "divergent",
    "registers",
    "occupancy",
)


def table(rows: Sequence[Sequence[str]], left: int = 1) -> str:
    """So many columns are aligned left, and the others right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join(
        "  ".join(
            (str.ljust if i < left else str.rjust)(cell, widths[i]) for i, cell in enumerate(row)
        ).rstrip()
        for row in rows
    )


def short(name: str) -> str:
    name = name.removeprefix("void ")
    return name if len(name) <= _NAME_WIDTH else name[: _NAME_WIDTH - 1] + "…"


def _resource_cells(resources: Resources | None) -> list[str]:
    if not resources:
        return ["", ""]
    if resources.registers is None:
        return ["unknown", f"≤{resources.occupancy:.0%}"]
    spills = f", spills {resources.spill_stores:,} B" if resources.spill_stores else ""
    return [f"{resources.registers}{spills}", f"{resources.occupancy:.0%}"]


def _row(kernel: KernelProfile) -> list[str]:
    counters = kernel.counters
    costs = ("global_wasted_sectors", "shared_bank_conflicts", "divergent_branches")
    sectors = sum(counters[f"global_{how}_sectors"] for how in ("load", "store", "atomic"))
    return [
        short(kernel.kernel), f"{kernel.launches:,}", f"{counters['warp_instructions']:,}",
        f"{counters['lane_utilisation']:.0%}", f"{sectors:,}",
        *(f"{counters[name]:,}" for name in costs), *_resource_cells(kernel.resources),
    ]  # fmt: skip


def summary(kernels: Sequence[KernelProfile]) -> str:
    if not kernels:
        return "no kernel was profiled"
    parts = [table([_HEADINGS, *map(_row, kernels[:_KERNELS])])]
    if len(kernels) > _KERNELS:
        parts[0] += f"\nand {len(kernels) - _KERNELS:,} more"
    wasteful = [(line, kernel) for kernel in kernels for line in kernel.lines if line.waste]
    for line, kernel in sorted(wasteful, key=lambda pair: -pair[0].waste)[:_LINES]:
        place = (
            f"{nearby(line.file)}:{line.line}"
            if line.line
            else f"{nearby(line.file)}, {line.instructions[0].position}"
        )
        text = line.text.strip() or line.instructions[0].text
        parts.append(
            "\n  ".join([f"{place}, in `{short(kernel.kernel)}`", f"  {text}", *line.advice])
        )
    return "\n\n".join([*parts, _CAVEAT if wasteful else "no line wastes sectors, banks or lanes"])
