"""cuFFT against NumPy. It needs two devices."""

import numpy as np
import pytest
from libraries.device import Buffer, Library, assert_close, draw
from numpy.lib.stride_tricks import as_strided

fft = Library("libcufft.so.12", "cufft")
KINDS = {"C2C": 0x29, "R2C": 0x2A, "C2R": 0x2C, "Z2Z": 0x69, "D2Z": 0x6A, "Z2D": 0x6C}
TYPES = {"R": np.float32, "D": np.float64, "C": np.complex64, "Z": np.complex128}


def problem(random, kind, lengths, batch, direction):
    """The input and the expected output."""
    source, target, axes = TYPES[kind[0]], TYPES[kind[2]], range(1, len(lengths) + 1)
    if source is target:
        x = draw(random, source, batch, *lengths)
        return x, np.fft.fftn(x.astype("c16"), axes=axes) if direction < 0 else np.fft.ifftn(x.astype("c16"), axes=axes, norm="forward")  # fmt: skip
    reals = draw(random, "f4", batch, *lengths).astype("f8")
    spectrum = np.fft.rfftn(reals, axes=axes)
    return (reals.astype(source), spectrum) if kind[0] in "RD" else (spectrum.astype(source), reals * np.prod(lengths))  # fmt: skip


def execute(kind, plan, source, target, direction):
    fft(f"Exec{kind}", plan, source, target, direction)
    fft("Destroy", plan)


@pytest.mark.parametrize("kind", KINDS)
def test_every_length(kind, random):
    for n in [*range(1, 70), 97, 128, 343, 1000, 1009, 4096, 6250]:
        direction, batch = int(random.choice([-1, 1])), int(random.choice([1, 3, 20]))
        x, expected = problem(random, kind, [n], batch, direction)
        out = Buffer(np.zeros(expected.shape, TYPES[kind[2]]))
        execute(kind, fft.create("Plan1d", n, KINDS[kind], batch), Buffer(x), out, direction)
        assert_close(out.get(), expected, slack=10)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("rank", [1, 2, 3])
def test_in_place(kind, rank, random):
    for _ in range(5):
        lengths, batch = random.integers(1, 14, rank).astype("i4"), int(random.integers(1, 4))
        x, expected = problem(random, kind, lengths, batch, -1)
        room = lengths[-1] if kind[0] == kind[2] else lengths[-1] // 2 + 1
        memory = np.zeros((*x.shape[:-1], room), np.result_type(x, "c8"))
        memory.view(x.dtype)[..., : x.shape[-1]] = x
        plan = fft.create("PlanMany", rank, lengths, None, 1, 0, None, 1, 0, KINDS[kind], batch)
        execute(kind, plan, data := Buffer(memory), data, -1)
        assert_close(data.get().view(TYPES[kind[2]])[..., : expected.shape[-1]], expected, slack=10)


def embedded(random, shape, dtype):
    """Memory, the view of it that has this shape, and cuFFT's words for that."""
    batch, *lengths = shape
    sizes, is_interleaved = (lengths + random.integers(0, 3, len(lengths))).astype("i4"), random.random() < 0.5  # fmt: skip
    stride = batch if is_interleaved else int(random.integers(1, 3))
    distance = 1 if is_interleaved else int(stride * sizes.prod() + 1)
    steps = [distance, *(stride * sizes[axis + 1 :].prod() for axis in range(len(sizes)))]
    memory = np.full(batch * (stride * sizes.prod() + 1), 7, dtype)
    return memory, lambda array: as_strided(array, shape, np.multiply(steps, array.itemsize)), (sizes, stride, distance)  # fmt: skip


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("rank", [1, 2, 3])
def test_advanced_layouts(kind, rank, random):
    for _ in range(6):
        lengths, batch = random.integers(1, 12, rank).astype("i4"), int(random.integers(1, 4))
        x, expected = problem(random, kind, lengths, batch, 1)
        given, view_given, source = embedded(random, x.shape, x.dtype)
        taken, view_taken, target = embedded(random, expected.shape, TYPES[kind[2]])
        view_given(given)[...] = x
        plan = fft.create("PlanMany", rank, lengths, *source, *target, KINDS[kind], batch)
        execute(kind, plan, Buffer(given), out := Buffer(taken), 1)
        assert_close(view_taken(found := out.get()), expected, slack=10)
        view_taken(found)[...] = 7
        assert np.all(found == 7)


def test_halves(random):
    x, plan, size = draw(random, "f2", 2, 64), fft.create("Create"), np.zeros(1, "u8")
    rest = None, 1, 0, np.float16, None, 1, 0, 6, 2, size, 6
    assert fft.status("XtMakePlanMany", plan, 1, np.int64([60]), *rest) == 16
    fft("XtMakePlanMany", plan, 1, np.int64([64]), *rest)
    fft("XtExec", plan, Buffer(x), out := Buffer(np.zeros((2, 66), "f2")), -1)
    assert_close(out.get(), np.fft.rfft(x.astype("f8")).view("f8"), slack=1)


def test_several_gpus(random):
    x, plan, sizes = draw(random, "c8", 6, 10), fft.create("Create"), np.ones(2, "u8")
    fft("XtSetGPUs", plan, 2, np.int32([0, 1]))
    fft("MakePlan2d", plan, 6, 10, KINDS["C2C"], sizes)
    fft("XtMalloc", plan, data := np.zeros(1, "u8"), 2)
    fft("XtMemcpy", plan, int(data[0]), x, 0)
    fft("XtExecDescriptorC2C", plan, int(data[0]), int(data[0]), -1)
    fft("XtMemcpy", plan, found := np.zeros_like(x), int(data[0]), 1)
    assert_close(found, np.fft.fft2(x))


def test_bad_arguments():
    plan, out, data = fft.create("Plan1d", 8, KINDS["C2C"], 1), np.zeros(1, "i4"), Buffer(np.ones(9, "c8"))  # fmt: skip
    assert fft.status("Plan1d", out, 0, KINDS["C2C"], 1) == 8
    assert fft.status("Plan1d", out, 8, 5, 1) == 3
    assert fft.status("ExecC2C", plan, data, data, 0) == fft.status("ExecC2C", plan, None, data, 1) == 4  # fmt: skip
    assert fft.status("ExecC2C", plan, data.address + 4, data, 1) == 4
    assert fft.status("ExecZ2Z", plan, data, data, 1) == fft.status("Destroy", 12345) == 1
    assert np.all(data.get() == 1)
