"""How the processes under `softwarp check`, `profile` and `debug` report to the command.

They append lines of JSON to one file as they go, so that a crash loses nothing. Its first line says
what is wanted.
"""

import atexit
import json
import os
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from functools import cache
from typing import TYPE_CHECKING, Any

from softwarp import settings
from softwarp.host.shared_files import SharedFile, reach
from softwarp.supervision import Fact, facts, note
from softwarp.tools import observers
from softwarp.tools.reports.checking import Checker, into
from softwarp.tools.reports.findings import Finding, Report, finding_from

if TYPE_CHECKING:
    from softwarp.tools.reports.profile import Profile

_OUT_OF_REACH = (
    b"softwarp: this process is not checked or profiled, since the command that asked for that has"
    b" ended, belongs to another user, or is hidden from /proc\n"
)


class Journal(SharedFile):
    """The command's side."""

    def __init__(self, wanted: dict[str, Any]) -> None:
        super().__init__(f"{json.dumps(wanted)}\n".encode())
        self.is_damaged = False

    def entries(self) -> Iterator[dict[str, Any]]:
        with open(self.path, "rb") as file:
            file.readline()
            for line in filter(bytes.strip, file):
                try:
                    yield json.loads(line)
                except ValueError:  # a process was killed while it wrote
                    self.is_damaged = True

    def gap(self, status: int, noted: set[Fact]) -> str:
        """Why the entries that were read do not cover the whole run, if they do not."""
        if self.is_damaged or Fact.LOST_ENTRIES in noted:
            return "a process could not write all that it found"
        if Fact.REFUSED in noted:
            return "softwarp could not run all kernels"
        return f"the program was ended by signal {-status}" if status < 0 else ""


def report_of(entries: Iterable[dict[str, Any]], gap: str) -> Report:
    report = Report(incomplete=gap)
    for entry in entries:
        into(report)(finding_from(entry["finding"]), entry["suppressed"])
    return report


def profile_of(entries: Iterable[dict[str, Any]]) -> "Profile":
    from softwarp.tools.reports.profile import Profile

    profile = Profile()
    for entry in entries:
        profile._add(entry)
    return profile


def _append(entry: dict[str, Any]) -> None:
    line = f"\n{json.dumps(entry)}\n".encode()
    try:
        with open(reach(settings.journal()) or "", "ab", buffering=0) as file:
            is_whole = file.write(line) == len(line)
    except OSError:
        is_whole = False
    if not is_whole:
        note(Fact.LOST_ENTRIES)


def _append_finding(finding: Finding, suppressed: bool) -> None:
    _append({"finding": asdict(finding), "suppressed": suppressed})


@cache
def join() -> Checker | None:
    """Starts what the command asks for, if this process runs under one."""
    if not settings.journal():
        return None
    facts()  # it may be too late to open a file by the time that there is a loss to tell of
    if not (path := reach(settings.journal())):
        os.write(2, _OUT_OF_REACH)
        return None
    with open(path, "rb") as file:
        wanted = json.loads(file.readline())
    if "debugger" in wanted:
        from softwarp.tools.debugging.agent import Agent

        observers.enter(observers.Observers(agent=Agent(wanted["debugger"], observers.collect)))
    if "checks" in wanted:
        checker = Checker(wanted["checks"], wanted["rules"], _append_finding)
        observers.enter(observers.Observers(checker=checker))
        atexit.register(observers.collect, checker)
        return checker
    if "kernels" in wanted:
        from softwarp.tools.reports.profiling import Profiler

        observers.enter(observers.Observers(profiler=Profiler(wanted["kernels"], _append)))
    return None
