"""The benchmarks' launches."""

import runpy

import pytest


def cases_in(folder):
    """The benchmarks' modules would hide the tests' packages if they stayed on the path."""
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(folder.parent)
        return runpy.run_path(str(folder / "cases.py"))["CASES"]
