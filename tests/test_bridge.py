"""A stand-in library needs only a descriptor and its entries."""

import ctypes
import subprocess
import sys

import pytest

from softwarp.standins import building
from softwarp.standins.bridge import embedding, exports

TOY = """
from softwarp.standins.bridge import raw
from softwarp.standins.bridge.entries import Double, Float, Int, entry
from softwarp.standins.bridge.stand_in import StandIn, Statuses

@entry("toyMix")
def mix(a: Float, n: Int, b: Double, out: int, c: Float) -> None:
    raw.put(out, "4d", a, n, b, c)

@entry("toyLacking")
def lacking() -> None:
    raise raw.unsupported("a toy")

TOY = StandIn("toy", [1], "toy", [], Statuses(7, 15, 3, lambda _: 14),
              sources=["standins/bridge/native/bridge.c"])
"""
CALLER = """
import ctypes, sys, toy
import softwarp.standins.libraries
softwarp.standins.libraries.STAND_INS += (toy.TOY,)
library, out = ctypes.CDLL("./libtoy.so.1"), (ctypes.c_double * 4)()
library.toyMix.argtypes = ctypes.c_float, ctypes.c_int, ctypes.c_double, ctypes.c_void_p, ctypes.c_float
print(library.toyMix(0.1, -3, 0.1, out, -2.5), *out, library.toyMix(0, 0, 0, None, 0), library.toyLacking())
"""


@pytest.fixture
def toy(tmp_path, monkeypatch):
    (tmp_path / "toy.py").write_text(TOY)
    monkeypatch.syspath_prepend(tmp_path)
    return __import__("toy").TOY


def test_reals_pass_by_value_and_errors_get_the_librarys_own_numbers(toy, tmp_path):
    source = building.definitions("", embedding.find()) + exports.source_of(toy, 1)
    (tmp_path / "libtoy.so.1").write_bytes(exports.linked(toy, 1, exports.compiled(source)))
    done = subprocess.run(
        [sys.executable, "-c", CALLER], cwd=tmp_path, capture_output=True, text=True, check=True
    )
    assert list(map(float, done.stdout.split())) == [
        0,
        ctypes.c_float(0.1).value,
        -3,
        0.1,
        -2.5,
        7,
        15,
    ]
    assert done.stderr == "softwarp: a toy is not supported\n"
