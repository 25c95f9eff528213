"""The steps of D = epilogue(alpha A B + beta C)."""

import struct

from softwarp.standins.cublas.calls import require
from softwarp.standins.cublas.multiplying import multiply, not_taken
from softwarp.standins.cublaslt.enumerations import PointerMode
from softwarp.standins.cublaslt.problems import FP8, FP8_ALIGNMENT, Problem
from softwarp.standins.routines.elements import FLOAT, INT32, Element
from softwarp.standins.routines.matrices import Algebra, Matrix
from softwarp.standins.routines.routine import Ref

_MASK_ALIGNMENT, _AUX_ALIGNMENT = 128, 8  # of the leading dimension, in bits and in elements


class Matmul(Algebra):
    def __init__(self, problem: Problem) -> None:
        super().__init__("cublasLtMatmul")
        self.problem, self.given, self.batch = problem, problem.description, problem.batch
        method = problem.method
        self.t = FLOAT if method.scalar is FLOAT else method.sums  # of all that follows the product
        self.m, self.n = problem.d.rows, problem.d.columns

    def build(self, alpha: int, a: int, b: int, beta: int, c: int, d: int) -> None:
        problem = self.problem
        require(c != d or problem.c[:5] == problem.d[:5] or not self._has_beta(beta))
        if problem.is_fp8 and (a | b | c | d) % FP8_ALIGNMENT:
            raise not_taken("fp8 unless the matrices are aligned to 16 bytes")
        a, b = (b, a) if problem.is_flipped else (a, b)
        factors, result = (
            (problem.a.at(self, a), problem.b.at(self, b)),
            problem.d.at(self, d, True),
        )
        addend = problem.c.at(self, c) if self._has_beta(beta) else None
        if problem.mode <= PointerMode.DEVICE and self.t is problem.method.sums:
            sums = result if result.t is self.t else self.temporary(self.t, self.m, self.n)
            if addend and (c != d or sums is not result):
                self.convert(sums, addend)
            first = self._scaled(self._scalar(alpha), "a_scale", "b_scale")
            second = self._scaled(self._scalar(beta), "c_scale")
            multiply(
                self, problem.method, problem.transa, problem.transb, first, *factors, second, sums
            )
        else:
            sums = self._scaled_afterwards(alpha, *factors, beta, addend)
        self._sum_factors(*factors)
        self._finish(sums)
        if sums is not result:
            self.convert(result, sums)

    def _has_beta(self, beta: int) -> bool:
        mode = self.problem.mode
        if mode in (PointerMode.HOST, PointerMode.ALPHA_DEVICE_VECTOR_BETA_HOST):
            return not self.is_zero(self._scalar(beta), self.t.size)
        return mode is not PointerMode.ALPHA_DEVICE_VECTOR_BETA_ZERO

    def _scalar(self, address: int) -> Ref:
        self.on_device = self.problem.mode is PointerMode.DEVICE
        return self.converted_scalar(address, self.problem.method.scalar, self.t)

    def _scale(self, target: Matrix, source: Matrix, factors: Ref, step: int = 0) -> None:
        sizes = target.rows, target.columns
        self.helper("?scale", target.at, target.ld, *sizes, source.at, source.ld, factors, step, 0)

    def _scaled(self, scalar: Ref, *names: str) -> Ref:
        for address in filter(None, (getattr(self.given, f"{name}_pointer") for name in names)):
            product = self.temporary(FLOAT, 1, 1)
            self._scale(product, Matrix(scalar, FLOAT, 1, 1, 1), self.vector(address, 1, t=FLOAT))
            scalar = product.at
        return scalar

    def _row_factors(self, address: int, stride: int = 0) -> Ref:
        t = self.problem.method.scalar
        stored = Matrix(self.vector(address, self.m, stride=stride, t=t), t, self.m, 1, self.m)
        return self.converted(stored, self.t).at

    def _add(self, sums: Matrix, factor: Ref, addend: Ref, across: int) -> None:
        own = self.number(1), sums.at, 1, sums.ld
        self.helper(
            "?combine", sums.at, sums.ld, self.m, self.n, *own, factor, addend, 1, across, 0
        )

    def _scaled_afterwards(
        self, alpha: int, a: Matrix, b: Matrix, beta: int, c: Matrix | None
    ) -> Matrix:
        """For a factor for each row, and for integer sums with real factors."""
        problem, t = self.problem, self.problem.method.sums
        plain, zero = self.temporary(t, self.m, self.n), self.constant(bytes(t.size))
        one = (
            self.constant(struct.pack("i", 1))
            if t is INT32
            else self._scaled(self.number(1), "a_scale", "b_scale")
        )
        multiply(self, problem.method, problem.transa, problem.transb, one, a, b, zero, plain)
        sums = self.converted(plain, self.t)
        if problem.mode > PointerMode.DEVICE:
            self._scale(
                sums, sums, self._row_factors(alpha, self.given.alpha_vector_batch_stride), 1
            )
        else:
            self._scale(sums, sums, self._scalar(alpha))
        if c:
            addend, factor = self.temporary(self.t, self.m, self.n), self.number(1)
            self.convert(addend, c)
            if problem.mode is PointerMode.DEVICE_VECTOR:
                self._scale(addend, addend, self._row_factors(beta), 1)
            else:
                factor = self._scalar(beta)
            self._add(sums, self._scaled(factor, "c_scale"), addend.at, addend.ld)
        return sums

    def _bias(self, length: int, writes: bool = False) -> Matrix:
        t, stride = self.problem.bias_type, self.given.bias_batch_stride
        return Matrix(
            self.vector(self.given.bias_pointer, length, 1, writes, stride, t=t),
            t,
            length,
            1,
            length,
        )

    def _give_sums(self, matrix: Matrix, of_columns: bool) -> None:
        wide = self.converted(matrix, self.t)
        shape = (wide.columns, wide.rows) if of_columns else (wide.rows, wide.columns)
        steps = (wide.ld, 1) if of_columns else (1, wide.ld)
        found = self.temporary(self.t, shape[0], 1)
        self.helper("?sum_rows", found.at, *shape, wide.at, *steps)
        self.convert(self._bias(shape[0], True), found)

    def _sum_factors(self, a: Matrix, b: Matrix) -> None:
        if "BGRADA" in self.problem.epilogue:
            self._give_sums(a, bool(self.problem.transa))
        if "BGRADB" in self.problem.epilogue:
            self._give_sums(b, not self.problem.transb)

    def _mask(self, writes: bool) -> tuple[Ref, int]:
        given, ld = self.given, self.given.epilogue_aux_ld
        require(ld >= self.m and ld % _MASK_ALIGNMENT == 0)
        sizes, stride = ((self.m + 7) // 8, self.n, ld // 8), given.epilogue_aux_batch_stride // 8
        return self.rows(given.epilogue_aux_pointer, *sizes, 1, writes, stride), ld

    def _aux(self, writes: bool) -> Matrix:
        given, t = self.given, self.problem.aux_type
        require(given.epilogue_aux_ld % _AUX_ALIGNMENT == 0)
        sizes, stride = (self.m, self.n, given.epilogue_aux_ld), given.epilogue_aux_batch_stride
        return Matrix(
            self.matrix(given.epilogue_aux_pointer, *sizes, writes, stride, t=t), t, *sizes
        )

    def _prepared_for(
        self, t: Element, values: Matrix, amax: int, scale: int, in_place: bool
    ) -> Matrix:
        """Notes the largest magnitude, and scales what becomes fp8."""
        if amax:
            largest = self.vector(amax, 1, writes=True, t=FLOAT), self.number(0, FLOAT)
            self.helper("?note_largest", *largest, values.at, values.ld, self.m, self.n)
        if not (scale and t in FP8):
            return values
        scaled = values if in_place else self.temporary(self.t, self.m, self.n)
        self._scale(scaled, values, self.vector(scale, 1, t=FLOAT))
        return scaled

    def _finish(self, sums: Matrix) -> None:
        parts, given, whole = self.problem.epilogue, self.given, (sums.at, sums.ld, self.m, self.n)
        if "BIAS" in parts:
            self._add(sums, self.number(1), self.converted(self._bias(self.m), self.t).at, 0)
        if "RELU" in parts:
            self.helper("?relu", *whole, *(self._mask(True) if "AUX" in parts else (0, 0)))
        if {"GELU", "AUX"} <= parts:
            aux, notes = (
                self._aux(True),
                (given.epilogue_aux_amax_pointer, given.epilogue_aux_scale_pointer),
            )
            self.convert(aux, self._prepared_for(aux.t, sums, *notes, in_place=False))
        if "GELU" in parts:
            self.helper("?gelu", *whole)
        if "DRELU" in parts:
            self.helper("?relu_gradient", *whole, *self._mask(False))
        if "DGELU" in parts:
            inputs = self.converted(self._aux(False), self.t)
            self.helper("?gelu_gradient", *whole, inputs.at, inputs.ld)
        if "BGRAD" in parts:
            self._give_sums(sums, of_columns=False)
        self._prepared_for(
            self.problem.d.t, sums, given.amax_d_pointer, given.d_scale_pointer, in_place=True
        )
