"""How the processes under `softwarp check` and `softwarp profile` report to the command.

They append lines of JSON to one file as they go, so that a crash loses nothing. Its first line says
what is wanted.
"""

import atexit
import json
import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict
from functools import cache
from pathlib import Path
from typing import Any

from softwarp.reports.checking import Checker
from softwarp.reports.findings import Finding
from softwarp.runtime import observers, settings


def begin(path: Path, **wanted: object) -> None:
    path.write_text(json.dumps(wanted) + "\n")


def entries(path: Path) -> Iterator[dict[str, Any]]:
    with path.open("rb") as file:
        file.readline()
        for line in file:
            with suppress(ValueError):  # a process was killed while it wrote
                yield json.loads(line)


def _append(entry: dict[str, Any]) -> None:
    with suppress(FileNotFoundError):  # a daemon can outlive the command
        descriptor = os.open(settings.journal() or "", os.O_WRONLY | os.O_APPEND)
        try:
            os.write(descriptor, f"\n{json.dumps(entry)}\n".encode())
        finally:
            os.close(descriptor)


def _append_finding(finding: Finding, suppressed: bool) -> None:
    _append({"finding": asdict(finding), "suppressed": suppressed})


@cache
def join() -> Checker | None:
    """Starts what the command asks for, if this process runs under one."""
    try:
        with open(settings.journal() or "", "rb") as file:
            wanted = json.loads(file.readline())
    except OSError:
        return None
    if "checks" in wanted:
        checker = Checker(wanted["checks"], wanted["rules"], _append_finding)
        observers.enter(observers.Observers(checker=checker))
        atexit.register(observers.collect, checker)
        return checker
    from softwarp.reports.profiling import Profiler

    observers.enter(observers.Observers(profiler=Profiler(wanted["kernels"], _append)))
    return None
