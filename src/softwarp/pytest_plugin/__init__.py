"""For pytest: `--softwarp-check` fails each test whose kernels are at fault.

So does running pytest under `softwarp check`. Otherwise this imports next to nothing.
"""

import pytest

from softwarp import settings
from softwarp.errors import Error


def pytest_addoption(parser: pytest.Parser) -> None:
    add = parser.getgroup("softwarp").addoption
    add("--softwarp-check", action="store_true", help="fail tests whose kernels are at fault")
    add("--softwarp-only", metavar="KINDS", help="the same, for only these kinds of finding")
    add("--softwarp-suppress", metavar="FILE", help="findings that are intended")


def pytest_configure(config: pytest.Config) -> None:
    given = config.option
    is_asked_for = bool(given.softwarp_check or given.softwarp_only)
    if is_asked_for or settings.journal():
        from softwarp.pytest_plugin.checks import checks_for

        try:
            checks = checks_for(is_asked_for, given.softwarp_only, given.softwarp_suppress)
        except Error as error:
            raise pytest.UsageError(str(error)) from None
        if checks:
            config.pluginmanager.register(checks)
