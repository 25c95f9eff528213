"""Gives each finding to the test, or the fixture, that was running."""

import sys
from collections.abc import Generator
from contextlib import ExitStack

import pytest

from softwarp.tools import observers
from softwarp.tools.reports import journal
from softwarp.tools.reports.checking import Checker, checks_of, into, require_virtual_gpu
from softwarp.tools.reports.findings import Report
from softwarp.tools.reports.suppressions import read_rules

Phase = Generator[None, object, object]


class Checks:
    """One checker serves a test's three phases, so that what a fixture leaves unset stays so."""

    def __init__(self, model: Checker) -> None:
        self._model, self._report, self._checking = model, Report(), ExitStack()

    def _phase(self, is_last: bool = False) -> Phase:
        __tracebackhide__ = True
        try:
            result = yield
        except BaseException as error:
            if text := self._take_findings(is_last):
                error.add_note(text)
            raise
        if text := self._take_findings(is_last):
            pytest.fail(text, pytrace=False)
        return result

    def _take_findings(self, is_last: bool) -> str:
        self._checking.close() if is_last else observers.collect()
        report, self._report = self._report, Report()
        if report.findings and not report.errors:
            print(f"softwarp's checks:\n\n{report}", file=sys.stderr)
        return f"softwarp's checks:\n\n{report}" * bool(report.errors)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_setup(self) -> Phase:
        model = self._model
        checker = Checker(
            model.checks, model.rules, lambda *found: into(self._report)(*found), *model.sinks
        )
        self._checking.enter_context(observers.observing(observers.Observers(checker=checker)))
        return (yield from self._phase())

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_call(self) -> Phase:
        return (yield from self._phase())

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_teardown(self) -> Phase:
        return (yield from self._phase(is_last=True))


def checks_for(is_asked_for: bool, only: str | None, suppress: str | None) -> Checks | None:
    outer = journal.join()
    if not (outer or is_asked_for):
        return None
    require_virtual_gpu("checked")
    checks, rules = checks_of(only), read_rules(suppress) if suppress else []
    if outer:
        return Checks(Checker(checks & outer.checks, rules + outer.rules, *outer.sinks))
    return Checks(Checker(checks, rules))
