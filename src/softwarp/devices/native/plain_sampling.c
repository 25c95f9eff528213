/* Texture fetches for all lanes at once, where they use one image of one or two dimensions in an
   ordinary format. It gives the same bits as sampling.c, which does every other case lane by lane. */
#include "images.h"

#include <math.h>
#include <string.h>

#define LARGEST_SIDE (1 << 27) /* so that indices fit in 32 bits, and offsets stay within the margins */
#define LARGEST_IMAGE (16 * (word)GIB)
#define BORDER (-1)

typedef word (*operand_rows)[MAX_LANES];

/* Each lane's two texels along one axis, and the weight of the second. */
struct axis {
    int32_t index[2][MAX_LANES];
    float weight[MAX_LANES];
};

static bool are_alike(const word *row, word mask) {
    word first = row[__builtin_ctzll(mask)], differences = 0;
    EACH_LANE (lane, mask)
        differences |= row[lane] ^ first;
    return !differences;
}

static void locate_lanes(struct axis *axis, operand_rows rows, int which, word mask, int64_t extent, const word *sampler, bool is_real, bool linear) {
    bool normalised = is_real && sampler[IMAGE_NORMALISED_COORDINATES];
    word mode = sampler[IMAGE_ADDRESS_X + which];
    double scale = normalised ? extent : 1;
    EACH_LANE (lane, mask) {
        word given = rows[IMAGE_OPERAND_X + which][lane];
        int64_t first = texel_below((is_real ? (double)as_real(given) : (int32_t)given) * scale, linear, &axis->weight[lane]);
        for (int next = 0; next <= linear; next++) {
            int64_t index = first + (int32_t)rows[IMAGE_OPERAND_OFFSET_X + which][lane] + next;
            axis->index[next][lane] = move_inside(mode, normalised, extent, &index) ? index : BORDER;
        }
    }
}

struct plain_image {
    const char *start;
    word pitch, size, channels;
    const word *image;
    texel border, missing;
};

static inline texel fetch_plainly(const struct plain_image *plain, int32_t x, int32_t y) {
    if ((x | y) < 0)
        return plain->border;
    const char *place = plain->start + y * plain->pitch + x * plain->size;
    texel found = plain->missing;
    if (plain->size != 4 * plain->channels)
        return decode_channels(plain->image, place);
    if (plain->channels == 4)
        return memcpy(&found, place, sizeof found), found;
    for (word i = 0; i < 3; i++)
        if (i < plain->channels)
            found.bits[i] = ((const uint32_t *)place)[i];
    return found;
}

/* Returns false, having done nothing, if this is no such case. */
bool sample_plainly(struct worker *worker, word mask, operand_rows rows) {
    word leader = __builtin_ctzll(mask), geometry = rows[IMAGE_OPERAND_GEOMETRY][leader], dimensions = rows[IMAGE_OPERAND_DIMENSIONS][leader];
    if (geometry & ~GEOMETRY_REAL || dimensions > 2 || rows[IMAGE_OPERAND_MODE][leader] != LEVEL_BASE || worker->launch->words[LAUNCH_GUARDS] ||
        !are_alike(rows[IMAGE_OPERAND_IMAGE], mask) || !are_alike(rows[IMAGE_OPERAND_SAMPLER], mask))
        return false;
    const word *image = open_image(worker, rows[IMAGE_OPERAND_IMAGE][leader]), *sampler = open_image(worker, rows[IMAGE_OPERAND_SAMPLER][leader]);
    struct level level = open_level(worker, image, 0);
    if (image[IMAGE_SWIZZLE] || image[IMAGE_FIELD_WIDTHS] || image[IMAGE_SRGB] || image[IMAGE_LAYERS] > 1 || level.extent[0] > LARGEST_SIDE ||
        level.extent[1] > LARGEST_SIDE || level.pitch > LARGEST_IMAGE / level.extent[1])
        return false;

    bool is_real = geometry & GEOMETRY_REAL, linear = is_real && reads_as_float(image) && sampler[IMAGE_LINEAR];
    const word *border = sampler + IMAGE_BORDER_R;
    struct plain_image plain = {
        place_of(&level, 0, 0, 0, 0), level.pitch, texel_size(image), image[IMAGE_CHANNELS], image,
        {.bits = {border[0], border[1], border[2], border[3]}}, reads_as_float(image) ? (texel){.real[3] = 1} : (texel){.bits[3] = 1},
    };
    struct axis x, y;
    locate_lanes(&x, rows, 0, mask, level.extent[0], sampler, is_real, linear);
    if (dimensions == 2)
        locate_lanes(&y, rows, 1, mask, level.extent[1], sampler, is_real, linear);
    else
        memset(&y, 0, sizeof y);
    EACH_LANE (lane, mask) {
        texel sides[2];
        for (int side = 0; side <= linear; side++) {
            sides[side] = fetch_plainly(&plain, x.index[side][lane], y.index[0][lane]);
            if (linear && y.weight[lane])
                sides[side] = blend(sides[side], fetch_plainly(&plain, x.index[side][lane], y.index[1][lane]), y.weight[lane]);
        }
        texel found = linear ? blend(sides[0], sides[1], x.weight[lane]) : sides[0];
        for (int i = 0; i < 4; i++)
            rows[i][lane] = found.bits[i];
    }
    return true;
}
