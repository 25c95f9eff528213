"""Findings in SARIF 2.1.0, which code-scanning services read."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote

from softwarp._version import __version__
from softwarp.tools.reports.findings import KINDS, Finding, Location

_RULES = {
    "out-of-bounds": "An access outside an allocation, a variable or a frame",
    "use-after-free": "An access to memory that has been freed",
    "misaligned": "An address that the instruction set forbids",
    "race": "Two accesses with nothing to order them",
    "uninitialized": "A use of memory that nothing has written",
    "barrier": "Threads that do not meet as they must",
    "leak": "Memory that is never freed",
    "api": "A call that failed, and whose error was never read",
    "nan": "An operation that makes a NaN or an infinity from finite operands",
}


def _location(where: Location) -> dict[str, Any]:
    path = Path(where.file or "")
    if path.is_relative_to(Path.cwd()):
        path = path.relative_to(Path.cwd())
    uri = path.as_uri() if path.is_absolute() else quote(os.fsencode(path))
    physical: dict[str, Any] = {"artifactLocation": {"uri": uri}}
    if where.line:
        physical["region"] = {"startLine": where.line, "snippet": {"text": where.text}}
    return {"physicalLocation": physical}


def _result(finding: Finding) -> dict[str, Any]:
    text = "\n".join([finding.message, *finding.notes, f"Hint: {finding.hint}"])
    others = [finding.other] if finding.other and finding.other.file else []
    return {
        "ruleId": finding.kind,
        "level": "warning" if finding.kind == "leak" else finding.level,
        # A bracket would begin a link.
        "message": {"text": text.replace("[", r"\[").replace("]", r"\]")},
        "locations": [_location(finding)] * bool(finding.file),
        "relatedLocations": [_location(other) for other in others],
        "occurrenceCount": finding.count,
        "properties": {"kernel": finding.kernel, "block": finding.block, "thread": finding.thread},
    }


def as_sarif(findings: Sequence[Finding]) -> dict[str, Any]:
    rules = [{"id": kind, "shortDescription": {"text": _RULES[kind]}} for kind in KINDS]
    driver = {"name": "softwarp", "version": __version__, "rules": rules}
    run = {"tool": {"driver": driver}, "results": [_result(finding) for finding in findings]}
    return {"version": "2.1.0", "runs": [run]}
