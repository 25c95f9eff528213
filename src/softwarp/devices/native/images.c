/* Where the texels of images lie, and their formats. */
#include "images.h"

#include <math.h>
#include <string.h>

/* Kernels can overwrite descriptors, so nothing in one is trusted. */
const word *open_image(struct worker *worker, word handle) {
    const word *image = (const word *)handle;
    if (!worker->is_in_arena(handle) || image[IMAGE_TAG] != IMAGE_MAGIC || image[IMAGE_CHANNELS] - 1 > 3 ||
        image[IMAGE_CHANNEL_SIZE] - 1 > 3 || image[IMAGE_LEVELS] - 1 >= MAX_LEVELS)
        fail(worker->context, FAULT_ILLEGAL_IMAGE);
    return image;
}

struct level open_level(const struct worker *worker, const word *image, word number) {
    number = number < image[IMAGE_LEVELS] ? number : image[IMAGE_LEVELS] - 1;
    const word *storage = image + IMAGE_COUNT + 2 * (number % MAX_LEVELS);
    struct level level = {worker, image, {0}, storage[0], storage[1]};
    for (int axis = 0; axis < 3; axis++)
        level.extent[axis] = (uint32_t)image[IMAGE_WIDTH + axis] >> number ?: 1;
    return level;
}

void *place_of(const struct level *level, word plane, int64_t byte, int64_t y, int64_t z) {
    word row = (plane * level->extent[2] + z) * level->extent[1] + y;
    return level->worker->reachable_pointer(level->worker, level->address + row * level->pitch + byte);
}

word texel_size(const word *image) { return image[IMAGE_CHANNEL_SIZE] * image[IMAGE_CHANNELS]; }

bool reads_as_float(const word *image) {
    return image[IMAGE_CHANNEL_KIND] == CHANNEL_FLOAT || image[IMAGE_NORMALISED_VALUES];
}

static float largest_integer(const word *image) {
    return (1ull << (8 * (image[IMAGE_CHANNEL_SIZE] & 7) - image[IMAGE_CHANNEL_KIND]) % 64) - 1;
}

texel decode_channels(const word *image, const char *place) {
    word size = image[IMAGE_CHANNEL_SIZE], kind = image[IMAGE_CHANNEL_KIND];
    texel found = reads_as_float(image) ? (texel){.real[3] = 1} : (texel){.bits[3] = 1};
    for (word i = 0; i < image[IMAGE_CHANNELS] && i < 4; i++, place += size) {
        if (size == 4)
            found.bits[i] = *(const uint32_t *)place;
        else if (kind == CHANNEL_FLOAT)
            found.real[i] = *(const _Float16 *)place;
        else if (kind == CHANNEL_SIGNED)
            found.bits[i] = size == 1 ? *(const int8_t *)place : *(const int16_t *)place;
        else
            found.bits[i] = size == 1 ? *(const uint8_t *)place : *(const uint16_t *)place;
        if (kind != CHANNEL_FLOAT && image[IMAGE_NORMALISED_VALUES])
            found.real[i] = fmaxf((int32_t)found.bits[i] / largest_integer(image), -1);
    }
    return found;
}

/* Calls `body` for each field of a packed texel, which is `channel`, at `shift` and up to `top`. */
#define EACH_FIELD(image, body)                                                                    \
    for (int channel = 3, shift = 0; channel >= 0; channel--) {                                    \
        int width = (image)[IMAGE_FIELD_WIDTHS] >> 8 * channel & 31;                               \
        uint32_t top = (1u << width) - 1;                                                          \
        if (width)                                                                                 \
            body;                                                                                  \
        shift = (shift + width) % 32;                                                              \
    }

static uint32_t whole_texel(const word *image, const char *place) {
    return image[IMAGE_CHANNEL_SIZE] == 2 ? *(const uint16_t *)place : *(const uint32_t *)place;
}

/* The channel in memory that a component comes from, or else '-' for zero and '+' for one. */
static int source_of(const word *image, int component) {
    int letter = image[IMAGE_SWIZZLE] >> 8 * component & 255;
    return !letter ? component : letter >= '0' ? letter & 3 : letter;
}

texel decode_texel(const word *image, const char *place) {
    texel stored = decode_channels(image, place), found;
    EACH_FIELD(image, stored.real[channel] = (whole_texel(image, place) >> shift & top) / (float)top)
    for (int i = 0; i < 4; i++) {
        int source = source_of(image, i);
        uint32_t one = reads_as_float(image) ? (texel){.real = {1}}.bits[0] : 1;
        found.bits[i] = source < 4 ? stored.bits[source] : source == '+' ? one : 0;
        double x = found.real[i];
        if (image[IMAGE_SRGB] && i < 3)
            found.real[i] = x <= 0.04045 ? x / 12.92 : pow((x + 0.055) / 1.055, 2.4);
    }
    return found;
}

texel read_texel(const struct level *level, word plane, const int64_t *at) {
    return decode_texel(level->image, place_of(level, plane, at[0] * texel_size(level->image), at[1], at[2]));
}

/* Values beyond the format's range saturate. */
static word encode_channel(const word *image, uint32_t bits) {
    texel given = {.bits = {bits}};
    float top = largest_integer(image);
    bool is_signed = image[IMAGE_CHANNEL_KIND] == CHANNEL_SIGNED;
    if (image[IMAGE_CHANNEL_SIZE] == 4)
        return bits;
    if (image[IMAGE_CHANNEL_KIND] == CHANNEL_FLOAT)
        return (union { _Float16 half; uint16_t bits; }){given.real[0]}.bits;
    if (image[IMAGE_NORMALISED_VALUES])
        return isnan(given.real[0]) ? 0 : lrintf(fminf(fmaxf(given.real[0], -is_signed), 1) * top);
    return lrintf(fminf(is_signed ? fmaxf((int32_t)bits, -top - 1) : bits, top));
}

void encode_texel(const word *image, char *place, const word *data) {
    word size = image[IMAGE_CHANNEL_SIZE] & 7;
    texel stored = {0};
    int channels = 0;
    for (int i = 3; i >= 0; i--) { /* where components share a channel, red counts */
        texel given = {.bits = {data[i]}};
        double x = given.real[0];
        if (image[IMAGE_SRGB] && i < 3)
            given.real[0] = x < 0.0031308 ? x * 12.92 : 1.055 * pow(x, 1 / 2.4) - 0.055;
        if (source_of(image, i) < 4) {
            stored.bits[source_of(image, i)] = given.bits[0];
            channels |= 1 << source_of(image, i);
        }
    }
    if (image[IMAGE_FIELD_WIDTHS]) {
        word whole = whole_texel(image, place);
        EACH_FIELD(image, whole = (whole & ~((word)top << shift)) |
                                  lrint(fmin(fmax(stored.real[channel], 0), 1) * top) << shift)
        memcpy(place, &whole, size);
        return;
    }
    for (word i = 0; i < image[IMAGE_CHANNELS] && i < 4; i++)
        if (channels >> i & 1)
            memcpy(place + i * size, &(word){encode_channel(image, stored.bits[i])}, size);
}
