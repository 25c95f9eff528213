import json
import os

import pytest
from conformance import recording
from conformance.suite import CASES, judge
from support import oracles, variants

import softwarp as sw

RECORDINGS = [recording.read(path) for path in sorted(recording.FOLDER.glob("*.json"))]
each_case = pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)


@each_case
def test_case(case):
    """Against the model, and against every GPU that has been recorded."""
    verdict = judge(case, sw.device())
    assert verdict.differences == []
    for recorded in RECORDINGS:
        assert case.name not in recorded or not recording.disagreement(recorded[case.name], verdict)


@pytest.mark.parametrize("part", range(4))
def test_nvidias_assembler_accepts_every_case(part, tmp_path):
    """So they are valid PTX, and a real GPU can run them."""
    for case in CASES[part::4]:
        (tmp_path / "case.ptx").write_text(case.ptx())
        oracles.run(
            [
                oracles.from_cuda_wheel("bin/ptxas"),
                "-arch=sm_89",
                "-O0",
                tmp_path / "case.ptx",
                "-o",
                os.devnull,
            ]
        )


@pytest.mark.parametrize(("variant", "first"), [("avx2", 0), ("sse4", 1), ("no-optimisation", 2)])
def test_a_sample_for_other_targets(variant, first, monkeypatch):
    variants.select(monkeypatch, variant)
    assert [
        line for case in CASES[first::20] for line in judge(case, sw.device()).differences
    ] == []


def test_a_replay_sees_a_different_answer(tmp_path):
    case = CASES[0]
    (tmp_path / "device.json").write_text(json.dumps(recording.record(sw.device(), [case])))
    recorded = recording.read(tmp_path / "device.json")[case.name]
    assert recording.disagreement(recorded, judge(case, sw.device())) is None

    class Faulty:
        def load(self, text):
            return sw.load(text.replace(b"add.u16 d", b"xor.b16 d"))

    assert "add.u16 d, a, b on 0x1, 0x1 gave 0x0, not 0x2" in recording.disagreement(
        recorded, judge(case, Faulty())
    )
