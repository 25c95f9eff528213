"""Runs a program, and all that it starts, and counts what each line of their kernels does."""

from typing import Any

from softwarp.cli import run
from softwarp.cli.output import say
from softwarp.cli.reporting import Counts, add_json
from softwarp.tools.reports.journal import Journal, profile_of


def main(words: list[str]) -> int:
    parser = run.parser_for("profile", __doc__)
    parser.add_argument(
        "--kernel",
        action="append",
        default=[],
        metavar="PATTERN",
        help="count only the kernels whose names match",
    )
    Counts.configure(parser)
    add_json(parser)
    invocation = run.Invocation(parser, words)
    chosen = Counts(invocation.options)

    def conclude(entries: list[dict[str, Any]], gap: str) -> int:
        verdict = chosen.conclude(profile_of(entries))
        if gap:
            say(f"the profile is incomplete, as {gap}")
        return verdict

    return invocation.run(Journal({"kernels": invocation.options.kernel}), conclude)
