"""Runs a program, and all that it starts, and reports their kernels' memory errors and races."""

from typing import Any

from softwarp.cli import run
from softwarp.cli.reporting import Checks, add_json
from softwarp.tools.reports.checking import into
from softwarp.tools.reports.findings import Report, finding_from
from softwarp.tools.reports.journal import Journal


def main(words: list[str]) -> int:
    parser = run.parser_for("check", __doc__)
    Checks.configure(parser)
    add_json(parser)
    invocation = run.Invocation(parser, words, "-Xcompiler", "-gline-tables-only")
    chosen = Checks(invocation.options)

    def conclude(entries: list[dict[str, Any]], gap: str) -> int:
        report = Report(incomplete=gap)
        for entry in entries:
            into(report)(finding_from(entry["finding"]), entry["suppressed"])
        return chosen.conclude(report)

    return invocation.run(Journal({"checks": chosen.checks, "rules": chosen.rules}), conclude)
