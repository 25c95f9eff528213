import pytest
from support import running

from debugger.driving import SOURCE


@pytest.fixture(scope="session")
def from_nvcc(tmp_path_factory):
    path = tmp_path_factory.mktemp("debugged") / "kernels"
    running.build("nvcc", "-G", "-std=c++17", "-cudart", "shared", SOURCE, "-o", path)
    return path
