"""Findings that the user intends. A line is a kind or `*`, and then any of `kernel=`, `file=` and
`line=`, each with a pattern as in a shell."""

import os
import shlex
from fnmatch import fnmatchcase
from pathlib import Path

from softwarp.errors import SettingsError
from softwarp.tools.reports.findings import KINDS, Finding, Location

Rule = dict[str, str]
_KEYS = ("kernel", "file", "line")


def read_rules(path: "str | os.PathLike[str]") -> list[Rule]:
    try:
        text = Path(path).read_text("utf-8-sig")
    except (OSError, TypeError, ValueError) as error:
        raise SettingsError(f"cannot read {path}: {getattr(error, 'strerror', error)}") from None
    rules = []
    for number, line in enumerate(text.split("\n"), 1):
        try:
            if words := shlex.split(line, comments=True):
                rules.append(_rule(*words))
        except ValueError as error:
            raise SettingsError(f"{path}, line {number}: {error}") from None
    return rules


def _rule(kind: str, *conditions: str) -> Rule:
    if kind not in ("*", *KINDS):
        raise ValueError(f"{kind!r} is none of: *, {', '.join(KINDS)}")
    rule = {"kind": kind}
    for condition in conditions:
        key, _, pattern = condition.partition("=")
        if key not in _KEYS or key in rule or not pattern:
            raise ValueError(f"{condition!r} is not one of kernel=NAME, file=NAME and line=N")
        rule[key] = pattern
    return rule


def kernel_matches(name: str, pattern: str) -> bool:
    """With or without its result type, its template's arguments and its parameters."""
    bare = name.replace("(anonymous namespace)::", "").partition("(")[0].removeprefix("void ")
    spellings = (name, bare, bare.partition("<")[0], bare.partition("<")[0].rpartition("::")[2])
    return any(spelling == pattern or fnmatchcase(spelling, pattern) for spelling in spellings)


def is_suppressed(finding: Finding, rules: list[Rule]) -> bool:
    def is_at(where: Location, rule: Rule) -> bool:
        pattern = rule.get("file", "*")
        return any(
            (fnmatchcase(file or "", pattern) or fnmatchcase(file or "", f"*/{pattern}"))
            and fnmatchcase(str(line), rule.get("line", "*"))
            for file, line in ((where.file, where.line), *where.calls)
        )

    return any(
        rule["kind"] in ("*", finding.kind)
        and kernel_matches(finding.kernel or "", rule.get("kernel", "*"))
        and any(is_at(where, rule) for where in (finding, finding.other) if where)
        for rule in rules
    )
