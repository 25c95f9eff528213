/* The services on images: access without a sampler, and queries. */
#include "images.h"

#include <string.h>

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
