"""What a line wastes, in plain words."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Any

from softwarp.abi.tools import SECTOR

_OFTEN = 0.25  # of a line's branches; every bounds test diverges now and then


def _spacing(request: Mapping[str, Any]) -> str:
    offsets, size = [offset for offset in request["offsets"] if offset is not None], request["size"]
    steps = Counter(abs(after - before) for before, after in pairwise(offsets))
    step, times = steps.most_common(1)[0] if steps else (size, 0)
    if 2 * times < steps.total():
        return "the threads' addresses are scattered"
    if step > size:
        return f"neighbouring threads are {step:,} bytes apart"
    if (jump := max(steps, default=0)) > size:
        return f"the warp's addresses come in runs that are {jump:,} bytes apart"
    return f"the warp starts {min(offsets) % SECTOR} bytes into a sector"


def _worst(requests: Sequence[Mapping[str, Any]], memory: str) -> Mapping[str, Any]:
    return max((r for r in requests if r["memory"] == memory), key=lambda r: r["wasted"])


def advice_for(
    instructions: Sequence[tuple[Mapping[str, float], Sequence[Mapping[str, Any]]]],
) -> Iterator[tuple[float, str]]:
    """How much is wasted, and how. Each instruction is its counters and its sample requests."""

    def total(wasting: str, *names: str) -> float:
        return sum(each[name] for each, _ in instructions if each[wasting] for name in names)

    samples = [request for _, requests in instructions for request in requests]
    if wasted := total("global_wasted_sectors", "global_wasted_sectors"):
        requests = total(
            "global_wasted_sectors",
            *(f"global_{how}_requests" for how in ("load", "store", "atomic")),
        )
        sectors = total("global_wasted_sectors", "global_bytes") / SECTOR
        amounts = (
            f"{sectors / requests:.3g} sectors a request where {(sectors - wasted) / requests:.3g}"
        )
        yield wasted, f"{amounts} would do: {_spacing(_worst(samples, 'global'))}"
    if wasted := total("shared_bank_conflicts", "shared_bank_conflicts"):
        each = wasted / total("shared_bank_conflicts", "shared_requests")
        cause = _spacing(_worst(samples, "shared"))
        yield (
            wasted,
            f"{each:.3g} bank conflicts a request: {cause}. Pad each row, or make the stride odd",
        )
    wasted, branches = (total("branches", name) for name in ("divergent_branches", "branches"))
    if wasted and wasted >= _OFTEN * branches:
        yield (
            wasted,
            f"{wasted / branches:.0%} of branches split their warp:"
            " give neighbouring threads the same path",
        )
    if wasted := total("local_requests", "local_requests"):
        yield (
            wasted,
            "uses local memory: an array stays in registers only if its indices are constants",
        )
