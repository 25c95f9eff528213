/* For the type T. An operand with two steps can be transposed, or be a vector that is repeated. */

/* c = alpha * a + beta * b. An operand whose factor is 0 is not read. Bit 0 and 1 conjugate them. */
EXPORT void NAMED(combine)(T *c, long ld, long rows, long columns, const T *alpha, const T *a, long a_down, long a_across,
                           const T *beta, const T *b, long b_down, long b_across, int conjugated) {
    T first = *alpha, second = *beta;
    CELLS (i, j, rows, columns) {
        T x = first ? a[i * a_down + j * a_across] : 0, y = second ? b[i * b_down + j * b_across] : 0;
        x = conjugated & 1 ? CONJUGATE(x) : x, y = conjugated & 2 ? CONJUGATE(y) : y;
        c[i + j * ld] = (first == 1 ? x : first * x) + (second == 1 ? y : second * y);
    }
}

/* c = a * x, element by element. As in BLAS, a negative step starts from the far end. */
EXPORT void NAMED(scale)(T *c, long ld, long rows, long columns, const T *a, long a_ld, const T *x, long down, long across) {
    x -= MIN(down, 0) * (rows - 1) + MIN(across, 0) * (columns - 1);
    CELLS (i, j, rows, columns)
        c[i + j * ld] = a[i + j * a_ld] * x[i * down + j * across];
}

/* LU without exchanging rows. Gives the first zero on the diagonal, counted from 1, or else 0. */
EXPORT int NAMED(factor_unpivoted)(long rows, long columns, T *a, long ld) {
    int first_zero = 0;
    for (long k = 0; k < MIN(rows, columns); k++) {
        T *below = a + k * ld + k + 1, pivot = a[k * ld + k];
        first_zero = first_zero ?: pivot ? 0 : k + 1;
        for (long i = 0; pivot && i < rows - k - 1; i++)
            below[i] /= pivot;
        CELLS (i, j, rows - k - 1, columns - k - 1)
            below[i + (j + 1) * ld] -= below[i] * below[(j + 1) * ld - 1];
    }
    return first_zero;
}
