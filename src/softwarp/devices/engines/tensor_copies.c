/* Moves the box of a tensor map between global and shared memory, one row at a time. */
#include "engines.h"

#define LONGEST_SIDE 256
#define ROWS_AHEAD 8
#define BOX_ALIGNMENT 128
#define BEYOND_BOUNDS_NAN 0x7FF7
enum { ATOMS_OF_16, ATOMS_OF_32, ATOMS_OF_32_FLIPPED, ATOMS_OF_64 };

_Static_assert(offsetof(struct tensor_map, strides) == MAP_FIELD_STRIDES && offsetof(struct tensor_map, box) == MAP_FIELD_BOX &&
               offsetof(struct tensor_map, pixels) == MAP_FIELD_PIXELS && sizeof(struct tensor_map) == TENSOR_MAP_SIZE, "as in MapField");

/* Of an element, in global memory. */
static const u8 stored_bits[STORED_COUNT] = {8, 16, 32, 32, 64, 64, 16, 32, 32, 64, 16, 32, 32, 4, 4, 6};

static bool is_padded(const struct tensor_map *map) { return map->type >= STORED_B4_PADDED; }
static word row_size(const struct tensor_map *map) { return (word)map->box[0] * (is_padded(map) ? 8 : stored_bits[map->type]) / 8; }
static word row_pitch(const struct tensor_map *map) { return map->swizzle ? CHUNK << map->swizzle : row_size(map); }
static word taken_along(const struct tensor_map *map, int axis) { return (map->box[axis] + map->steps[axis] - 1) / map->steps[axis]; }
static int64_t coordinate(const struct pending *copy, int axis) { return (int32_t)copy->operands[BULK_COORDINATES + axis]; }

static word row_count(const struct pending *copy) {
    word walk = copy->operands[BULK_WALK], rows = walk == WALK_FOUR_ROWS ? 4 : walk == WALK_IM2COL ? copy->map.pixels : 1;
    for (int axis = 1; walk == WALK_TILE && axis <= copy->map.last_dimension; axis++)
        rows *= taken_along(&copy->map, axis);
    return rows;
}

static bool can_reduce(word reduction, word type) {
    bool is_integer = type >= STORED_U32 && type <= STORED_S64, is_half = type == STORED_F16 || type == STORED_BF16;
    if (reduction == COMBINING_ADD)
        return type >= STORED_U32 && type <= STORED_TF32_FTZ && type != STORED_S64;
    return reduction == COMBINING_INC || reduction == COMBINING_DEC ? type == STORED_U32 : is_integer || (is_half && reduction <= COMBINING_MAX);
}

/* A kernel can make a map by itself, so the driver's tests are not enough. */
static void check_map(struct worker *worker, const struct tensor_map *map, word dimensions, bool is_im2col) {
#define REQUIRE_FIELD(condition, name, value, rule) REQUIRE(worker, condition, "the tensor map's %s is %lld, %s", name, (long long)(value), rule)
    REQUIRE_FIELD(map->last_dimension + 1 == dimensions, "rank", map->last_dimension + 1, "unlike the instruction's");
    REQUIRE(worker, map->is_im2col == is_im2col, "the tensor map's mode is not that of the instruction");
    REQUIRE_FIELD(map->type < STORED_COUNT, "elemtype", map->type, "which is no type");
    REQUIRE_FIELD(!map->interleave, "interleave_layout", map->interleave, "which softwarp does not support");
    REQUIRE_FIELD(map->swizzle <= 3, "swizzle_mode", map->swizzle, "which is no mode");
    REQUIRE_FIELD(map->atomicity <= (map->swizzle == 3 ? ATOMS_OF_64 : ATOMS_OF_16), "swizzle_atomicity", map->atomicity, "which its swizzle lacks");
    REQUIRE_FIELD(map->address % CHUNK == 0, "global_address", map->address, "and must be a multiple of 16");
    for (word axis = 0; axis < dimensions; axis++) {
        REQUIRE_FIELD((is_im2col && axis) || map->box[axis] - 1 < LONGEST_SIDE, "box_dim", map->box[axis], "and must be from 1 to 256");
        REQUIRE_FIELD(!axis || map->steps[axis] - 1 < 8, "element_stride", map->steps[axis], "and must be from 1 to 8");
        REQUIRE_FIELD(!axis || map->strides[axis - 1] % CHUNK == 0, "global_stride", map->strides[axis - 1], "and must be a multiple of 16");
    }
    REQUIRE_FIELD(row_size(map) % CHUNK == 0 && row_size(map) <= row_pitch(map), "box_dim", map->box[0],
                  "and a row must be a multiple of 16 bytes that fits in the swizzle");
}

