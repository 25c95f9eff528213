/* Takes every sequence along an axis through a transform, a few neighbours at a time. */

static void NAMED(gather)(NUMBERS data, const void *array, long first, const struct side *side, long length, long lanes) {
    long kept = side->form == HALF_SPECTRUM ? length / 2 + 1 : length, step = side->step, across = side->outer_steps[0];
    int is_real = side->form == REAL;
#define GATHER(code, stored, from, to)                                                             \
    for (long i = 0; side->type == code && i < kept; i++) {                                        \
        _Pragma("clang loop vectorize(disable) unroll(disable)")                                   \
        for (long q = 0; q < lanes; q++) {                                                         \
            const stored *element = (stored *)array + first + i * step + q * across;               \
            data.re[i * lanes + q] = from(element[0]), data.im[i * lanes + q] = is_real ? 0 : from(element[1]); \
        }                                                                                          \
    }
    STORED_TYPES(GATHER)
    for (long i = kept; i < length; i++)
        for (long q = 0; q < lanes; q++)
            data.re[i * lanes + q] = data.re[(length - i) * lanes + q], data.im[i * lanes + q] = -data.im[(length - i) * lanes + q];
}

static void NAMED(scatter)(NUMBERS data, void *array, long first, const struct side *side, long length, long lanes) {
    long kept = side->form == HALF_SPECTRUM ? length / 2 + 1 : length, step = side->step, across = side->outer_steps[0];
    int is_real = side->form == REAL;
#define SCATTER(code, stored, from, to)                                                            \
    for (long i = 0; side->type == code && i < kept; i++) {                                        \
        _Pragma("clang loop vectorize(disable) unroll(disable)")                                   \
        for (long q = 0; q < lanes; q++) {                                                         \
            stored *element = (stored *)array + first + i * step + q * across;                     \
            element[0] = to(data.re[i * lanes + q]);                                               \
            if (!is_real)                                                                          \
                element[1] = to(data.im[i * lanes + q]);                                           \
        }                                                                                          \
    }
    STORED_TYPES(SCATTER)
}

INLINE long NAMED(start)(const struct side *side, long a, long b, long c) {
    return a * side->outer_steps[0] + b * side->outer_steps[1] + c * side->outer_steps[2];
}

/* `work` has room for four parts. */
EXPORT void NAMED(sweep)(const struct sweep *sweep, T *table, const void *source, void *target, T *work) {
    long length = sweep->length, room = sweep->padded * sweep->lanes + 16; /* which keeps the parts apart in the cache */
    for (long c = 0; c < sweep->outer[2]; c++) {
        for (long b = 0; b < sweep->outer[1]; b++) {
            for (long a = 0; a < sweep->outer[0]; a += sweep->lanes) {
                long lanes = MIN(sweep->lanes, sweep->outer[0] - a);
                NUMBERS data = NAMED(part)(work, room, 0), spare = NAMED(part)(work, room, 1);
                NAMED(gather)(data, source, NAMED(start)(&sweep->source, a, b, c), &sweep->source, length, lanes);
                data = sweep->is_inverse ? (NUMBERS){data.im, data.re} : data;
                NAMED(transform_any)(length, sweep->padded, lanes, table, &data, &spare);
                data = sweep->is_inverse ? (NUMBERS){data.im, data.re} : data;
                NAMED(scatter)(data, target, NAMED(start)(&sweep->target, a, b, c), &sweep->target, length, lanes);
            }
        }
    }
}
