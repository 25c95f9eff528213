import numpy as np
import pytest
from support.new_gpus import BARRIER, COMPLETES, WAIT, expecting, run, staged, swizzled, tier  # noqa: F401

import softwarp as sw

pytestmark = pytest.mark.usefixtures("tier")
OWN = "mad.lo.u32 %r2, %r29, 4, %r30; ld.shared.u32 %out, [%r2];"
COPY = f"@%p7 cp.async.bulk.shared::cluster.global.{COMPLETES} [%r30], [%data], 128, [%r31];"
DONE = "cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;"
MAP_AT = 8192


def test_a_copy_lands_at_its_wait():
    data = np.arange(32, dtype=np.uint32)
    early = BARRIER + expecting(128) + COPY + "bar.sync 0;" + OWN
    assert (run(staged(128) + OWN, data=data) == data).all()
    assert not (run(early, data=data) == data).any()
    with sw.checking() as report:
        run(staged(128) + OWN, data=data)
        assert report.findings == []
        run(early, data=data)
    assert "a bulk copy that has not been waited for" in report.findings[0].message


@pytest.mark.parametrize(
    ("count", "words"), [(192, "expects 64 bytes that no copy"), (96, "has had 32 bytes more")]
)
def test_a_wrong_count_of_bytes(count, words):
    with pytest.raises(sw.KernelFault, match=words):
        run(BARRIER + expecting(count) + COPY + WAIT)


def test_a_copy_past_its_allocation():
    with sw.checking() as report:
        run(staged(256), data=np.zeros(32, np.uint32))
    assert [finding.kind for finding in report.findings] == ["out-of-bounds"]


@pytest.mark.parametrize(
    ("form", "dtype", "combine"),
    [("add.noftz.f16", "f2", np.add), ("add.f64", "f8", np.add), ("min.s32", "i4", np.minimum), ("max.f16", "f2", np.maximum), ("xor.b64", "i8", np.bitwise_xor)],
)  # fmt: skip
def test_reductions(form, dtype, combine):
    data = (
        (np.random.default_rng(1).normal(size=512 // np.dtype(dtype).itemsize) * 99)
        .astype(dtype)
        .reshape(2, -1)
    )
    expected = combine(*data)
    run(
        staged(256)
        + f"@%p7 cp.reduce.async.bulk.global.shared::cta.bulk_group.{form} [%data+256], [%r30], 256;"
        + DONE,
        data=data,
    )
    assert (data[1] == expected).all()


def described(sizes, box, swizzle=0, **fields):
    """Makes a map of a matrix of words in shared memory, and leaves its address in %d5."""
    fields = {
        "global_address.b64": "%data",
        "rank.b32": 1,
        "elemtype.b32": 2,
        "swizzle_mode.b32": swizzle,
    } | {f"{k}.b32": v for k, v in fields.items()}
    given = [*fields.items(), ("global_stride.b64", f"0, {4 * sizes[0]}")]
    for axis in (0, 1):
        given += [
            (f"{name}.b32", f"{axis}, {value}")
            for name, value in (
                ("global_dim", sizes[axis]),
                ("box_dim", box[axis]),
                ("element_stride", 1),
            )
        ]
    body = "mad.lo.u32 %r2, %r29, 4, %r30; st.shared.u32 [%r2], 0; bar.warp.sync -1;\n"
    for name, value in given:
        body += f"@%p7 tensormap.replace.tile.{name.replace('.', '.shared::cta.b1024.')} [%r30], {value};\n"
    return (
        body
        + f"""add.u64 %d5, %data, {MAP_AT};
        tensormap.cp_fenceproxy.global.shared::cta.tensormap::generic.release.gpu.sync.aligned [%d5], [%r30], 128;
        fence.proxy.tensormap::generic.acquire.gpu [%d5], 128;\n"""
    )


def load_box(x, y, size):
    copy = f"@%p7 cp.async.bulk.tensor.2d.shared::cluster.global.{COMPLETES} [%r30], [%d5, {{{x}, {y}}}], [%r31];"
    return BARRIER + expecting(size) + copy + WAIT


@pytest.mark.parametrize("swizzle", range(4))
def test_a_box_that_hangs_over_the_edges(swizzle):
    data, width = np.arange(1, 4097, dtype=np.uint32), 4 << swizzle
    matrix, size = data[: 20 * 36].reshape(20, 36).copy(), 16 * 4 * width
    back = f"@%p7 cp.async.bulk.global.shared::cta.bulk_group [%data+12288], [%r30], {size};" + DONE
    run(described((36, 20), (width, 16), swizzle) + load_box(32, -3, size) + back, data=data)
    expected = np.pad(matrix, 32)[29:45, 64 : 64 + width]
    assert (data[3072 + swizzled(np.arange(0, size, 4), 4 * width) // 4] == expected.ravel()).all()


def test_a_stored_box_is_clipped():
    data = np.arange(4096, dtype=np.uint32)
    expected = data[: 20 * 36].reshape(20, 36).copy()
    expected[15:, 28:] += expected[:5, :8]
    store = "@%p7 cp.reduce.async.bulk.tensor.2d.global.shared::cta.add.bulk_group [%d5, {28, 15}], [%r30];"
    run(described((36, 20), (16, 8), 2) + load_box(0, 0, 512) + store + DONE, data=data)
    assert (data[: MAP_AT // 4] == np.r_[expected.ravel(), 720 : MAP_AT // 4]).all()


@pytest.mark.parametrize(
    ("box", "x", "words"),
    [
        ((3, 8), 0, "box_dim is 3"),
        ((4, 300), 0, "box_dim is 300"),
        ((4, 8), 1, "first coordinate is 1"),
    ],
)
def test_what_is_malformed_is_named(box, x, words):
    with pytest.raises(sw.KernelFault, match=words):
        run(described((36, 20), box) + load_box(x, 0, 128), data=np.zeros(4096, np.uint32))
