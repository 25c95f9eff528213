"""The functions of cuRAND."""

import ctypes
from typing import Annotated

from softwarp.standins.bridge import raw
from softwarp.standins.bridge.entries import ENTRIES, Entry, Spelt, entry
from softwarp.standins.bridge.headers import Enumeration
from softwarp.standins.bridge.refusals import DriverRefusal, Refusal
from softwarp.standins.cuda.status import require
from softwarp.standins.curand.generators import (
    MOST_DIMENSIONS,
    Distribution,
    Engine,
    Generator,
    Kind,
    Ordering,
    Status,
    directions,
    scrambles,
)
from softwarp.standins.routines import parameters
from softwarp.standins.routines.elements import DOUBLE, FLOAT, Element
from softwarp.standins.routines.parameters import Bytes, InStream
from softwarp.standins.routines.routine import working_context

AnyKind = Annotated[int, Kind.SPELT]
GeneratorOut = Annotated[int, Spelt("curandGenerator_t *")]
Unsigned64 = Annotated[int, Spelt("unsigned long long")]
UnsignedOut = Annotated[int, Spelt("unsigned int *")]
_MINORS = {10: 4}
_TWISTERS = (Kind.PSEUDO_MTGP32, Kind.PSEUDO_MT19937)
_LARGEST_MEAN = 2.0**31  # so that a Poisson deviate fits its type


class VectorSet(Enumeration, name="curandDirectionVectorSet_t", prefix="CURAND_"):
    DIRECTION_VECTORS_32_JOEKUO6, SCRAMBLED_DIRECTION_VECTORS_32_JOEKUO6 = 101, 102
    DIRECTION_VECTORS_64_JOEKUO6, SCRAMBLED_DIRECTION_VECTORS_64_JOEKUO6 = 103, 104


parameters.declare_properties("curandGetProperty", _MINORS)
parameters.declare_version("curandGetVersion", _MINORS)


def _create(out: int, number: int, device: int | None) -> None:
    require(out, Status.INITIALIZATION_FAILED)
    require(number in Kind._value2member_map_, Status.TYPE_ERROR)
    if number in _TWISTERS:
        raw.say_once(f"CURAND_RNG_{Kind(number).name} gives Philox's numbers, and not a GPU's")
    Generator(Kind(number), device).publish(out)


@entry("curandCreateGenerator")
def create(out: GeneratorOut, kind: AnyKind) -> None:
    try:
        _create(out, kind, working_context().gpu.ordinal)
    except DriverRefusal:
        raise Refusal(Status.INITIALIZATION_FAILED) from None


@entry("curandCreateGeneratorHost")
def create_on_host(out: GeneratorOut, kind: AnyKind) -> None:
    _create(out, kind, None)


@entry("curandDestroyGenerator")
def destroy(generator: Generator) -> None:
    generator.destroy()


@entry("curandSetStream")
def set_stream(generator: Generator, stream: InStream) -> None:
    generator.stream = stream


@entry("curandSetPseudoRandomGeneratorSeed")
def set_seed(generator: Generator, seed: Unsigned64) -> None:
    require(not generator.is_quasi, Status.TYPE_ERROR)
    generator.seed = seed
    generator.restart()


@entry("curandSetGeneratorOffset")
def set_offset(generator: Generator, offset: Unsigned64) -> None:
    require(generator.kind not in _TWISTERS, Status.TYPE_ERROR)
    generator.offset = offset
    generator.restart()


@entry("curandSetGeneratorOrdering")
def set_ordering(generator: Generator, ordering: Ordering) -> None:
    require(generator.is_quasi == (ordering is Ordering.QUASI_DEFAULT), Status.OUT_OF_RANGE)
    require(
        ordering is not Ordering.PSEUDO_SEEDED or generator.engine is Engine.XORWOW,
        Status.OUT_OF_RANGE,
    )
    require(
        ordering is not Ordering.PSEUDO_DYNAMIC or generator.device is not None, Status.OUT_OF_RANGE
    )
    generator.ordering = ordering
    generator.restart()


@entry("curandSetQuasiRandomGeneratorDimensions")
def set_dimensions(generator: Generator, dimensions: Annotated[int, Spelt("unsigned int")]) -> None:
    require(generator.is_quasi, Status.TYPE_ERROR)
    require(1 <= dimensions <= MOST_DIMENSIONS, Status.OUT_OF_RANGE)
    generator.dimensions = dimensions
    generator.restart()


@entry("curandGenerateSeeds")
def prepare(generator: Generator) -> None:
    """The first numbers that are asked for do this."""


@entry("curandGenerate")
def generate_bits(generator: Generator, out: UnsignedOut, count: Bytes) -> None:
    require(generator.engine is not Engine.SOBOL64, Status.TYPE_ERROR)
    generator.generate("curandGenerate", out, count, 4, Distribution.BITS)


@entry("curandGenerateLongLong")
def generate_wide_bits(
    generator: Generator, out: Annotated[int, Spelt("unsigned long long *")], count: Bytes
) -> None:
    require(generator.engine is Engine.SOBOL64, Status.TYPE_ERROR)
    generator.generate("curandGenerateLongLong", out, count, 8, Distribution.BITS)


@entry("curandGeneratePoisson")
def generate_poisson(
    generator: Generator, out: UnsignedOut, count: Bytes, mean: Annotated[float, Spelt("double")]
) -> None:
    require(0 < mean < _LARGEST_MEAN, Status.OUT_OF_RANGE)
    generator.generate("curandGeneratePoisson", out, count, 4, Distribution.POISSON, mean)


def _declare_reals(noun: str, distribution: Distribution, t: Element) -> None:
    name = f"curandGenerate{noun}{'Double' * (t is DOUBLE)}"

    def generate(generator: Generator, out: int, count: int, *shape: float) -> None:
        generator.generate(name, out, count, t.size, distribution, *shape)

    real, out = Annotated[float, Spelt(t.c_name)], Annotated[int, Spelt(f"{t.c_name} *")]
    shape = {} if distribution is Distribution.UNIFORM else {"mean": real, "deviation": real}
    ENTRIES[name] = Entry(generate, {"generator": Generator, "out": out, "count": Bytes} | shape)


def _declare_tables(bits: int, integer: str) -> None:
    def get_directions(out: int, which: VectorSet) -> None:
        require(f"_{bits}_" in which.name, Status.OUT_OF_RANGE)
        raw.put(out, "P", ctypes.addressof(directions(bits)))

    def get_scrambles(out: int) -> None:
        raw.put(out, "P", ctypes.addressof(scrambles(bits)))

    vectors, numbers = (
        Annotated[int, Spelt(f"{t} **")] for t in (f"curandDirectionVectors{bits}_t", integer)
    )
    ENTRIES[f"curandGetDirectionVectors{bits}"] = Entry(
        get_directions, {"out": vectors, "which": VectorSet}
    )
    ENTRIES[f"curandGetScrambleConstants{bits}"] = Entry(get_scrambles, {"out": numbers})


for _t in (FLOAT, DOUBLE):
    _declare_reals("Uniform", Distribution.UNIFORM, _t)
    _declare_reals("Normal", Distribution.NORMAL, _t)
    _declare_reals("LogNormal", Distribution.LOG_NORMAL, _t)
_declare_tables(32, "unsigned int")
_declare_tables(64, "unsigned long long")