/* The places of the filter's corner along one axis. */
static int64_t window_size(const struct tensor_map *map, int axis) {
    return map->last_indices[axis] + 1ll + map->upper_corner[axis - 1] - map->lower_corner[axis - 1];
}

word check_tensor_copy(struct worker *worker, const struct pending *copy) {
    const struct tensor_map *map = &copy->map;
    const word *given = copy->operands, dimensions = given[BULK_SIZE];
    check_map(worker, map, dimensions, given[BULK_WALK] == WALK_IM2COL);
    if (given[BULK_SHARED] % BOX_ALIGNMENT)
        fail_because(worker, FAULT_MISALIGNED_ADDRESS, ". A tensor's box in shared memory must be at a multiple of 128");
    REQUIRE(worker, coordinate(copy, 0) * stored_bits[map->type] % (8 * CHUNK) == 0,
            "a tensor copy's first coordinate is %d, and must come to a multiple of 16 bytes", (int)coordinate(copy, 0));
    REQUIRE_FIELD(given[BULK_WALK] != WALK_FOUR_ROWS || map->box[1] == 1, "box_dim", map->box[1], "and must be 1 for a copy of four rows");
    REQUIRE_FIELD(!given[BULK_REDUCTION] || can_reduce(given[BULK_REDUCTION], map->type), "elemtype", map->type, "which lacks this reduction");
    REQUIRE_FIELD(!copy->is_grouped || !is_padded(map), "elemtype", map->type, "which softwarp cannot store");
    for (word axis = 0; axis < dimensions; axis++) {
        REQUIRE(worker, !copy->is_grouped || coordinate(copy, axis) >= 0, "a store to a tensor has the negative coordinate %d", (int)coordinate(copy, axis));
        REQUIRE(worker, !map->is_im2col || !axis || axis == map->last_dimension || (word)(coordinate(copy, axis) - map->lower_corner[axis - 1]) < (word)window_size(map, axis),
                "the coordinate %d is outside the corners of the tensor map", (int)coordinate(copy, axis));
    }
    return row_count(copy) * row_pitch(map);
}

/* Moves `place` on to the next row. */
static void advance(const struct pending *copy, word row, int64_t *place) {
    const struct tensor_map *map = &copy->map;
    if (copy->operands[BULK_WALK] == WALK_FOUR_ROWS) {
        place[1] = coordinate(copy, 2 + row);
        return;
    }
    for (int axis = 1; axis <= map->last_dimension; axis++) {
        place[axis] += map->steps[axis];
        if (axis == map->last_dimension)
            return;
        int64_t first = map->is_im2col ? map->lower_corner[axis - 1] : coordinate(copy, axis);
        if (place[axis] < first + (map->is_im2col ? window_size(map, axis) : map->box[axis]))
            return;
        place[axis] = first;
    }
}

/* The part of a row that lies within the tensor. The offsets are those of its bytes in global memory. */
struct stretch {
    u8 *bytes;
    word from, to;
};

