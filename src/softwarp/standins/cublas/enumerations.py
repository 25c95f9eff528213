"""The enumerations of cuBLAS, which cuBLASLt and cuSOLVER use too."""

from functools import cached_property

from softwarp.standins.bridge.headers import Enumeration
from softwarp.standins.bridge.refusals import InvalidValue

MINORS = {13: 1, 12: 9}  # of each major version


def _letter(letters: bytes, number: int) -> int:
    """By which BLAS knows it."""
    if number >= len(letters):
        raise InvalidValue
    return letters[number]


class Status(Enumeration, name="cublasStatus_t", prefix="CUBLAS_STATUS_"):
    SUCCESS, NOT_INITIALIZED, ALLOC_FAILED, INVALID_VALUE, ARCH_MISMATCH = 0, 1, 3, 7, 8
    MAPPING_ERROR, EXECUTION_FAILED, INTERNAL_ERROR, NOT_SUPPORTED = 11, 13, 14, 15
    LICENSE_ERROR = 16


class Fill(Enumeration, name="cublasFillMode_t", prefix="CUBLAS_FILL_MODE_"):
    LOWER, UPPER, FULL = range(3)

    @cached_property
    def letter(self) -> int:
        return _letter(b"LU", self)


class Diagonal(Enumeration, name="cublasDiagType_t", prefix="CUBLAS_DIAG_"):
    NON_UNIT, UNIT = range(2)

    @cached_property
    def letter(self) -> int:
        return b"NU"[self]


class Side(Enumeration, name="cublasSideMode_t", prefix="CUBLAS_SIDE_"):
    LEFT, RIGHT = range(2)

    @cached_property
    def letter(self) -> int:
        return b"LR"[self]


class Operation(Enumeration, name="cublasOperation_t", prefix="CUBLAS_OP_"):
    N, T, C, HERMITAN, CONJG = 0, 1, 2, 2, 3

    @cached_property
    def letter(self) -> int:
        return _letter(b"NTC", self)


class PointerMode(Enumeration, name="cublasPointerMode_t", prefix="CUBLAS_POINTER_MODE_"):
    HOST, DEVICE = range(2)


class AtomicsMode(Enumeration, name="cublasAtomicsMode_t", prefix="CUBLAS_ATOMICS_"):
    NOT_ALLOWED, ALLOWED = range(2)


class Math(Enumeration, name="cublasMath_t", prefix="CUBLAS_"):
    DEFAULT_MATH, TENSOR_OP_MATH, PEDANTIC_MATH, TF32_TENSOR_OP_MATH = range(4)
    FP32_EMULATED_BF16X9_MATH, FP64_EMULATED_FIXEDPOINT_MATH = 4, 8
    MATH_DISALLOW_REDUCED_PRECISION_REDUCTION = 16


class Compute(Enumeration, name="cublasComputeType_t", prefix="CUBLAS_"):
    COMPUTE_16F, COMPUTE_16F_PEDANTIC, COMPUTE_32F, COMPUTE_32F_PEDANTIC = 64, 65, 68, 69
    COMPUTE_64F, COMPUTE_64F_PEDANTIC, COMPUTE_32I, COMPUTE_32I_PEDANTIC = range(70, 74)
    COMPUTE_32F_FAST_16F, COMPUTE_32F_FAST_16BF, COMPUTE_32F_FAST_TF32 = 74, 75, 77
    COMPUTE_32F_EMULATED_16BFX9, COMPUTE_64F_EMULATED_FIXEDPOINT = 78, 79


class Algorithm(Enumeration, name="cublasGemmAlgo_t", prefix="CUBLAS_GEMM_"):
    """All give the same result here."""

    DEFAULT, DFALT, DEFAULT_TENSOR_OP, DFALT_TENSOR_OP, AUTOTUNE = -1, -1, 99, 99, 999
    vars().update({f"ALGO{n}": n for n in range(24)})
    vars().update({f"ALGO{n}_TENSOR_OP": 100 + n for n in range(16)})
