/* Matrices of one real type as another. Sizes and leading dimensions count elements. */
#include "formats.h"

#define CHUNK 1024
#define THROUGH_FLOAT(F)                                                                           \
    NARROW_FLOATS(F)                                                                               \
    F(DATA_TYPE_R_32F, float, , )                                                                  \
    F(DATA_TYPE_R_8I, int8_t, (float), to_int8)

static void read_floats(float *restrict values, const void *source, int type, long first, long count) {
#define READ(code, stored, from, to)                                                               \
    for (long i = 0; type == code && i < count; i++)                                               \
        values[i] = from(((stored *)source)[first + i]);
    THROUGH_FLOAT(READ)
    READ(DATA_TYPE_R_32I, int32_t, (float), )
}

static void write_floats(const float *restrict values, void *target, int type, long first, long count) {
#define WRITE(code, stored, from, to)                                                              \
    for (long i = 0; type == code && i < count; i++)                                               \
        ((stored *)target)[first + i] = to(values[i]);
    THROUGH_FLOAT(WRITE)
    WRITE(DATA_TYPE_R_64F, double, , (double))
}

static void round_floats(float *values, long count, int precision) {
    for (long i = 0; precision == PRECISION_TF32 && i < count; i++) /* ties go away from zero */
        values[i] = values[i] != values[i] ? values[i] : AS(float, uint32_t, (AS(uint32_t, float, values[i]) + 0x1000) & ~0x1fffu);
    for (long i = 0; precision == PRECISION_HALF && i < count; i++)
        values[i] = (_Float16)values[i];
    for (long i = 0; precision == PRECISION_BFLOAT && i < count; i++)
        values[i] = from_bfloat(to_bfloat(values[i]));
}

/* Doubles and wide integers would lose bits as floats. */
static int convert_directly(void *target, int to, long at, const void *source, int from, long first, long count) {
#define DIRECT(to_code, to_type, from_code, from_type)                                             \
    if (to == DATA_TYPE_##to_code && from == DATA_TYPE_##from_code) {                              \
        for (long i = 0; i < count; i++)                                                           \
            ((to_type *)target)[at + i] = ((from_type *)source)[first + i];                        \
        return 1;                                                                                  \
    }
    DIRECT(R_64F, double, R_64F, double) DIRECT(R_32F, float, R_64F, double)
    DIRECT(R_32I, int32_t, R_32I, int32_t) DIRECT(R_64I, int64_t, R_32I, int32_t) DIRECT(R_32I, int32_t, R_64I, int64_t)
    return 0;
}

EXPORT void softwarp_convert(void *target, int to, long target_ld, const void *source, int from, long source_ld,
                             long rows, long columns, int precision) {
    float values[CHUNK];
    if (target_ld == rows && source_ld == rows)
        rows *= columns, columns = 1;
    for (long column = 0; column < columns; column++) {
        long at = column * target_ld, first = column * source_ld;
        if (convert_directly(target, to, at, source, from, first, rows))
            continue;
        for (long row = 0; row < rows; row += CHUNK) {
            long count = MIN(CHUNK, rows - row);
            read_floats(values, source, from, first + row, count);
            round_floats(values, count, precision);
            write_floats(values, target, to, at + row, count);
        }
    }
}

/* c = alpha * products + beta * c, wrapping. The floats are whole numbers. */
EXPORT void softwarp_add_integers(uint32_t *c, long ld, const float *products, long rows, long columns,
                                  const uint32_t *alpha, const uint32_t *beta) {
    for (long j = 0; j < columns; j++)
        for (long i = 0; i < rows; i++)
            c[j * ld + i] = *alpha * (int32_t)products[j * rows + i] + *beta * c[j * ld + i];
}

EXPORT void softwarp_copy(void *target, const void *source, long size) { memmove(target, source, size); }
