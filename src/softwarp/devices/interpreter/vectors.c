/* Writes results, and spares the lanes that are elsewhere. */
#include "interpreter.h"

typedef u64 wide_chunk __attribute__((ext_vector_type(CHUNK_LANES), aligned(8)));

static inline words_of_chunk ones_where(u32 mask) {
    return -(__builtin_convertvector(__builtin_bit_cast(bits_of_chunk, mask), words_of_chunk) & 1);
}

void copy_lanes(const struct call *call, u32 dest, const void *values, word mask) {
    for (size_t chunk = 0; chunk < call->width / CHUNK_LANES; chunk++, mask >>= CHUNK_LANES) {
        words_of_chunk chosen = ones_where(mask);
        if (dest & OPERAND_WIDE) {
            wide_chunk *old = (wide_chunk *)place_of(call, dest) + chunk;
            *old ^= (*old ^ ((const wide_chunk *)values)[chunk]) & -__builtin_convertvector(chosen & 1, wide_chunk);
        } else {
            words_of_chunk *old = (words_of_chunk *)place_of(call, dest) + chunk;
            *old ^= (*old ^ ((const words_of_chunk *)values)[chunk]) & chosen;
        }
    }
}

void write_result(const struct call *call, u32 dest, const void *values) {
    copy_lanes(call, dest, values, dest & OPERAND_LASTING && !call->is_alone ? call->active : ~0ull);
}

void write_uniform(const struct call *call, u32 dest, u64 value) {
    vector spare, *result = dest & OPERAND_LASTING && !call->is_alone ? &spare : place_of(call, dest);
    size_t width = call->width;
    if (dest & OPERAND_WIDE) {
        ALL_LANES (lane, width)
            result->wide[lane] = value;
    } else {
        ALL_LANES (lane, width)
            result->narrow[lane] = value;
    }
    if (result == &spare)
        copy_lanes(call, dest, &spare, call->active);
}

void write_predicate(const struct call *call, u32 dest, word mask) {
    words_of_chunk result[] = {ones_where(mask) & 1, ones_where(mask >> CHUNK_LANES) & 1};
    write_result(call, dest, result);
}
