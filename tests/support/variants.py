"""The compiler's switches, as values of the environment."""

import platform
from pathlib import Path

import pytest

from softwarp.compiler.options import Optimisation

VARIANTS = {
    "default": {},
    "no-optimisation": {"SOFTWARP_DISABLE": "all"},
    **{f"no-{name}": {"SOFTWARP_DISABLE": name} for name in Optimisation},
    "interpreted": {"SOFTWARP_TIER": "interpreter"},
    "avx2": {"SOFTWARP_CPU": "x86-64-v3"},
    "sse4": {"SOFTWARP_CPU": "x86-64-v2"},
}
FOR_GCN3 = ("no-propagate_constants", "no-join_register_pairs")


def select(monkeypatch, variant):
    settings = VARIANTS[variant]
    if "SOFTWARP_CPU" in settings and not (
        platform.machine() == "x86_64" and " avx2 " in Path("/proc/cpuinfo").read_text()
    ):
        pytest.skip("this CPU cannot run AVX2")
    for name, value in settings.items():
        monkeypatch.setenv(name, value)
