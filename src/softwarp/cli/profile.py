"""Runs a program, and all that it starts, and counts what each line of their kernels does."""

from collections.abc import Iterator
from typing import Any

from softwarp.cli import run
from softwarp.cli.reporting import Counts, add_json
from softwarp.reports.profile import Profile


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

    def conclude(entries: Iterator[dict[str, Any]]) -> int:
        profile = Profile()
        for entry in entries:
            profile._add(entry)
        return chosen.conclude(profile)

    return invocation.observed({"kernels": invocation.options.kernel}, conclude)
