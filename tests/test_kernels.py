"""The cases of tests/kernels under each switch. test_conformance.py runs them one by one."""

import pytest
from conformance.suite import judge
from support import variants
from support.kernel_files import CASES

import softwarp as sw
from softwarp.compiler.options import Optimisation


@pytest.mark.parametrize("variant", [v for v in variants.VARIANTS if v not in variants.FOR_GCN3])
def test_no_switch_changes_a_result(variant, monkeypatch):
    variants.select(monkeypatch, variant)
    cases = CASES
    if variant.removeprefix("no-") in list(Optimisation):  # each takes a quarter of them
        cases = CASES[list(variants.VARIANTS).index(variant) % 4 :: 4]
    assert [line for case in cases for line in judge(case, sw.device()).differences] == []


@pytest.mark.parametrize("only", [["out-of-bounds"], ["race", "barrier", "uninitialized"]])
def test_no_tool_changes_a_result(only, monkeypatch):
    variants.select(monkeypatch, "interpreted")
    with sw.checking(only), sw.profiling():
        assert [line for case in CASES for line in judge(case, sw.device()).differences] == []
