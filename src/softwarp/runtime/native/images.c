/* The formats of images, and access to them without a sampler. */
#include "images.h"

#include <math.h>
#include <string.h>

/* Kernels can overwrite descriptors, so nothing in one is trusted. */
const word *open_image(struct worker *worker, word handle) {
    const word *image = device_pointer(worker, handle);
    if ((word)image != handle || image[IMAGE_TAG] != IMAGE_MAGIC || image[IMAGE_CHANNELS] - 1 > 3 ||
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

static void *place_of(const struct level *level, word plane, int64_t byte, int64_t y, int64_t z) {
    word row = (plane * level->extent[2] + z) * level->extent[1] + y;
    return device_pointer(level->worker, level->address + row * level->pitch + byte);
}

static word texel_size(const word *image) { return image[IMAGE_CHANNEL_SIZE] * image[IMAGE_CHANNELS]; }

bool reads_as_float(const word *image) {
    return image[IMAGE_CHANNEL_KIND] == CHANNEL_FLOAT || image[IMAGE_NORMALISED_VALUES];
}

static float largest_integer(const word *image) {
    return (1ull << (8 * (image[IMAGE_CHANNEL_SIZE] & 7) - image[IMAGE_CHANNEL_KIND]) % 64) - 1;
}

static texel decode_channels(const word *image, const char *place) {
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

static texel decode_texel(const word *image, const char *place) {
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

static void encode_texel(const word *image, char *place, const word *data) {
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

/* Where a surface access of `size` bytes goes, or NULL if it is to be dropped. */
static char *surface_place(struct worker *worker, const word *image, const word *request, int64_t x, int64_t size) {
    struct level level = open_level(worker, image, request[IMAGE_OPERAND_LEVEL]);
    if (request[IMAGE_OPERAND_LEVEL] >= image[IMAGE_LEVELS])
        fail(worker->context, FAULT_BEYOND_SURFACE);
    int64_t at[4] = {x, (int32_t)request[IMAGE_OPERAND_Y], (int32_t)request[IMAGE_OPERAND_Z], request[IMAGE_OPERAND_LAYER]};
    int64_t last[4] = {(level.extent[0] * (int64_t)texel_size(image) / size - 1) * size, level.extent[1] - 1,
                       level.extent[2] - 1, (image[IMAGE_LAYERS] ?: 1) - 1};
    if (x % size)
        fail(worker->context, FAULT_MISALIGNED_ADDRESS);
    for (int i = 0; i < 4; i++) {
        if (at[i] >= 0 && at[i] <= last[i])
            continue;
        if (request[IMAGE_OPERAND_MODE] == BEYOND_EDGE_TRAP)
            fail(worker->context, FAULT_BEYOND_SURFACE);
        if (request[IMAGE_OPERAND_MODE] == BEYOND_EDGE_ZERO || last[i] < 0)
            return NULL;
        at[i] = at[i] < 0 ? 0 : last[i];
    }
    return place_of(&level, at[3], at[0], at[1], at[2]);
}

static word reduce(word old, word operand, word how, word flip) {
    switch (how) {
    case REDUCTION_ADD:
        return old + operand;
    case REDUCTION_AND:
        return old & operand;
    case REDUCTION_OR:
        return old | operand;
    default:
        return ((old ^ flip) < (operand ^ flip)) == (how == REDUCTION_MIN) ? old : operand;
    }
}

#define UPDATE_ATOMICALLY(type, place, ...)                                                        \
    for (type old = *(volatile type *)(place);                                                     \
         !atomic_compare_exchange_weak((_Atomic type *)(place), &old, reduce(old, __VA_ARGS__));) {}

static void access_surface(struct worker *worker, word service, word *values) {
    const word *image = open_image(worker, values[IMAGE_OPERAND_IMAGE]), *data = values + IMAGE_OPERAND_VALUE_0;
    word size = values[IMAGE_OPERAND_SIZE], count = values[IMAGE_OPERAND_ELEMENTS];
    char *place = surface_place(worker, image, values, (int32_t)values[IMAGE_OPERAND_X], size * count ?: 1);
    for (word i = 0; i < count; i++) {
        if (service == SERVICE_READ_IMAGE) {
            values[i] = 0;
            if (place)
                memcpy(&values[i], place + i * size, size);
        } else if (place && service != SERVICE_REDUCE_IMAGE) {
            memcpy(place + i * size, &data[i], size);
        } else if (place) {
            bool is_signed = data[2] == 2 ? image[IMAGE_CHANNEL_KIND] == CHANNEL_SIGNED : data[2];
            if (size == 4) {
                UPDATE_ATOMICALLY(uint32_t, place, data[0], data[1], (word)is_signed << 31)
            } else {
                UPDATE_ATOMICALLY(uint64_t, place, data[0], data[1], (word)is_signed << 63)
            }
        }
    }
}

static void access_texel(struct worker *worker, word service, word *values) {
    const word *image = open_image(worker, values[IMAGE_OPERAND_IMAGE]);
    int64_t size = texel_size(image) % 32 ?: 1;
    char *place = surface_place(worker, image, values, (int32_t)values[IMAGE_OPERAND_X] * size, size);
    if (place && service == SERVICE_WRITE_TEXEL) {
        encode_texel(image, place, values + IMAGE_OPERAND_VALUE_0);
    } else if (place) {
        texel found = decode_texel(image, place);
        for (int i = 0; i < 4; i++)
            values[i] = found.bits[i];
    }
}

/* The channel types and orders have OpenCL's numbers. */
static word query(const word *image, word what, uint32_t level) {
    word size = image[IMAGE_CHANNEL_SIZE], is_unsigned = image[IMAGE_CHANNEL_KIND] == CHANNEL_UNSIGNED;
    switch (what) {
    case IMAGE_QUERY_WIDTH ... IMAGE_QUERY_DEPTH:
        return image[IMAGE_WIDTH + what] ? image[IMAGE_WIDTH + what] >> (level < 63 ? level : 63) ?: 1 : 0;
    case IMAGE_QUERY_CHANNEL_DATA_TYPE:
        if (image[IMAGE_CHANNEL_KIND] == CHANNEL_FLOAT)
            return 0x10DC + size / 2;
        return image[IMAGE_NORMALISED_VALUES] ? 0x10D0 + 2 * is_unsigned + size / 2 : 0x10D7 + 3 * is_unsigned + size / 2;
    case IMAGE_QUERY_CHANNEL_ORDER:
        return image[IMAGE_CHANNELS] == 4 ? 0x10B5 : 0x10B0 + 2 * (image[IMAGE_CHANNELS] - 1);
    case IMAGE_QUERY_ARRAY_SIZE:
        return image[IMAGE_LAYERS];
    case IMAGE_QUERY_NUM_MIPMAP_LEVELS:
        return image[IMAGE_LEVELS] > 1 ? image[IMAGE_LEVELS] : 0;
    case IMAGE_QUERY_NUM_SAMPLES:
        return image[IMAGE_SAMPLES];
    case IMAGE_QUERY_NORMALIZED_COORDS:
        return image[IMAGE_NORMALISED_COORDINATES];
    case IMAGE_QUERY_FORCE_UNNORMALIZED_COORDS:
        return !image[IMAGE_NORMALISED_COORDINATES];
    case IMAGE_QUERY_FILTER_MODE:
        return image[IMAGE_LINEAR];
    case IMAGE_QUERY_ADDR_MODE_0 ... IMAGE_QUERY_ADDR_MODE_2:
        return image[IMAGE_ADDRESS_X + what - IMAGE_QUERY_ADDR_MODE_0];
    default:
        return 1; /* the memory layout, which is always linear */
    }
}

void serve_image(struct worker *worker, word service, word *values) {
    if (service == SERVICE_SAMPLE || service == SERVICE_GATHER_TEXELS)
        sample_image(worker, values, service == SERVICE_GATHER_TEXELS);
    else if (service == SERVICE_QUERY_IMAGE)
        values[0] = query(open_image(worker, values[IMAGE_OPERAND_IMAGE]), values[IMAGE_OPERAND_MODE],
                          values[IMAGE_OPERAND_VALUE_0]);
    else if (service == SERVICE_READ_TEXEL || service == SERVICE_WRITE_TEXEL)
        access_texel(worker, service, values);
    else
        access_surface(worker, service, values);
}
