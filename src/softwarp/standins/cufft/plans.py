"""Plans, and the rules for their sizes and types."""

import math
import operator
from collections.abc import Sequence

from softwarp.standins.bridge.entries import Spelt
from softwarp.standins.bridge.headers import Enumeration
from softwarp.standins.bridge.refusals import Refusal
from softwarp.standins.cuda.machine import retire
from softwarp.standins.cuda.status import require
from softwarp.standins.cufft.transforms import Embedding, Transform
from softwarp.standins.routines.elements import COMPLEX, DOUBLE, DOUBLE_COMPLEX, FLOAT, Element
from softwarp.standins.routines.parameters import Handle
from softwarp.standins.routines.routine import working_context

FORWARD, INVERSE = -1, 1
_MOST_AXES, _MOST_ELEMENTS = 3, 1 << 40


class Result(Enumeration, name="cufftResult", prefix="CUFFT_"):
    SUCCESS, INVALID_PLAN, ALLOC_FAILED, INVALID_TYPE, INVALID_VALUE, INTERNAL_ERROR = range(6)
    EXEC_FAILED, SETUP_FAILED, INVALID_SIZE, UNALIGNED_DATA, INCOMPLETE_PARAMETER_LIST = range(
        6, 11
    )
    INVALID_DEVICE, PARSE_ERROR, NO_WORKSPACE, NOT_IMPLEMENTED, LICENSE_ERROR = range(11, 16)
    NOT_SUPPORTED, MISSING_DEPENDENCY, NVRTC_FAILURE, NVJITLINK_FAILURE, NVSHMEM_FAILURE = range(
        16, 21
    )


class Kind(Enumeration, name="cufftType", prefix="CUFFT_"):
    C2C, R2C, C2R, Z2Z, D2Z, Z2D = 0x29, 0x2A, 0x2C, 0x69, 0x6A, 0x6C


def types_of(kind: int) -> tuple[Element, Element]:
    require(kind in Kind._value2member_map_, Result.INVALID_TYPE)
    lettered, name = {"R": FLOAT, "D": DOUBLE, "C": COMPLEX, "Z": DOUBLE_COMPLEX}, Kind(kind).name
    return lettered[name[0]], lettered[name[2]]


def checked_transform(
    lengths: Sequence[int],
    batch: int,
    types: tuple[Element, Element],
    embeddings: tuple[Embedding, Embedding] | None = None,
) -> Transform:
    require(1 <= len(lengths) <= _MOST_AXES and min(*lengths, batch) > 0, Result.INVALID_SIZE)
    require(math.prod(lengths) * batch <= _MOST_ELEMENTS, Result.ALLOC_FAILED)
    transform = Transform(lengths, batch, types, embeddings)
    for side, (sizes, stride, distance) in enumerate(embeddings or ()):
        shape = transform.array(side, in_place=False).shape[1:]
        require(stride > 0 and (distance >= 0 or batch == 1), Result.INVALID_VALUE)
        require(all(map(operator.ge, sizes[1:], shape[1:])), Result.INVALID_SIZE)
    return transform


class Plan(Handle):
    SPELT, UNKNOWN = Spelt("cufftHandle", like="int"), Result.INVALID_PLAN

    def __init__(self) -> None:
        self.device, self.stream = working_context().gpu.ordinal, 0
        self.gpus: Sequence[int] = ()  # if its data is spread over several
        self.made: Transform | None = None

    @property
    def transform(self) -> Transform:
        if not self.made:
            raise Refusal(Result.INVALID_PLAN)
        return self.made

    def take(self, transform: Transform) -> None:
        retire(self.made)
        self.made = transform

    def is_inverse(self, direction: int) -> bool:
        """A real transform has only one direction."""
        source, target = self.transform.types
        require(source is not target or direction in (FORWARD, INVERSE), Result.INVALID_VALUE)
        return direction == INVERSE if source is target else source.is_complex

    def execute(self, name: str, source: int, target: int, direction: int) -> None:
        transform = self.transform
        alignment = max(t.size for t in transform.types)  # even for reals
        require(not self.gpus, Result.INVALID_PLAN)
        require(source and target and (source | target) % alignment == 0, Result.INVALID_VALUE)
        transform.routine(name, source, target, self.is_inverse(direction)).submit(
            self.stream, self.device
        )

    def destroy(self) -> None:
        super().destroy()
        retire(self.made)
