"""The options and the last words that `check`, `profile` and `launch` share."""

import argparse
import math
import sys

from softwarp.cli.output import printable
from softwarp.host.writing import require_writable, write_whole
from softwarp.tools.reports.baseline import compare, read_baseline
from softwarp.tools.reports.checking import checks_of
from softwarp.tools.reports.findings import KINDS, Report
from softwarp.tools.reports.profile import Profile
from softwarp.tools.reports.suppressions import read_rules


def _share(text: str) -> float:
    share = float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    if not 0 <= share < math.inf:
        raise ValueError
    return share


def add_json(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", metavar="FILE", help="also write the report as JSON")


def _show(text: str) -> None:
    print(f"\n{printable(text)}", file=sys.stderr)


class Checks:
    """All that can be wrong with the options is found before anything runs."""

    @staticmethod
    def configure(parser: argparse.ArgumentParser) -> None:
        add = parser.add_argument
        add("--only", metavar="KINDS", help=f"some of: {', '.join(KINDS)}")
        add("--suppress", metavar="FILE", help="findings that are intended")
        add("--sarif", metavar="FILE", help="also write the findings as SARIF")

    def __init__(self, options: argparse.Namespace) -> None:
        self.options, self.checks = options, checks_of(options.only)
        self.rules = read_rules(options.suppress) if options.suppress else []
        for name in filter(None, (options.json, options.sarif)):
            require_writable(name)

    def conclude(self, report: Report) -> int:
        *findings, count = str(report).rsplit("\n\n", 1)
        _show("\n\n".join([*findings, f"softwarp: {count}"]))
        for name, text in (
            (self.options.json, report.to_json),
            (self.options.sarif, report.to_sarif),
        ):
            if name:
                write_whole(name, text().encode())
        return int(bool(report.errors))


class Counts:
    @staticmethod
    def configure(parser: argparse.ArgumentParser) -> None:
        add = parser.add_argument
        add("--html", metavar="FILE", help="also write the profile as one page")
        add("--baseline", metavar="FILE", help="fail if it is worse than this earlier --json")
        add(
            "--tolerance",
            type=_share,
            default=0.02,
            metavar="SHARE",
            help="by more than this; 2%% unless given",
        )

    def __init__(self, options: argparse.Namespace) -> None:
        self.options = options
        self.baseline = read_baseline(options.baseline) if options.baseline else None
        for name in filter(None, (options.json, options.html)):
            require_writable(name)

    def conclude(self, profile: Profile) -> int:
        _show(str(profile))
        for name, text in (
            (self.options.json, profile.to_json),
            (self.options.html, profile.to_html),
        ):
            if name:
                write_whole(name, text().encode())
        if self.baseline is None:
            return 0
        changes, is_worse = compare(self.baseline, profile.kernels, self.options.tolerance)
        _show(changes)
        return int(is_worse)
