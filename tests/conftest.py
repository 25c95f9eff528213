import os
import signal

import pytest

# These are not about the compiler, so they run as users' programs do.
IN_BOTH_TIERS = (
    "arrays.", "test_building", "test_cli", "test_cuda_", "test_device_math", "test_docs",
    "gcn3.test_memory", "test_images", "test_run", "test_source", "tools.test_checking", "tools.test_profile_reports",
)  # fmt: skip


@pytest.fixture(scope="session", autouse=True)
def _private_cache(tmp_path_factory):
    os.environ["SOFTWARP_CACHE"] = str(tmp_path_factory.mktemp("cache"))
    os.environ["XDG_STATE_HOME"] = str(tmp_path_factory.mktemp("state"))


@pytest.fixture(scope="module", autouse=True)
def _verified_passes(request):
    """The IR is verified after every pass. Kernels are compiled, unless another tier is asked for."""
    with pytest.MonkeyPatch.context() as patch:
        if not request.module.__name__.startswith(IN_BOTH_TIERS):
            patch.setenv("SOFTWARP_VERIFY", "1")
            patch.setenv("SOFTWARP_TIER", os.environ.get("SOFTWARP_TIER", "compiled"))
        yield


def pytest_configure():
    """A shell's background job ignores Ctrl-C, and so would the programs that tests interrupt."""
    for number in (signal.SIGHUP, signal.SIGQUIT):
        signal.signal(number, signal.SIG_DFL)
    signal.signal(signal.SIGINT, signal.default_int_handler)
