/* What images.c offers to sampling.c and surfaces.c. */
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
texel decode_texel(const word *image, const char *place);
void encode_texel(const word *image, char *place, const word *data);
bool reads_as_float(const word *image);
texel read_texel(const struct level *level, word plane, const int64_t *at);
void sample_image(struct worker *worker, word *values, bool gather);
