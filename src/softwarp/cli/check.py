"""Runs a program, and all that it starts, and reports their kernels' memory errors and races."""

from typing import Any

from softwarp.cli import run
from softwarp.cli.reporting import Checks, add_json
from softwarp.tools.reports.journal import Journal, report_of


def main(words: list[str]) -> int:
    parser = run.parser_for("check", __doc__)
    Checks.configure(parser)
    add_json(parser)
    invocation = run.Invocation(parser, words, "-Xcompiler", "-g1")
    chosen = Checks(invocation.options)

    def conclude(entries: list[dict[str, Any]], gap: str) -> int:
        return chosen.conclude(report_of(entries, gap))

    return invocation.run(Journal({"checks": chosen.checks, "rules": chosen.rules}), conclude)
