import os
import signal

import pytest


@pytest.fixture(scope="session", autouse=True)
def _private_settings(tmp_path_factory):
    """Tests use no cache but their own, and verify the IR after every pass, which also means
    that no launch gets hasty code."""
    os.environ["SOFTWARP_CACHE"] = str(tmp_path_factory.mktemp("cache"))
    os.environ["SOFTWARP_VERIFY"] = "1"


def pytest_configure():
    """A shell's background job ignores Ctrl-C, and so would the programs that tests interrupt."""
    for number in (signal.SIGHUP, signal.SIGQUIT):
        signal.signal(number, signal.SIG_DFL)
    signal.signal(signal.SIGINT, signal.default_int_handler)
