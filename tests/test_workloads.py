"""The benchmark's kernels, at sizes that are no multiples of their blocks."""

from pathlib import Path

import numpy as np
import pytest
from support import oracles, variants
from support.workloads import cases_in

import softwarp as sw

FOLDER = Path(__file__).parents[1] / "benchmarks/workloads"
HELD_OUT = FOLDER.with_name("held_out")


@pytest.mark.parametrize(
    "variant", ["default", "avx2", pytest.param("no-optimisation", marks=pytest.mark.heavy)]
)
@pytest.mark.parametrize("case", cases_in(FOLDER), ids=lambda case: case.name)
def test_matches_numpy(case, variant, monkeypatch):
    variants.select(monkeypatch, variant)
    launch = case.make(0.0013)
    args = [a.copy() if isinstance(a, np.ndarray) else a for a in launch.args]
    module = sw.load(oracles.nvcc((FOLDER / f"{case.name}.cu").read_text()))
    module[case.name].launch(launch.grid, launch.block, *args)
    launch.check(args)


@pytest.mark.parametrize("case", cases_in(HELD_OUT), ids=lambda case: case.name)
def test_the_held_out_kernels_match_numpy(case):
    launch = case.make(0.0013)
    args = [a.copy() if isinstance(a, np.ndarray) else a for a in launch.args]
    module = sw.load(oracles.nvcc((HELD_OUT / f"{case.name}.cu").read_text(), f"-I{HELD_OUT}"))
    module[case.name].launch(launch.grid, launch.block, *args)
    launch.check(args)
