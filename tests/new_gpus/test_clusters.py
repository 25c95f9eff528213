import numpy as np
import pytest
from support.new_gpus import BARRIER, COMPLETES, MEET, WAIT, expecting, run, tier  # noqa: F401

import softwarp as sw

pytestmark = pytest.mark.usefixtures("tier")
NEXT = "mov.u32 %r1, %cluster_ctarank; add.u32 %r1, %r1, 1; and.b32 %r1, %r1, 3; mad.lo.u32 %r2, %r29, 4, %r30; mapa.shared::cluster.u32 %r3, %r2, %r1;\n"
RING = NEXT + "st.shared.u32 [%r2], %t;" + MEET + "ld.shared::cluster.u32 %out, [%r3];"
THREADS = np.arange(512)
OF_NEXT, OF_PREVIOUS = (THREADS // 256 * 256 + (THREADS + n) % 256 for n in (64, -64))


def in_fours(body, gpu="90a"):
    return run(body, gpu, grid=8, block=64, cluster=4)


def test_a_ring_is_right_and_clean():
    assert (in_fours(RING + MEET) == OF_NEXT).all()
    with sw.checking() as report:
        assert (in_fours(RING + MEET) == OF_NEXT).all()
    assert str(report) == "no findings"


def test_a_block_that_has_exited():
    with pytest.raises(sw.KernelFault, match="a block that has exited"):
        in_fours(RING)


def test_special_registers():
    names = [
        "%clusterid.x",
        "%nclusterid.x",
        "%cluster_ctaid.x",
        "%cluster_nctaid.x",
        "%cluster_nctarank",
        "%cluster_nctaid.y",
    ]
    body = "".join(f"mov.u32 %r1, {name}; mad.lo.u32 %out, %out, 10, %r1;" for name in names)
    body += "mov.pred %p1, %is_explicit_cluster; @!%p1 mov.u32 %out, 0; getctarank.shared::cluster.u32 %r1, %r30; mad.lo.u32 %out, %out, 10, %r1;"
    assert in_fours(body)[::64].tolist() == [int(f"{n // 4}2{n % 4}441{n % 4}") for n in range(8)]


@pytest.mark.parametrize(
    "send",
    [
        f"st.async.shared::cluster.{COMPLETES}.u32",
        f"red.async.relaxed.cluster.shared::cluster.{COMPLETES}.add.u32",
    ],
)
def test_sending_to_the_next_block(send):
    body = NEXT + "st.shared.u32 [%r2], 0;" + BARRIER + expecting(256) + MEET
    body += f"mapa.shared::cluster.u32 %r4, %r31, %r1; {send} [%r3], %t, [%r4];"
    assert (in_fours(body + WAIT + "ld.shared.u32 %out, [%r2];" + MEET) == OF_PREVIOUS).all()


def test_a_multicast():
    body = (
        BARRIER
        + expecting(256)
        + MEET
        + "mov.u32 %r1, %cluster_ctarank; setp.eq.and.u32 %p1, %r1, 2, %p7; mov.b16 %h1, 15;"
    )
    body += f"@%p1 cp.async.bulk.shared::cluster.global.{COMPLETES}.multicast::cluster [%r30], [%data], 256, [%r31], %h1;"
    body += WAIT + "mad.lo.u32 %r2, %r29, 4, %r30; ld.shared.u32 %out, [%r2];" + MEET
    data = np.arange(64, dtype=np.uint32)
    assert (run(body, data=data, grid=4, block=64, cluster=4) == np.tile(data, 4)).all()


def test_clusters_that_wait_for_each_other():
    body = """@%p7 red.global.add.u32 [%data], 1;
        spin: ld.acquire.gpu.u32 %r5, [%data]; setp.lt.u32 %p1, %r5, 8; @%p1 bra spin;"""
    assert (
        in_fours(
            NEXT
            + "st.shared.u32 [%r2], %t;"
            + body
            + MEET
            + "ld.shared::cluster.u32 %out, [%r3];"
            + MEET
        )
        == OF_NEXT
    ).all()


def test_each_block_is_run_or_cancelled_once():
    body = f"""{BARRIER} {expecting(16)} mov.u32 %r1, %ctaid.x;
        @%p7 clusterlaunchcontrol.try_cancel.async.shared::cta.{COMPLETES}.b128 [%r30], [%r31]; {WAIT}
        .reg .b128 answer; ld.shared.b128 answer, [%r30];
        clusterlaunchcontrol.query_cancel.is_canceled.pred.b128 %p1, answer;
        @%p1 clusterlaunchcontrol.query_cancel.get_first_ctaid::x.b32.b128 %r2, answer;
        mad.wide.u32 %d1, %r1, 4, %data; red.global.add.u32 [%d1], 1;
        mad.wide.u32 %d1, %r2, 4, %data; @%p1 red.global.add.u32 [%d1], 1; mov.u32 %out, 1;"""
    counts = np.zeros(101, np.uint32)
    have_run = run(body, "100a", counts, grid=101, block=1)
    assert (counts == 1).all() and have_run.sum() < 101


def test_a_grid_that_is_no_multiple_of_its_clusters():
    with pytest.raises(sw.LaunchError, match="no multiple of the cluster"):
        run("", grid=6, cluster=4)
