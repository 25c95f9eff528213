/* Texture fetches: addressing, filters, cubemaps and mipmaps. */
#include "images.h"

#include <math.h>

struct fetch {
    struct worker *worker;
    const word *image, *sampler, *request;
    int dimensions;
    bool normalised, cube;
    word plane;
    double at[3];
};

static float real_operand(const word *request, int which) { return as_real(request[which]); }

/* `corner` has a bit for each axis along which the next texel is meant. */
static texel texel_at(const struct fetch *fetch, const struct level *level, const int64_t *first, int corner) {
    int64_t at[3] = {0};
    for (int axis = 0; axis < fetch->dimensions; axis++) {
        at[axis] = first[axis] + (corner >> axis & 1);
        word mode = fetch->cube ? ADDRESSING_CLAMP : fetch->sampler[IMAGE_ADDRESS_X + axis];
        if (!move_inside(mode, fetch->normalised, level->extent[axis], &at[axis])) {
            bool its_own = fetch->request[IMAGE_OPERAND_GEOMETRY] & GEOMETRY_HSA;
            const word *border = (its_own ? fetch->image : fetch->sampler) + IMAGE_BORDER_R;
            return (texel){.bits = {border[0], border[1], border[2], border[3]}};
        }
    }
    return read_texel(level, fetch->plane, at);
}

/* The first texel, and for a linear filter the weight of the next along each axis. */
static void locate(const struct fetch *fetch, const struct level *level, bool linear, int64_t *first, float *weight) {
    for (int axis = 0; axis < fetch->dimensions; axis++) {
        double x = fetch->at[axis] * (fetch->normalised ? level->extent[axis] : 1);
        first[axis] = texel_below(x, linear, &weight[axis]) + (int32_t)fetch->request[IMAGE_OPERAND_OFFSET_X + axis];
    }
}

static texel filter(const struct fetch *fetch, word number, bool linear) {
    struct level level = open_level(fetch->worker, fetch->image, number);
    int64_t first[3];
    float weight[3];
    texel corners[8];
    locate(fetch, &level, linear, first, weight);
    int axes = linear ? fetch->dimensions : 0;
    for (int corner = 0; corner < 1 << axes; corner++)
        corners[corner] = texel_at(fetch, &level, first, corner);
    while (axes--)
        for (int corner = 0; corner < 1 << axes; corner++)
            corners[corner] = blend(corners[corner], corners[corner + (1 << axes)], weight[axes]);
    return corners[0];
}

/* The faces are +x, -x, +y, -y, +z and -z. */
static int face_of(const double *direction) {
    double x = fabs(direction[0]), y = fabs(direction[1]), z = fabs(direction[2]);
    int axis = z >= x && z >= y ? 2 : y >= x ? 1 : 0;
    return 2 * axis + (direction[axis] < 0);
}

static void project(int face, const double *direction, double *onto) {
    double x = direction[0], y = direction[1], z = direction[2], major = fabs(direction[face / 2]);
    double s[] = {-z, z, x, x, x, -x}, t[] = {-y, -y, z, -z, -y, -y};
    onto[0] = (s[face] / major + 1) / 2;
    onto[1] = (t[face] / major + 1) / 2;
}

/* The logarithm of the longer gradient, in texels. */
static float level_by_gradients(const struct fetch *fetch, const double *direction) {
    struct level base = open_level(fetch->worker, fetch->image, 0);
    double longest = 0;
    for (int which = 0; which < 2; which++) {
        double step[3], moved[3], square = 0;
        for (int axis = 0; axis < 3; axis++) {
            step[axis] = real_operand(fetch->request, IMAGE_OPERAND_VALUE_0 + 3 * which + axis);
            moved[axis] = direction[axis] + step[axis];
        }
        if (fetch->cube)
            project(face_of(direction), moved, step);
        for (int axis = 0; axis < fetch->dimensions; axis++) {
            double texels = (step[axis] - fetch->cube * fetch->at[axis]) * (fetch->normalised ? base.extent[axis] : 1);
            square += texels * texels;
        }
        longest = fmax(longest, square);
    }
    return log2(longest) / 2;
}

static texel sample_levels(const struct fetch *fetch, const double *direction, bool filters) {
    word how = fetch->request[IMAGE_OPERAND_MODE];
    bool linear = filters && fetch->sampler[IMAGE_LINEAR];
    if (how == LEVEL_BASE)
        return filter(fetch, 0, linear);
    float level = how == LEVEL_GRAD ? level_by_gradients(fetch, direction) : real_operand(fetch->request, IMAGE_OPERAND_VALUE_0);
    level = fminf(fmaxf(level, 0), MAX_LEVELS);
    if (!(filters && fetch->sampler[IMAGE_LINEAR_LEVELS]))
        return filter(fetch, level + 0.5f, linear);
    word finer = level;
    float weight = roundf((level - finer) * WEIGHT_STEPS) / WEIGHT_STEPS;
    return blend(filter(fetch, finer, linear), filter(fetch, finer + 1, linear), weight);
}

/* One component of the four texels that a linear filter would use, counterclockwise from (0, 1). */
static texel gather_footprint(const struct fetch *fetch) {
    struct level level = open_level(fetch->worker, fetch->image, 0);
    int64_t first[3];
    float weight[3];
    texel found;
    locate(fetch, &level, true, first, weight);
    for (int i = 0; i < 4; i++)
        found.bits[i] = texel_at(fetch, &level, first, (int[]){2, 3, 1, 0}[i]).bits[fetch->request[IMAGE_OPERAND_MODE]];
    return found;
}

static word clamped_index(word index, word count) { return index < count ? index : count ? count - 1 : 0; }

void sample_image(struct worker *worker, word *values, bool gather) {
    word geometry = values[IMAGE_OPERAND_GEOMETRY];
    bool real = geometry & GEOMETRY_REAL, cube = geometry & GEOMETRY_CUBE;
    const word *image = open_image(worker, values[IMAGE_OPERAND_IMAGE]);
    const word *sampler = open_image(worker, values[IMAGE_OPERAND_SAMPLER]);
    struct fetch fetch = {
        worker, image, sampler, values, .dimensions = cube ? 2 : values[IMAGE_OPERAND_DIMENSIONS],
        .normalised = cube || (real && sampler[IMAGE_NORMALISED_COORDINATES]), .cube = cube,
        .plane = clamped_index(values[IMAGE_OPERAND_LAYER], image[IMAGE_LAYERS]),
    };
    double direction[3];
    for (int axis = 0; axis < 3; axis++) {
        int which = IMAGE_OPERAND_X + axis;
        fetch.at[axis] = direction[axis] = real ? (double)real_operand(values, which) : (int32_t)values[which];
    }
    if (cube) {
        project(face_of(direction), direction, fetch.at);
        fetch.plane = 6 * fetch.plane + face_of(direction);
    } else if (geometry & GEOMETRY_SAMPLES) {
        word samples = image[IMAGE_SAMPLES];
        fetch.plane = fetch.plane * samples + clamped_index(values[IMAGE_OPERAND_SAMPLE], samples);
    }
    bool filters = (real || geometry & GEOMETRY_HSA) && reads_as_float(image);
    texel found = gather ? gather_footprint(&fetch) : sample_levels(&fetch, direction, filters);
    for (int i = 0; i < 4; i++)
        values[i] = found.bits[i];
}
