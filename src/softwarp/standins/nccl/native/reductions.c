/* NCCL's arithmetic. As on a GPU, each step rounds to the elements' own type. */
#include "../../routines/native/formats.h"

enum operation { SUM, PRODUCT, LARGEST, SMALLEST, AVERAGE };

#define FLOATS(F)                                                                              \
    NARROW_FLOATS(F) F(DATA_TYPE_R_32F, float, , ) F(DATA_TYPE_R_64F, double, , )
/* Each has the unsigned type in which it wraps. */
#define INTEGERS(F)                                                                                \
    F(DATA_TYPE_R_8I, int8_t, uint8_t) F(DATA_TYPE_R_8U, uint8_t, uint8_t) F(DATA_TYPE_R_32I, int32_t, uint32_t) \
    F(DATA_TYPE_R_32U, uint32_t, uint32_t) F(DATA_TYPE_R_64I, int64_t, uint64_t) F(DATA_TYPE_R_64U, uint64_t, uint64_t)
#define EACH(code, stored, condition, value)                                                       \
    for (long i = 0; type == code && (condition) && i < count; i++) {                              \
        stored a = ((stored *)first)[i], b = ((stored *)second)[i * step];                         \
        ((stored *)out)[i] = value;                                                                \
    }

INLINE void combine(void *out, const void *first, const void *second, long step, long count, int type, int operation) {
#define OF_FLOATS(code, stored, from, to)                                                          \
    EACH(code, stored, operation == SUM, to((from(a) + from(b))))                                  \
    EACH(code, stored, operation == PRODUCT, to((from(a) * from(b))))                              \
    EACH(code, stored, operation == LARGEST, from(a) > from(b) || from(b) != from(b) ? a : b)      \
    EACH(code, stored, operation == SMALLEST, from(a) < from(b) || from(b) != from(b) ? a : b)
#define OF_INTEGERS(code, stored, wrapping)                                                        \
    EACH(code, stored, operation == SUM, (wrapping)a + (wrapping)b)                                \
    EACH(code, stored, operation == PRODUCT, (wrapping)a * (wrapping)b)                            \
    EACH(code, stored, operation == LARGEST, MAX(a, b))                                            \
    EACH(code, stored, operation == SMALLEST, MIN(a, b))
    FLOATS(OF_FLOATS)
    INTEGERS(OF_INTEGERS)
}

EXPORT void softwarp_multiply(void *out, const void *values, const void *factor, long count, int type) {
    combine(out, values, factor, 0, count, type, PRODUCT);
}

/* `parts` has one run of `count` for each rank, and is changed. Integers are averaged after their sum, and floats before. */
EXPORT void softwarp_reduce(void *out, char *parts, long ranks, long count, long size, int type, int operation) {
#define SHARE(code, stored, from, to)                                                              \
    for (long i = 0; operation == AVERAGE && type == code && i < ranks * count; i++)               \
        ((stored *)parts)[i] = to((from(((stored *)parts)[i]) / ranks));
    FLOATS(SHARE)
    for (long rank = 1; rank < ranks; rank++)
        combine(parts, parts, parts + rank * count * size, 1, count, type, operation == AVERAGE ? SUM : operation);
#define DIVIDE(code, stored, wrapping)                                                             \
    for (long i = 0; operation == AVERAGE && type == code && i < count; i++)                       \
        ((stored *)parts)[i] /= ranks;
    INTEGERS(DIVIDE)
    memcpy(out, parts, count * size);
}
