import numpy as np
import pytest
from support import variants
from support.kernel_files import CASES


def check(case):
    results = case.run()
    np.testing.assert_array_equal(results, case.expected(len(results)), case.name)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_case(case):
    check(case)


@pytest.mark.parametrize("variant", [name for name in variants.VARIANTS if name != "default"])
def test_no_switch_changes_a_result(variant, monkeypatch):
    variants.select(monkeypatch, variant)
    for case in CASES:
        check(case)
