"""The new instructions that work on one thread's values, or one warp's."""

import numpy as np
import pytest
from support.new_gpus import loaded, registers, run, stored, tier  # noqa: F401

import softwarp as sw

pytestmark = pytest.mark.usefixtures("tier")
VALUES = (np.random.default_rng(2).normal(size=(32, 4)) * 3).astype("f4")
X, Y, Z, W = VALUES.T
HALVES = VALUES.view("i2")
E2M1 = np.array([0, 0.5, 1, 1.5, 2, 3, 4, 6])
PAIRS = "mov.b64 %d1, {%v0, %v1}; mov.b64 %d2, {%v2, %v3};"


def nearest_e2m1(values):
    return (np.sign(values) * E2M1[abs(abs(values)[:, None] - E2M1).argmin(1)]).astype("f2")


CASES = {
    "f32x2": (PAIRS + "mul.rn.f32x2 %d1, %d1, %d2; mov.b64 {%r1, %out}, %d1;", Y * W),
    "three operands": ("max.abs.f32 %out, %v0, %v1, %v2;", abs(VALUES[:, :3]).max(1)),
    "a half and a single": ("cvt.rn.f16.f32 %h1, %v0; sub.f32.f16 %out, %h1, %v1;", X.astype("f2") - Y),
    "redux": ("redux.sync.min.f32 %out, %v0, -1;", np.full(32, X.min())),
    "integer pairs": ("max.s16x2.relu %out, %v0, %v1;", np.maximum(HALVES[:, :2], HALVES[:, 2:4]).clip(0)),
    "sums of pairs": ("add.u16x2 %out, %v0, %v1;", HALVES[:, :2] + HALVES[:, 2:4]),
    "fp4": (".reg .b8 pair; cvt.rn.satfinite.e2m1x2.f32 pair, %v0, %v1; cvt.rn.f16x2.e2m1x2 %out, pair;", np.c_[nearest_e2m1(Y), nearest_e2m1(X)]),
    "scales": ("cvt.rp.ue8m0x2.f32 %h1, %v0, %v1; cvt.rn.bf16x2.ue8m0x2 %out, %h1; shl.b32 %out, %out, 16;", 2 ** np.ceil(np.log2(abs(Y)))),
    "elect": ("setp.lt.u32 %p2, %t, 4; @!%p2 elect.sync %r1|%p1, 0xFFFFFFF0; @!%p2 selp.u32 %out, %r1, 0, %p1;", np.uint32(np.arange(32) == 4) * 4),
    "atomic vectors": ("mad.wide.u32 %d1, %t, 16, %data; red.global.add.v2.f32 [%d1], {%v2, %v3}; ld.global.b32 %out, [%d1+4];", Y + W),
    "bulk zeros": ("mad.lo.u32 %r1, %t, 4, %r30; st.shared.u32 [%r1], 1; bar.sync 0; @%p7 st.bulk.shared::cta [%r30], 64, 0; bar.sync 0; ld.shared.u32 %out, [%r1];", np.uint32(np.arange(32) >= 16)),
}  # fmt: skip


@pytest.mark.parametrize("name", CASES)
def test_case(name):
    body, expected = CASES[name]
    results = run(".reg .b32 %v<4>;" + loaded(4, 0) + body, "100a", VALUES.copy())
    assert results.tolist() == np.ascontiguousarray(expected).view("u4").ravel().tolist()


@pytest.mark.parametrize("modifier", ["", ".trans"])
def test_stmatrix_undoes_ldmatrix(modifier):
    data = np.arange(256, dtype=np.uint32)
    body = f""".reg .b32 %v<4>; {loaded(4, 0)} mad.lo.u32 %r1, %t, 16, %r30;
        stmatrix.sync.aligned.m8n8.x4{modifier}.shared.b16 [%r1], {registers(4)}; bar.sync 0;
        ldmatrix.sync.aligned.m8n8.x4{modifier}.shared.b16 {registers(4)}, [%r1]; {stored(4, 512)}"""
    run(body, data=data)
    assert (data[128:] == data[:128]).all()


def test_code_for_one_gpu_is_refused_by_the_next(monkeypatch):
    monkeypatch.setenv("SOFTWARP_ARCH", "sm_100")
    with pytest.raises(sw.LoadError, match="for sm_90a, whose features"):
        run("")


def test_clang_keeps_the_suffix():
    source = '__global__ void k(int *p) { asm volatile("wgmma.fence.sync.aligned;"); *p = __CUDA_ARCH__; }'
    sw.compile(source, options=["-arch=sm_90a"])["k"][1, 128](found := np.zeros(1, np.int32))
    assert found[0] == 900
    with pytest.raises(sw.CompileError, match="-arch=sm_90a"):
        sw.compile(source, options=["-arch=sm_90"])
