import random

import numpy as np
import pytest
from support import ptx

import softwarp as sw


@pytest.mark.parametrize(
    "host",
    [
        np.arange(12.0).reshape(3, 4).T,
        np.arange(5, dtype=">i4"),
        np.array(3 + 4j),
        np.zeros((0, 3), np.float16),
        np.array([(1, 2.0)], "i1,f8"),
        np.arange(100_000)[::-3],
    ],
)
def test_round_trip(host):
    array = sw.to_device(host)
    assert (array.shape, array.nbytes, array.ptr % 256) == (host.shape, host.nbytes, 0)
    np.testing.assert_array_equal(array.get(), host)


def test_set_takes_python_numbers_but_converts_no_array():
    array = sw.empty(2, np.float32)
    array.set([1, 2.5])
    for wrong in (np.zeros(2), np.zeros(3, np.float32), [1]):
        with pytest.raises(sw.ArrayError, match="cannot set a float32 array of shape"):
            array.set(wrong)
    assert array.get().tolist() == [1, 2.5]


@pytest.mark.parametrize(
    ("shape", "dtype"), [(-1, "f4"), (1.5, "f4"), ("ab", "f4"), (1, object), (1, "no")]
)
def test_impossible_array(shape, dtype):
    with pytest.raises(sw.ArrayError):
        sw.zeros(shape, dtype)


def test_allocations_never_overlap_and_start_as_zeros():
    generator, live = random.Random(1), []
    for step in range(600):
        if live and generator.random() < 0.45:
            array, value = live.pop(generator.randrange(len(live)))
            assert (array.get() == value).all()
        else:
            array = sw.zeros(int(2 ** generator.uniform(0, 22.5)), np.uint8)
            assert not array.get().any()
            array.set(np.full(array.shape, step % 255 + 1, np.uint8))
            live.append((array, step % 255 + 1))


def test_more_small_arrays_than_a_process_has_mappings():
    arrays = [sw.zeros(1, np.uint8) for _ in range(70_000)]
    assert len({array.ptr for array in arrays}) == len(arrays)


def test_the_memory_size_is_a_limit_and_freeing_makes_room():
    script = """
        for _ in range(50):
            sw.zeros(900_000, np.uint8)
        kept = sw.zeros(900_000, np.uint8)
        try:
            sw.zeros(900_000, np.uint8)
        except sw.OutOfMemory as error:
            print(error)
    """
    assert "900,096 of the device's 1,048,576 are in use" in ptx.python(
        script, SOFTWARP_MEMORY="1MiB"
    )


def test_too_tight_a_limit_on_addresses_gives_a_typed_error():
    script = """
        import resource
        from softwarp.loading.binary import own_library
        own_library("devices/native"), sw.zeros
        limit = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize() + (100 << 20)
        resource.setrlimit(resource.RLIMIT_AS, (limit, limit))
        try:
            sw.zeros(1)
        except sw.OutOfMemory as error:
            print(error)
    """
    assert "ulimit -v" in ptx.python(script)
