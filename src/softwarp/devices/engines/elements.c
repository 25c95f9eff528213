/* The elements of matrices, as f32s, which hold each of them exactly. */
#include "engines.h"

float from_bits(u32 bits) { return __builtin_bit_cast(float, bits); }
u32 to_bits(float value) { return __builtin_bit_cast(u32, value); }

static float finite_value(u32 bits, int exponent_bits, int fraction_bits) {
    int exponent = FIELD(bits, fraction_bits, exponent_bits), bias = (1 << (exponent_bits - 1)) - 1;
    int significand = FIELD(bits, 0, fraction_bits) | (exponent != 0) << fraction_bits;
    float magnitude = significand * from_bits(((exponent ?: 1) - bias - fraction_bits + 127) << 23);
    return bits >> (exponent_bits + fraction_bits) & 1 ? -magnitude : magnitude;
}

float from_half(u32 bits) {
#if defined(__F16C__) || defined(__aarch64__)
    return __builtin_bit_cast(_Float16, (uint16_t)bits);
#else
    return ~bits & 0x7C00 ? finite_value(bits, 5, 10) : from_bits(bits >> 15 << 31 | 0x7F800000 | (bits & 0x3FF) << 13);
#endif
}

u32 to_half(float value) {
    u32 magnitude = to_bits(value) & 0x7FFFFFFF, sign = to_bits(value) >> 31 << 15;
    u32 normal = (magnitude - (112 << 23) + 0xFFF + (magnitude >> 13 & 1)) >> 13;
    u32 subnormal = to_bits(from_bits(magnitude) + 0.5f) - to_bits(0.5f); /* the sum's last place is that of such halves */
    return value != value ? 0x7FFF : sign | (magnitude < 113 << 23 ? subnormal : normal < 0x7C00 ? normal : 0x7C00);
}

static float byte_values[FACTOR_COUNT][256];

__attribute__((constructor)) static void tabulate_bytes(void) {
    for (u32 bits = 0; bits < 256; bits++) {
        byte_values[FACTOR_E4M3][bits] = ~bits & 0x7F ? finite_value(bits, 4, 3) : __builtin_nanf("");
        byte_values[FACTOR_E5M2][bits] = from_half(bits << 8);
        byte_values[FACTOR_E2M3][bits] = finite_value(bits, 2, 3);
        byte_values[FACTOR_E3M2][bits] = finite_value(bits, 3, 2);
        byte_values[FACTOR_E2M1][bits] = byte_values[FACTOR_PACKED_E2M1][bits] = finite_value(bits, 2, 1);
        byte_values[FACTOR_S8][bits] = (int8_t)bits, byte_values[FACTOR_U8][bits] = bits, byte_values[FACTOR_B1][bits] = bits & 1;
    }
}

/* A narrower element is in its low bits. */
float decode_byte(u8 byte, word type) { return byte_values[type][byte]; }

unsigned per_chunk(word type) {
    return type == FACTOR_TF32 ? 4 : type == FACTOR_F16 || type == FACTOR_BF16 ? 8 : type == FACTOR_PACKED_E2M1 ? 32 : type == FACTOR_B1 ? 128 : 16;
}

/* Elements below a byte lie side by side from the chunk's start. */
static void decode_small(float *values, const u8 *chunks, word count, word type) {
    word each = per_chunk(type), bits = type == FACTOR_B1 ? 1 : type == FACTOR_E2M3 || type == FACTOR_E3M2 ? 6 : 4;
    for (const u8 *chunk = chunks; chunk < chunks + count * CHUNK; chunk += CHUNK) {
        unsigned __int128 all;
        memcpy(&all, chunk, CHUNK);
        for (word i = 0; i < each; i++, all >>= bits)
            *values++ = byte_values[type][(u8)all];
    }
}

void decode_chunks(float *restrict values, const u8 *restrict chunks, word count, word type) {
    word elements = count * per_chunk(type);
#define DECODE(expression) for (word i = 0; i < elements; i++) values[i] = (expression)
    if (type == FACTOR_F16)
        DECODE(from_half(((const uint16_t *)chunks)[i]));
    else if (type == FACTOR_BF16)
        DECODE(from_bits((u32)((const uint16_t *)chunks)[i] << 16));
    else if (type == FACTOR_TF32)
        DECODE(from_bits(((const u32 *)chunks)[i] & -0x2000));
    else if (type == FACTOR_E4M3 || type == FACTOR_E5M2 || type == FACTOR_S8 || type == FACTOR_U8)
        DECODE(byte_values[type][chunks[i]]);
    else
        decode_small(values, chunks, count, type);
}
