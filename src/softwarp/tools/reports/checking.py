"""Turns the checks on, and gathers what they find."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from weakref import WeakKeyDictionary

from softwarp import settings
from softwarp.abi.tools import USUAL_CHECKS, Check, Record, State
from softwarp.devices.code import Code
from softwarp.devices.ledger import Ledger, Region, distance
from softwarp.errors import SettingsError
from softwarp.host.origins import Origin
from softwarp.tools.observers import Observers, observing
from softwarp.tools.reports.addresses import count_bytes, in_global_memory, sized, where_is
from softwarp.tools.reports.clashes import finding_of
from softwarp.tools.reports.findings import KINDS, Finding, Location, Report
from softwarp.tools.reports.sources import advice_on, at_origin
from softwarp.tools.reports.suppressions import Rule, is_suppressed, read_rules
from softwarp.tools.reports.wording import FREED_HINT, Wording, at_probe
from softwarp.tools.watching import Tools, Watch

LIBRARY_HINT = "pass memory of the device, with the sizes and leading dimensions that it has"
Sink = Callable[[Finding, bool], None]  # is also told whether the finding is suppressed


def checks_of(only: Iterable[str] | None) -> int:
    if only is None:
        return USUAL_CHECKS
    if isinstance(only, str):
        only = only.replace(",", " ").split()
    try:
        kinds = list(only)
    except TypeError:
        raise SettingsError(f"`only` is a list of kinds, not {only!r}") from None
    for kind in kinds:
        if not isinstance(kind, str) or kind not in KINDS:
            raise SettingsError(f"{kind!r} is no kind of finding; they are: {', '.join(KINDS)}")
    return sum({1 << KINDS[kind] for kind in kinds})


def into(report: Report) -> Sink:
    def add(finding: Finding, suppressed: bool) -> None:
        if suppressed:
            report.suppressed += finding.count
        else:
            report._add(finding)

    return add


class Checker:
    def __init__(self, checks: int, rules: list[Rule], *sinks: Sink) -> None:
        self.checks, self.rules, self.sinks = checks, rules, sinks
        self._worded: WeakKeyDictionary[Code, dict[object, Finding]] = WeakKeyDictionary()

    def _add(self, finding: Finding) -> bool:
        if not self.checks >> KINDS[finding.kind] & 1:
            return False
        suppressed = is_suppressed(finding, self.rules)
        for sink in self.sinks:
            sink(finding, suppressed)
        return not suppressed

    def found(self, watch: Watch, record: Sequence[int]) -> bool:
        worded = self._worded.setdefault(watch.code, {})
        key = tuple(
            record[i]
            for i in (Record.CHECK, Record.PROBE, Record.OTHER_PROBE, Record.FLAW, Record.EXTENT)
        )
        if key not in worded:
            worded[key] = Wording(watch, record).finding()
        return self._add(replace(worded[key], count=record[Record.OCCURRENCES]))

    def clashed(self, ledger: Ledger, clash: Sequence[int]) -> None:
        self._add(finding_of(ledger, clash))

    def left_unread(self, origin: Origin, message: str, count: int) -> None:
        where = at_origin(origin)
        hint = "test what each call returns, and call `cudaGetLastError` after each launch"
        notes = tuple(advice_on(where))
        self._add(
            Finding(**vars(where), kind="api", message=message, count=count, notes=notes, hint=hint)
        )

    def _leak(self, size: int, where: Location, kernel: str | None, call: str) -> None:
        message = f"{sized(size, 'allocation')} is never freed"
        hint = f"call `{call}` after its last use"
        notes = tuple(advice_on(where)) * (kernel is None)
        self._add(
            Finding(
                **vars(where), kind="leak", message=message, kernel=kernel, notes=notes, hint=hint
            )
        )

    def left_on_heap(self, tools: Tools, size: int, maker: int) -> None:
        code, probe = tools.maker(maker)
        self._leak(size, at_probe(code, probe), code.demangled, "free")

    def left_allocated(self, region: Region) -> None:
        if self.checks >> Check.LEAK & 1:
            self._leak(region.size, at_origin(region.made), None, "cudaFree")

    def refused_to_host(self, ledger: Ledger, action: str, address: int, size: int) -> None:
        if action != "free" or _is_freed(ledger, address):
            hint = "give the size in bytes, and no more than was allocated"
            self._refused(ledger, "the host", action, address, size, hint)

    def refused_to_library(
        self, ledger: Ledger, function: str, action: str, address: int, size: int
    ) -> bool:
        """Whether that is a finding."""
        return self._refused(ledger, f"`{function}`", action, address, size, LIBRARY_HINT)

    def _refused(
        self, ledger: Ledger, who: str, action: str, address: int, size: int, hint: str
    ) -> bool:
        target, kind = in_global_memory(ledger, address), "out-of-bounds"
        if _is_freed(ledger, address):
            kind, hint = "use-after-free", FREED_HINT
        what = f"a {action} of {count_bytes(size)}" if size else f"a second {action}"
        message = f"{what} by {who}, {where_is(target, address, size)}"
        where, notes = at_origin(ledger.origin()), target.notes if target else ()
        return self._add(Finding(**vars(where), kind=kind, message=message, notes=notes, hint=hint))


def _is_freed(ledger: Ledger, address: int) -> bool:
    region = ledger.nearest(address)
    return bool(
        region
        and region.state is State.FREED
        and not distance(address, region.address, region.size)
    )


def require_virtual_gpu(what: str) -> None:
    """Or an empty report would look like a clean one."""
    if settings.device() != "cpu" and not settings.is_under_run():
        raise SettingsError(
            f"only the virtual GPU can be {what}, and SOFTWARP_DEVICE names another"
        )


@contextmanager
def checking(
    only: Iterable[str] | None = None, *, suppress: "str | os.PathLike[str] | None" = None
) -> Iterator[Report]:
    """Checks the launches within. `only` lists kinds, and `suppress` is a file of suppressions."""
    require_virtual_gpu("checked")
    report, rules = Report(), [] if suppress is None else read_rules(suppress)
    with observing(Observers(checker=Checker(checks_of(only), rules, into(report)))):
        yield report
