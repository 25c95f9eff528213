import os

import pytest


@pytest.fixture(scope="session", autouse=True)
def _private_settings(tmp_path_factory):
    """Tests use no cache but their own, and verify the IR after every pass."""
    os.environ["SOFTWARP_CACHE"] = str(tmp_path_factory.mktemp("cache"))
    os.environ["SOFTWARP_VERIFY"] = "1"
