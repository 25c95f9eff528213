"""Puts what the checks find between operations into words."""

from collections.abc import Sequence

from softwarp.abi.tools import DEFAULT_STREAM, IN_A_GRAPH, Check, Clash, Manner
from softwarp.devices.ledger import Ledger
from softwarp.tools.labels import labels
from softwarp.tools.reports.addresses import in_global_memory, where_is
from softwarp.tools.reports.findings import Finding
from softwarp.tools.reports.sources import advice_on, at_origin

_STREAMS = {DEFAULT_STREAM: "the default stream", IN_A_GRAPH: "a graph"}
_ACTIONS = {
    Manner.READ: "a read",
    Manner.WRITE: "a write",
    Manner.POLL: "a read",
    Manner.UPDATE: "an atomic update",
    Manner.SIGNAL: "a write",
}


def _deed(label: int, stream: int, manner: int) -> str:
    """Such as "a write by `cudaMemset` in the default stream"."""
    if not stream:  # a closed page does not tell how it was touched
        return f"{'a write' if manner == Manner.WRITE else 'an access'} by the host"
    name = labels[label].name
    action = "a free" if "Free" in name and name.startswith("cu") else _ACTIONS[Manner(manner)]
    return f"{action} by `{name}` in {_STREAMS.get(stream, f'the stream {stream:#x}')}"


def _hint(stream: int, other: int) -> str:
    if not stream:
        return "wait for that work first, as `cudaStreamSynchronize` does"
    if stream == other == IN_A_GRAPH:
        return "make one of the two nodes depend on the other"
    if DEFAULT_STREAM in (stream, other):
        return (
            "the default stream does not order non-blocking streams or other devices: use an event"
        )
    return "put both in one stream, or order them with `cudaEventRecord` and `cudaStreamWaitEvent`"


def finding_of(ledger: Ledger, clash: Sequence[int]) -> Finding:
    target = in_global_memory(ledger, address := clash[Clash.ADDRESS])
    own, other = clash[Clash.LABEL : Clash.OTHER_LABEL], clash[Clash.OTHER_LABEL : len(Clash)]
    where, deed = at_origin(labels[own[0]].origin), f"{_deed(*own)}, {where_is(target, address, 1)}"
    common = {**vars(where), "count": clash[Clash.OCCURRENCES]}
    common["notes"] = (*(target.notes if target else ()), *advice_on(where))
    if clash[Clash.CHECK] == Check.UNINITIALIZED:
        message = f"{deed}, gives the host what a kernel has copied from unset memory"
        return Finding(
            **common,
            kind="uninitialized",
            message=message,
            hint="write or clear that kernel's input first",
        )
    return Finding(
        **common, kind="race", message=f"{deed}, races with {_deed(*other)}",
        other=at_origin(labels[other[0]].origin), hint=_hint(own[1], other[1]),
    )  # fmt: skip
