"""What the checks find."""

import json
import os
import threading
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from typing import Any, NamedTuple

from softwarp.abi.tools import Check

VERSION = 1
KINDS = {check.name.lower().replace("_", "-"): check for check in Check}
BARRIER_HINT = "put `__syncthreads()` between the two, or use atomics"
_MOST_SHOWN = 20
Triple = tuple[int, int, int]


def nearby(file: str) -> str:
    """For showing: without the current folder."""
    with suppress(OSError):
        return file.removeprefix(os.path.join(os.getcwd(), ""))
    return file


class Line(NamedTuple):
    file: str
    line: int

    def __str__(self) -> str:
        return f"{nearby(self.file)}:{self.line}"


@dataclass(frozen=True, kw_only=True)
class Location:
    """Where something happened. Without line information, it is a line of the module itself."""

    file: str | None = None
    line: int | None = None
    text: str = ""  # of that line
    instruction: str = ""
    calls: tuple[Line, ...] = ()  # with all that was inlined, innermost first
    block: Triple | None = None
    thread: Triple | None = None

    def _described(self, word: str, kernel: str | None) -> list[str]:
        parts = filter(None, (nearby(self.file or ""), self.line))
        heading = [f"{word} {':'.join(map(str, parts)) or 'an unknown place'}"]
        heading += [f"in `{kernel}`"] * bool(kernel)
        heading += [f"block {self.block}, thread {self.thread}"] * bool(self.block)
        lines = [", ".join(heading)]
        lines += [f"    {self.text or self.instruction}"] * bool(self.text or self.instruction)
        if len(self.calls) > 1:
            lines.append("    inlined: " + " from ".join(map(str, self.calls)))
        return lines


@dataclass(frozen=True, kw_only=True)
class Finding(Location):
    """One fault at one place. Its block and thread are those of one of `count` occurrences."""

    kind: str
    message: str
    kernel: str | None = None
    count: int = 1
    other: Location | None = None
    notes: tuple[str, ...] = ()
    hint: str = ""
    level: str = "error"  # or "warning", which fails nothing
    memory: str = ""  # the variable or allocation concerned

    @property
    def _headline(self) -> str:
        times = f" ({self.count:,} times)" * (self.count > 1)
        return f"{'warning: ' * (self.level == 'warning')}{self.kind}: {self.message}{times}"

    def __str__(self) -> str:
        lines = [self._headline, *self._described("at", self.kernel)]
        lines += self.other._described("and at", None) if self.other else []
        return "\n  ".join([*lines, *self.notes, f"hint: {self.hint}"])

    def _repr_html_(self) -> str:
        from softwarp.tools.reports.findings_html import as_html

        return as_html([self])


def _fields(stored: dict[str, Any]) -> dict[str, Any]:
    fields = {name: tuple(x) if isinstance(x, list) else x for name, x in stored.items()}
    return fields | {"calls": tuple(Line(*call) for call in stored["calls"])}


def finding_from(stored: dict[str, Any]) -> Finding:
    other = stored["other"] and Location(**_fields(stored["other"]))
    return replace(Finding(**_fields(stored)), other=other)


def _cause_of(finding: Finding) -> object:
    """Without lines, the many instructions of one unrolled line are known only by their memory."""
    if finding.memory and finding.kernel and not finding.calls:
        return finding.kind, finding.kernel, finding.memory
    both = [finding, finding.other] if finding.other and finding.kind == "race" else [finding]
    places = frozenset((each.file, each.line or each.instruction) for each in both)
    return finding.kind, finding.kernel, places, not finding.file and finding.message


def _breadth(finding: Finding) -> tuple[bool, bool, bool]:
    """The hint of the widest race at a place cures the others too."""
    other = finding.other or finding
    return finding.level == "error", finding.block != other.block, finding.hint == BARRIER_HINT


@dataclass(eq=False, repr=False)
class Report:
    """What `checking` has found. Findings of one kind at one place are merged."""

    suppressed: int = 0  # occurrences
    incomplete: str = ""  # why there may be findings that it lacks
    _merged: dict[object, Finding] = field(default_factory=dict)
    _lock: threading.RLock = field(default_factory=threading.RLock)

    @property
    def findings(self) -> list[Finding]:
        """All of them, in the order in which they were first found."""
        return list(self._merged.values())

    @property
    def errors(self) -> list[Finding]:
        """Those that are no mere warnings."""
        return [finding for finding in self.findings if finding.level == "error"]

    def _add(self, finding: Finding) -> None:
        with self._lock:
            old = self._merged.get(key := _cause_of(finding))
            kept = old if old and _breadth(old) >= _breadth(finding) else finding
            self._merged[key] = replace(kept, count=finding.count + (old.count if old else 0))

    def to_json(self) -> str:
        """The text of `softwarp check --json`."""
        findings = [asdict(finding) for finding in self.findings]
        stored = {"version": VERSION, "findings": findings, "suppressed": self.suppressed}
        stored |= {"incomplete": self.incomplete} if self.incomplete else {}
        return json.dumps(stored, indent=2) + "\n"

    def to_sarif(self) -> str:
        """The text of `softwarp check --sarif`."""
        from softwarp.tools.reports.sarif import as_sarif

        return json.dumps(as_sarif(self.findings), indent=2) + "\n"

    def _tally(self) -> str:
        findings = self.findings
        count = f"{len(findings) or 'no':} finding{'s' * (len(findings) != 1)}"
        if self.incomplete:
            count = f"the report is incomplete, as {self.incomplete}; findings: {len(findings)}"
        count += f", of which {_MOST_SHOWN} are shown" * (len(findings) > _MOST_SHOWN)
        return count + f"; {self.suppressed:,} suppressed" * bool(self.suppressed)

    def __str__(self) -> str:
        return "\n\n".join([*map(str, self.findings[:_MOST_SHOWN]), self._tally()])

    __repr__ = __str__

    def _repr_html_(self) -> str:
        from softwarp.tools.reports.findings_html import as_html

        return as_html(self.findings[:_MOST_SHOWN], self._tally())
