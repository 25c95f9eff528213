"""cuRAND against the host generators of NVIDIA's own library, which need no GPU."""

import ctypes
import os

import numpy as np
import pytest
import scipy.stats
from libraries.device import Buffer, Library

ours, theirs = Library("libcurand.so.10", "curand"), Library(os.environ["NVIDIAS_CURAND"], "curand")
XORWOW, MRG, PHILOX, SOBOL32, SOBOL64, LEGACY = 101, 121, 161, 201, 203, 103
SINGLES, DOUBLES = ([kind(0.5), kind(0.25)] for kind in (ctypes.c_float, ctypes.c_double))
DISTRIBUTIONS = {
    "": ("u4", []), "LongLong": ("u8", []), "Uniform": ("f4", []), "UniformDouble": ("f8", []),
    "Normal": ("f4", SINGLES), "NormalDouble": ("f8", DOUBLES),
    "LogNormal": ("f4", SINGLES), "LogNormalDouble": ("f8", DOUBLES),
}  # fmt: skip


def generate(library, generator, name, count):
    """The numbers, or else the status."""
    dtype, shape = DISTRIBUTIONS[name]
    out = np.zeros(count, dtype) if library is theirs else Buffer(np.zeros(count, dtype))
    status = library.status(f"Generate{name}", generator, out, count, *shape)
    return status or (out if library is theirs else out.get())


def test_the_oracle_is_another_library():
    assert ours.library._handle != theirs.library._handle


@pytest.mark.parametrize("kind", [XORWOW, MRG, PHILOX, SOBOL32, SOBOL64])
@pytest.mark.parametrize("name", DISTRIBUTIONS)
def test_sequences_are_nvidias(kind, name, random):
    for offset, counts in ((0, [300_000 if name in ("", "UniformDouble") else 6000, 6]), (int(random.integers(1, 4000)), [12, 7, 9000]), (2**33 + 5, [600])):  # fmt: skip
        seed, offset = int(random.integers(2**63)), offset % 2**31 if kind == SOBOL32 else offset
        pairs = [(ours, ours.create("CreateGenerator", kind)), (theirs, theirs.create("CreateGeneratorHost", kind))]  # fmt: skip
        for setting, value in (("PseudoRandomGeneratorSeed", seed), ("QuasiRandomGeneratorDimensions", 6), ("GeneratorOrdering", LEGACY), ("GeneratorOffset", offset)):  # fmt: skip
            assert (
                len({library.status(f"Set{setting}", made, value) for library, made in pairs}) == 1
            )
        for count in counts:
            found, expected = (generate(*pair, name, count) for pair in pairs)
            if "Normal" in name:
                tolerance = 1e-12 if "Double" in name else 2e-6
                np.testing.assert_allclose(found, expected, rtol=tolerance, atol=tolerance)
            else:
                np.testing.assert_array_equal(found, expected)


@pytest.mark.parametrize("kind", [XORWOW, MRG, PHILOX])
def test_distributions_can_take_turns(kind):
    pairs = [(ours, ours.create("CreateGenerator", kind)), (theirs, theirs.create("CreateGeneratorHost", kind))]  # fmt: skip
    for name in ("NormalDouble", "Uniform", "UniformDouble", "Normal"):
        np.testing.assert_allclose(*(generate(*pair, name, 150_000) for pair in pairs), atol=2e-6)


def test_the_hosts_generator():
    found = []
    for library in (ours, theirs):
        generator, out = library.create("CreateGeneratorHost", XORWOW), np.zeros(10_000, "f4")
        library("GenerateUniform", generator, out, len(out))
        found.append(out)
    np.testing.assert_array_equal(*found)


@pytest.mark.parametrize(("bits", "which"), [(32, 101), (64, 103)])
def test_direction_vectors_are_nvidias(bits, which):
    found, expected = (ctypes.string_at(each.create(f"GetDirectionVectors{bits}", which), 20_000 * bits * bits // 8) for each in (ours, theirs))  # fmt: skip
    assert found == expected


@pytest.mark.parametrize("mean", [0.3, 12, 5000])
def test_poisson_has_its_distribution(mean):
    out, generator = Buffer(np.zeros(100_000, "u4")), ours.create("CreateGenerator", XORWOW)
    ours("GeneratePoisson", generator, out, 100_000, ctypes.c_double(mean))
    shares = np.cumsum(np.bincount(out.get())) / 100_000
    assert abs(shares - scipy.stats.poisson.cdf(np.arange(len(shares)), mean)).max() < 0.006


def test_a_scrambled_sequence_stays_even():
    plain, scrambled = (generate(ours, ours.create("CreateGenerator", kind), "", 256) for kind in (201, 202))  # fmt: skip
    assert sorted(scrambled >> 24) == list(range(256)) and not np.array_equal(plain, scrambled)
