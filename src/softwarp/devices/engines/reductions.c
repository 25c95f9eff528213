/* The reductions of bulk copies. Each element's is atomic. */
#include "engines.h"

static float flushed(float value) { return to_bits(value) & 0x7F800000 ? value : from_bits(to_bits(value) & 0x80000000); }

static double as_real(word bits, word type) {
    return type == STORED_F64 ? __builtin_bit_cast(double, bits) : type == STORED_F16 ? from_half(bits)
         : type == STORED_BF16 ? from_bits(bits << 16) : flushed(from_bits(bits));
}

/* A sum of two narrow floats may be rounded to f32 first, since that has twice their precision. */
static word from_real(double value, word type) {
    u32 single = value == value ? to_bits(value) : 0x7FFFFFFF;
    if (type == STORED_BF16)
        return value == value ? (single + 0x7FFF + (single >> 16 & 1)) >> 16 : 0x7FFF;
    return type == STORED_F64 ? __builtin_bit_cast(word, value) : type == STORED_F16 ? to_half(value) : to_bits(flushed(from_bits(single)));
}

static word reduced(word old, word new, word reduction, word type) {
    if (type >= STORED_F16) {
        double x = as_real(old, type), y = as_real(new, type);
        bool is_below = y < x || (y == x && __builtin_signbit(y));
        return from_real(reduction == COMBINING_ADD ? x + y : x != x || (y == y && is_below == (reduction == COMBINING_MIN)) ? y : x, type);
    }
    bool is_below = type == STORED_S32 ? (int32_t)new < (int32_t)old : type == STORED_S64 ? (int64_t)new < (int64_t)old : new < old;
    switch (reduction) {
    case COMBINING_ADD: return old + new;
    case COMBINING_MIN: return is_below ? new : old;
    case COMBINING_MAX: return is_below ? old : new;
    case COMBINING_INC: return old >= new ? 0 : old + 1;
    case COMBINING_DEC: return !old || old > new ? new : old - 1;
    case COMBINING_AND: return old & new;
    case COMBINING_OR: return old | new;
    default: return old ^ new;
    }
}

#define REDUCE_AS(T)                                                                               \
    for (word i = 0; i < size / sizeof(T); i++)                                                    \
        for (T *place = (T *)target + i, old = *place;                                             \
             !__atomic_compare_exchange_n(place, &old, reduced(old, ((const T *)source)[i], reduction, type), true, __ATOMIC_RELAXED, __ATOMIC_RELAXED);) { \
        }

void reduce_into(u8 *target, const u8 *source, word size, word reduction, word type) {
    if (reduction == COMBINING_NONE) {
        memcpy(target, source, size);
    } else if (type == STORED_F16 || type == STORED_BF16) {
        REDUCE_AS(uint16_t)
    } else if (type == STORED_U64 || type == STORED_S64 || type == STORED_F64) {
        REDUCE_AS(word)
    } else {
        REDUCE_AS(u32)
    }
}
