"""NCCL against NumPy, with one thread for three devices."""

import itertools

import ml_dtypes
import numpy as np
import pytest
from libraries.device import Buffer, Library, cuda

nccl = Library("libnccl.so.2", "nccl")
RANKS = 3
nccl("CommInitAll", made := np.zeros(RANKS, "u8"), RANKS, None)
COMMUNICATORS = made.tolist()
TYPES = ["i1", "u1", "i4", "u4", "i8", "u8", "f2", "f4", "f8", ml_dtypes.bfloat16, ml_dtypes.float8_e4m3fn, ml_dtypes.float8_e5m2]  # fmt: skip
INT32, INVALID_ARGUMENT, INVALID_USAGE = 2, 4, 5


def on_each(arrays):
    return [cuda("SetDevice", rank) or Buffer(array) for rank, array in enumerate(arrays)]


def together(name, given, length, *args, communicators=COMMUNICATORS):
    """Each rank's result. Without a length, it is in place."""
    sources = on_each(given)
    targets = on_each(np.zeros((RANKS, length), given.dtype)) if length is not None else sources
    nccl("GroupStart")
    for source, target, communicator in zip(sources, targets, communicators, strict=True):
        nccl(name, source, target, *args, communicator, None)
    nccl("GroupEnd")
    return np.array(
        [cuda("SetDevice", rank) or target.get() for rank, target in enumerate(targets)]
    )


@pytest.mark.parametrize("number", range(len(TYPES)))
def test_every_type_and_reduction(number, random):
    count = int(random.choice([1, 2, 50]))
    given = random.integers(1, 3, (RANKS, count)).astype(TYPES[number])
    exact = given.astype(float)
    for reduction, expected in enumerate([exact.sum(0), exact.prod(0), exact.max(0), exact.min(0)]):
        found = together("AllReduce", given, None, count, number, reduction)
        assert np.array_equal(found.astype(float), [expected] * RANKS)
    found = together("AllReduce", (exact * 3).astype(given.dtype), count, count, number, 4)
    assert np.array_equal(found.astype(float), [exact.sum(0)] * RANKS)


@pytest.mark.parametrize("count", [0, 5, 300_000])
def test_every_collective(count, random):
    given = random.integers(-99, 99, (RANKS, RANKS * count), "i4")
    whole, parts = RANKS * count, given.reshape(RANKS, RANKS, count)
    assert np.array_equal(together("Broadcast", given, whole, whole, INT32, 1), [given[1]] * RANKS)
    assert np.array_equal(together("Reduce", given, whole, whole, INT32, 0, 2), [0 * given[0]] * 2 + [given.sum(0)])  # fmt: skip
    assert np.array_equal(together("ReduceScatter", given, count, count, INT32, 0), parts.sum(0))
    assert np.array_equal(together("AllGather", given, whole, count, INT32), [parts[:, 0].ravel()] * RANKS)  # fmt: skip
    assert np.array_equal(together("Gather", given, whole, count, INT32, 1)[1], parts[:, 0].ravel())
    assert np.array_equal(together("Scatter", given, count, count, INT32, 2), parts[2])
    assert np.array_equal(together("AlltoAll", given, whole, count, INT32), parts.swapaxes(0, 1).reshape(RANKS, whole))  # fmt: skip


def test_all_send_to_all_in_one_group(random):
    given = random.integers(0, 99, (RANKS, RANKS, 100_000), "i4")
    sources, targets = on_each(given), on_each(0 * given)
    nccl("GroupStart")
    for name, buffers in (("Send", sources), ("Recv", targets)):
        for rank, peer in itertools.product(range(RANKS), repeat=2):
            nccl(name, buffers[rank].address + 400_000 * peer, 100_000, INT32, peer, COMMUNICATORS[rank], None)  # fmt: skip
    nccl("GroupEnd")
    found = [cuda("SetDevice", rank) or target.get() for rank, target in enumerate(targets)]
    assert np.array_equal(found, given.swapaxes(0, 1))


def test_a_split_and_a_factor_for_each_rank():
    halves, own = np.zeros((RANKS, 1), "u8"), np.zeros(1, "i4")
    nccl("GroupStart")
    for rank, communicator in enumerate(COMMUNICATORS):
        nccl("CommSplit", communicator, rank % 2, -rank, halves[rank], None)
    nccl("GroupEnd")
    communicators = halves.ravel().tolist()
    for rank, communicator in enumerate(communicators):
        nccl("CommUserRank", communicator, own)
        assert own == [rank == 0]
        nccl("RedOpCreatePreMulSum", own, np.int32(10**rank), INT32, 1, communicator)
    found = together("AllReduce", np.int32([[1], [2], [3]]), 1, 1, INT32, int(own[0]), communicators=communicators)  # fmt: skip
    assert found.ravel().tolist() == [301, 20, 301]


def test_bad_arguments():
    data, first = Buffer(np.zeros(4, "i4")), COMMUNICATORS[0]
    for args in ((data, data, 1, 99, 0, first), (data, data, 1, INT32, 9, first), (None, data, 1, INT32, 0, first), (data, data, 1, INT32, 0, 8)):  # fmt: skip
        assert nccl.status("AllReduce", *args, None) == INVALID_ARGUMENT
    assert nccl.status("Send", data, 1, INT32, RANKS, first, None) == INVALID_ARGUMENT
    assert nccl.status("Send", data, 1, INT32, 0, first, None) == nccl.status("GroupEnd") == INVALID_USAGE  # fmt: skip
    assert nccl.status("CommInitAll", np.zeros(2, "u8"), 2, np.int32([1, 1])) == INVALID_USAGE