static struct stretch stretch_at(struct worker *worker, const struct pending *copy, const int64_t *place) {
    const struct tensor_map *map = &copy->map;
    int64_t bits = stored_bits[map->type], left = map->last_indices[0] + 1ll - place[0];
    int64_t from = (place[0] < 0 ? -place[0] : 0) * bits / 8, to = (left < map->box[0] ? left : map->box[0]) * bits / 8;
    word address = map->address + place[0] * bits / 8;
    for (int axis = 1; axis <= map->last_dimension; axis++) {
        word index = place[axis] + (map->is_im2col && axis < map->last_dimension ? copy->operands[BULK_OFFSETS + axis - 1] : 0);
        to = index > map->last_indices[axis] ? 0 : to;
        address += index * map->strides[axis - 1];
    }
    u8 *bytes = from < to ? global_bytes(worker, copy, address + from, to - from) : NULL;
    return bytes ? (struct stretch){bytes, from, to} : (struct stretch){0};
}

/* A swizzle goes by the address in shared memory, and not by the place in the box. */
static void exchange_row(const struct tensor_map *map, u8 *window, u32 address, u8 *row, bool loads) {
    u32 shift = map->atomicity == ATOMS_OF_16 ? 4 : map->atomicity == ATOMS_OF_64 ? 6 : 5, lines = ((CHUNK << map->swizzle) - 1) >> shift;
    bool flips = map->atomicity == ATOMS_OF_32_FLIPPED;
    for (u32 at = 0, size = row_size(map); at < size; at += CHUNK) {
        typedef word halves __attribute__((ext_vector_type(2), aligned(1), may_alias));
        u32 plain = address + at;
        halves *place = (halves *)(window + (plain ^ (plain >> 7 & lines) << shift)), *own = (halves *)(row + at), chunk = *(loads ? own : place);
        *(loads ? place : own) = flips && plain >> 7 & 1 ? chunk.yx : chunk;
    }
}

static u8 *completed_row(const struct tensor_map *map, struct stretch inside, u8 *room) {
    word size = row_size(map), piece = stored_bits[map->type] * CHUNK / 8;
    bool is_tf32 = map->type == STORED_TF32 || map->type == STORED_TF32_FTZ;
    if (inside.to - inside.from == size && !is_tf32)
        return inside.bytes;
    for (word at = 0; at < size; at += 2)
        *(uint16_t *)(room + at) = map->fills_nan ? BEYOND_BOUNDS_NAN : 0;
    if (!is_padded(map) && inside.bytes)
        memcpy(room + inside.from, inside.bytes, inside.to - inside.from);
    for (word at = inside.from; is_padded(map) && at < inside.to; at++)
        room[at / piece * CHUNK + at % piece] = inside.bytes[at - inside.from];
    for (u32 *value = (u32 *)(room + inside.from); is_tf32 && value < (u32 *)(room + inside.to); value++)
        if (~*value & 0x7F800000)
            *value = (*value + 0xFFF + (*value >> 13 & 1)) & -0x2000;
    return room;
}

/* Returns the bytes that count for the mbarrier. */
word move_tensor(struct worker *worker, const struct pending *copy) {
    const struct tensor_map *map = &copy->map;
    _Alignas(64) u8 room[LONGEST_SIDE * sizeof(word)];
    int64_t place[MOST_DIMENSIONS];
    for (int axis = 0; axis < MOST_DIMENSIONS; axis++)
        place[axis] = coordinate(copy, axis);
    word rows = row_count(copy);
    for (word row = 0; row < rows; advance(copy, row++, place)) {
        struct stretch inside = stretch_at(worker, copy, place);
        for (word at = 0; at < inside.to - inside.from; at += 64)
            __builtin_prefetch(inside.bytes + ROWS_AHEAD * map->strides[0] + at);
        u32 address = copy->operands[BULK_SHARED] + row * row_pitch(map);
        exchange_row(map, (u8 *)worker->shared, address, copy->is_grouped ? room : completed_row(map, inside, room), !copy->is_grouped);
        if (copy->is_grouped && inside.bytes)
            reduce_into(inside.bytes, room + inside.from, inside.to - inside.from, copy->operands[BULK_REDUCTION], map->type);
    }
    return rows * map->box[0] * stored_bits[map->type] / 8;
}
