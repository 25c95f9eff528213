/* What cuBLASLt does to a product, for the real type T. */

/* A mask has a bit for each element, and its leading dimension counts bits. */
EXPORT void NAMED(relu)(T *d, long ld, long rows, long columns, uint8_t *mask, long mask_ld) {
    CELLS (i, j, rows, columns) {
        long bit = i + j * mask_ld;
        if (mask)
            mask[bit / 8] = (bit % 8 ? mask[bit / 8] : 0) | (d[i + j * ld] > 0) << bit % 8;
        d[i + j * ld] = d[i + j * ld] < 0 ? 0 : d[i + j * ld];
    }
}

EXPORT void NAMED(relu_gradient)(T *d, long ld, long rows, long columns, const uint8_t *mask, long mask_ld) {
    CELLS (i, j, rows, columns)
        d[i + j * ld] = mask[(i + j * mask_ld) / 8] >> i % 8 & 1 ? d[i + j * ld] : 0;
}

/* cuBLASLt documents the approximation by tanh. This is (1 + tanh) / 2. */
INLINE T NAMED(gelu_gate)(T x) {
    T exponent = (T)-1.5957691216057308 * (x + (T)0.044715 * x * x * x);
    return 1 / (1 + _Generic(x, float: expf, double: exp)(exponent));
}

EXPORT void NAMED(gelu)(T *d, long ld, long rows, long columns) {
    CELLS (i, j, rows, columns)
        d[i + j * ld] *= NAMED(gelu_gate)(d[i + j * ld]);
}

EXPORT void NAMED(gelu_gradient)(T *d, long ld, long rows, long columns, const T *inputs, long inputs_ld) {
    CELLS (i, j, rows, columns) {
        T x = inputs[i + j * inputs_ld], gate = NAMED(gelu_gate)(x);
        d[i + j * ld] *= gate + x * gate * (1 - gate) * (T)1.5957691216057308 * (1 + (T)0.134145 * x * x);
    }
}

EXPORT void NAMED(sum_rows)(T *restrict sums, long rows, long columns, const T *a, long down, long across) {
    memset(sums, 0, rows * sizeof *sums);
    CELLS (i, j, rows, columns)
        sums[i] += a[i * down + j * across];
}

/* `largest` carries over from one item of a batch to the next. */
EXPORT void NAMED(note_largest)(float *result, float *largest, const T *d, long ld, long rows, long columns) {
    CELLS (i, j, rows, columns)
        *largest = fmaxf(*largest, fabs(d[i + j * ld]));
    *result = *largest;
}
