/* Narrow floats, to and from `float`. All round to nearest even. */
#pragma once

#include <math.h>
#include <stdint.h>
#include <string.h>

#define EXPORT __attribute__((visibility("default")))
#define INLINE static inline __attribute__((always_inline))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define AS(to, from, value) ((union { from given; to taken; }){value}.taken)

INLINE float from_bfloat(uint16_t x) { return AS(float, uint32_t, (uint32_t)x << 16); }

INLINE uint16_t to_bfloat(float x) {
    uint32_t bits = AS(uint32_t, float, x);
    return x != x ? 0x7fff : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
}

INLINE float from_e5m2(uint8_t x) { return AS(_Float16, uint16_t, x << 8); }

INLINE float from_e4m3(uint8_t x) {
    return (x & 0x7f) == 0x7f ? NAN : 256 * (float)AS(_Float16, uint16_t, (x & 0x80) << 8 | (x & 0x7f) << 7);
}

/* What is too large becomes the largest number. */
INLINE uint8_t to_fp8(float x, int fraction_bits, int bias, float largest) {
    float size = fminf(fabsf(x), largest);
    int exponent = MAX((int)(AS(uint32_t, float, size) >> 23) - 127, 1 - bias);
    int steps = rintf(size * AS(float, uint32_t, (127 + fraction_bits - exponent) << 23));
    return x != x ? 0x7f : (AS(uint32_t, float, x) >> 24 & 0x80) | (((exponent + bias - 1) << fraction_bits) + steps);
}

INLINE uint8_t to_e4m3(float x) { return to_fp8(x, 3, 7, 448); }
INLINE uint8_t to_e5m2(float x) { return to_fp8(x, 2, 15, 57344); }
INLINE int8_t to_int8(float x) { return rintf(fmaxf(fminf(x, 127), -128)); }

/* Each has its number, its type in memory, and how it is read and written. */
#define NARROW_FLOATS(F)                                                                           \
    F(DATA_TYPE_R_16F, _Float16, (float), (_Float16))                                              \
    F(DATA_TYPE_R_16BF, uint16_t, from_bfloat, to_bfloat)                                          \
    F(DATA_TYPE_R_8F_E4M3, uint8_t, from_e4m3, to_e4m3)                                            \
    F(DATA_TYPE_R_8F_E5M2, uint8_t, from_e5m2, to_e5m2)
