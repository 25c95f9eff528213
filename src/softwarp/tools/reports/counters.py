"""The counters, and how one instruction's follow from the raw counts."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from softwarp.abi.tools import SECTOR, Traffic

KINDS = (
    "float", "special", "tensor", "integer", "conversion", "move", "memory", "atomic", "texture",
    "collective", "barrier", "fence", "control",
)  # fmt: skip
# More of these is worse.
COSTS = (
    "warp_instructions", "thread_instructions", "branches", "divergent_branches",
    "global_load_requests", "global_load_sectors", "global_store_requests", "global_store_sectors",
    "global_atomic_requests", "global_atomic_sectors",
    "global_wasted_sectors", "global_bytes", "shared_requests", "shared_bank_conflicts",
    "local_requests", "atomics", "barriers",
)  # fmt: skip
_OTHERS = (
    "global_requested_bytes", "shared_bytes", "local_bytes", "lane_slots", "flops",
    *(f"flops_{precision}" for precision in ("half", "single", "double", "tensor")),
    *(f"{kind}_instructions" for kind in KINDS),
)  # fmt: skip


def completed(counts: Mapping[str, int]) -> dict[str, float]:
    """Every counter, and the ratios."""
    counters: dict[str, float] = {name: counts.get(name, 0) for name in (*COSTS, *_OTHERS)}
    ratios = {
        "lane_utilisation": ("thread_instructions", "lane_slots"),
        "arithmetic_intensity": ("flops", "global_bytes"),
    }
    for name, (part, whole) in ratios.items():
        counters[name] = counters[part] / counters[whole] if counters[whole] else 0.0
    return counters


def of_instruction(
    instruction: Mapping[str, Any], counts: Sequence[int], tallies: int, lanes: int
) -> Counter[str]:
    """`counts` has the tallies, and then the sums of each probe's traffic."""

    def pair(name: str) -> list[int]:
        return [sum(counts[first + i] for first in instruction[name]) for i in (0, 1)]

    (warps, threads), kind, found = pair("issued"), instruction["kind"], Counter[str]()
    found.update(warp_instructions=warps, thread_instructions=threads, lane_slots=warps * lanes)
    found["branches"], found["divergent_branches"] = pair("forks")
    found[f"{kind}_instructions"] = warps
    enabled = pair("enabled")[1] if instruction["enabled"] else threads
    found["flops"] = found[f"flops_{instruction['precision']}"] = (
        enabled * instruction["operations"]
    )
    found["atomics"], found["barriers"] = enabled * (kind == "atomic"), warps * (kind == "barrier")
    for access in instruction["accesses"]:
        first = tallies + access["probe"] * Traffic.WORST
        requests, size, needed, wasted = counts[first : first + Traffic.WORST]
        if (memory := access["memory"]) == "global":
            found[f"global_{access['action']}_requests"] += requests
            found[f"global_{access['action']}_sectors"] += needed + wasted
            found.update(global_requested_bytes=size, global_wasted_sectors=wasted)
            found["global_bytes"] += SECTOR * (needed + wasted)
        else:
            found.update({f"{memory}_requests": requests, f"{memory}_bytes": size})
            found["shared_bank_conflicts"] += wasted
    return +found
