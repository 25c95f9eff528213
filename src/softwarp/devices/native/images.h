/* What images.c offers to sampling and to surfaces. */
#pragma once

#include "runtime.h"

/* One level of an image. Layers, faces and samples are further planes. */
struct level {
    const struct worker *worker;
    const word *image;
    int64_t extent[3];
    word address, pitch;
};

/* Four channels, each a float or an integer as the image is read. */
typedef union {
    float real[4];
    uint32_t bits[4];
} texel;

const word *open_image(struct worker *worker, word handle);
struct level open_level(const struct worker *worker, const word *image, word number);
void *place_of(const struct level *level, word plane, int64_t byte, int64_t y, int64_t z);
word texel_size(const word *image);
texel decode_channels(const word *image, const char *place);
texel decode_texel(const word *image, const char *place);
void encode_texel(const word *image, char *place, const word *data);
bool reads_as_float(const word *image);
texel read_texel(const struct level *level, word plane, const int64_t *at);
void sample_image(struct worker *worker, word *values, bool gather);

#define WEIGHT_STEPS 256 /* a filter's weights have eight bits of fraction, as on a GPU */

static inline float as_real(word operand) { return (texel){.bits = {operand}}.real[0]; }

/* The first texel that a filter uses, and the weight of the next. */
static inline int64_t texel_below(double x, bool linear, float *weight) {
    x -= 0.5 * linear;
    x = x != x ? 0 : x > 0x1p52 ? 0x1p52 : x < -0x1p52 ? -0x1p52 : x;
    int64_t below = (int64_t)x - (x < (int64_t)x);
    if (linear)
        *weight = (int)((x - below) * WEIGHT_STEPS + 0.5) / (float)WEIGHT_STEPS;
    return below;
}

/* Moves the index into the image, or returns false for the border. */
static inline bool move_inside(word mode, bool normalised, int64_t extent, int64_t *index) {
    if (*index >= 0 && *index < extent)
        return true;
    if (normalised && (mode == ADDRESSING_WRAP || mode == ADDRESSING_MIRROR)) {
        int64_t period = mode == ADDRESSING_WRAP ? extent : 2 * extent;
        *index = (*index % period + period) % period;
        *index = *index < extent ? *index : period - 1 - *index;
    } else {
        *index = *index < 0 ? 0 : extent - 1;
    }
    return mode != ADDRESSING_BORDER;
}

static inline texel blend(texel a, texel b, float weight) {
    typedef float floats __attribute__((vector_size(16), aligned(4), may_alias));
    typedef double doubles __attribute__((vector_size(32)));
    doubles from = __builtin_convertvector(*(floats *)&a, doubles), to = __builtin_convertvector(*(floats *)&b, doubles);
    if (weight)
        *(floats *)&a = __builtin_convertvector((1 - (double)weight) * from + (double)weight * to, floats);
    return a;
}
