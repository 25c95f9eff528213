"""Runs a program, and all that it starts, and reports their kernels' memory errors and races."""

from collections.abc import Iterator
from typing import Any

from softwarp.cli import run
from softwarp.cli.reporting import Checks, add_json
from softwarp.reports.checking import into
from softwarp.reports.findings import Report, finding_from


def main(words: list[str]) -> int:
    parser = run.parser_for("check", __doc__)
    Checks.configure(parser)
    add_json(parser)
    invocation = run.Invocation(parser, words)
    chosen = Checks(invocation.options)

    def conclude(entries: Iterator[dict[str, Any]]) -> int:
        report = Report()
        for entry in entries:
            into(report)(finding_from(entry["finding"]), entry["suppressed"])
        return chosen.conclude(report)

    return invocation.observed({"checks": chosen.checks, "rules": chosen.rules}, conclude)
