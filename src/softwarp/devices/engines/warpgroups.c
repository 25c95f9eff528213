/* `wgmma`. Each warp computes its own 16 rows, at once. */
#include "engines.h"

typedef u32 of_warp __attribute__((ext_vector_type(WARP_LANES), aligned(4), may_alias));
typedef u32 of_tile __attribute__((ext_vector_type(TILE_ROWS), aligned(4), may_alias));

/* Eight columns are in four registers. Lane l has rows l / 4 and 8 more, at columns 2 (l % 4) and 1 more. */
#define EVERY_FOURTH(q) q, q + 4, q + 8, q + 12, q + 16, q + 20, q + 24, q + 28
#define COLUMN(upper, lower, q) __builtin_shufflevector(upper, lower, EVERY_FOURTH(q), EVERY_FOURTH(q + 32))
#define ACROSS(row) row, row + 16, row + 32, row + 48
#define EIGHT_ROWS(r) ACROSS(r), ACROSS(r + 1), ACROSS(r + 2), ACROSS(r + 3), ACROSS(r + 4), ACROSS(r + 5), ACROSS(r + 6), ACROSS(r + 7)
#define JOINED(a, b) __builtin_shufflevector(a, b, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31)

static void to_columns(of_tile *columns, operand_rows registers, word count, bool are_halves) {
    for (word first = 0; first < count; first += 8, registers += are_halves ? 2 : 4) {
        for (word odd = 0; odd < 2; odd++) {
            of_warp upper = *(of_warp *)registers[are_halves ? 0 : odd], lower = *(of_warp *)registers[are_halves ? 1 : 2 + odd];
            if (are_halves)
                upper >>= (u32)(16 * odd), lower >>= (u32)(16 * odd);
            of_tile *next = columns + first + odd;
            next[0] = COLUMN(upper, lower, 0), next[2] = COLUMN(upper, lower, 1), next[4] = COLUMN(upper, lower, 2), next[6] = COLUMN(upper, lower, 3);
        }
    }
}

static void to_registers(operand_rows registers, const of_tile *columns, word count, bool are_halves) {
    for (word first = 0; first < count; first += 8, registers += are_halves ? 2 : 4) {
        for (word odd = 0; odd < 2; odd++) {
            const of_tile *next = columns + first + odd;
            of_warp left = JOINED(next[0], next[2]), right = JOINED(next[4], next[6]);
            of_warp upper = __builtin_shufflevector(left, right, EIGHT_ROWS(0)), lower = __builtin_shufflevector(left, right, EIGHT_ROWS(8));
            if (are_halves && odd)
                *(of_warp *)registers[0] |= upper << 16, *(of_warp *)registers[1] |= lower << 16;
            else
                *(of_warp *)registers[odd] = upper, *(of_warp *)registers[are_halves ? 1 : 2 + odd] = lower;
        }
    }
}

static struct matrix from_registers(operand_rows registers, word type, float *room) {
    _Alignas(64) u8 chunks[TILE_ROWS][2][CHUNK];
    for (word row = 0; row < TILE_ROWS; row++)
        for (word chunk = 0; chunk < 2; chunk++)
            memcpy(chunks[row][chunk], narrow_row(registers, row / 8 + 2 * chunk) + row % 8 * 4, CHUNK);
    decode_chunks(room, **chunks, 2 * TILE_ROWS, type);
    return (struct matrix){room, 2 * per_chunk(type), 1};
}

/* Where a stored element of a sparse row belongs. Each two of four parts have a 2-bit index, and a tf32 is two parts. */
static word sparse_depth(const u32 *metadata, word type, word selector, word row, word stored) {
    word part = type == FACTOR_TF32 ? 2 * stored : stored;
    const u32 *holders = metadata + row % 8 * 4;
    word index = per_chunk(type) == CHUNK ? FIELD(holders[part / 16 * 2 + row / 8], part % 16 * 2, 2)
                                          : FIELD(holders[2 * selector + part / 8], row / 8 * 16 + part % 8 * 2, 2);
    return (part / 2 * 4 + index) >> (type == FACTOR_TF32);
}

/* A thread that has waited for a product may free its factors for the whole warpgroup. */
bool poll_warpgroup(struct worker *worker, word warp, word lanes) {
    const u32 *products = state_of(worker, worker->block)->products;
    bool have_issued = true;
    for (word other = warp & -4; other <= (warp | 3); other++)
        have_issued &= (int32_t)(products[other] - products[warp]) >= 0;
    note_poll(worker->block, lanes, have_issued);
    if (!have_issued && is_stuck(worker, 3))
        fail_because(worker, FAULT_STUCK_BARRIER, "only some warps of a warpgroup have come to its `wgmma`");
    return have_issued;
}

void multiply_in_warpgroup(struct worker *worker, operand_rows rows) {
#define GIVEN(name) (*narrow_row(rows, WGMMA_##name))
#define FLAG(name) (flags >> WGMMA_FLAG_##name & 1)
    word flags = GIVEN(FLAGS), columns = GIVEN(COLUMNS), warp = GIVEN(WARP);
    struct summing how = {GIVEN(A_TYPE), GIVEN(B_TYPE), GIVEN(D_TYPE), FLAG(SATURATES)};
    word stored = 2 * per_chunk(how.left_type), depth = stored << FLAG(SPARSE);
    REQUIRE(worker, (warp | 3) < worker->launch->words[LAUNCH_WARPS], "`wgmma` needs every thread of the warpgroup");
    state_of(worker, worker->block)->products[warp]++;

    _Alignas(64) float a_room[TILE_ROWS * stored], b_room[columns * depth];
    _Alignas(64) floats left[depth], sums[columns];
    struct layout a_layout = warpgroup_layout(worker, rows[WGMMA_A_DESCRIPTOR][0]), b_layout = warpgroup_layout(worker, rows[WGMMA_B_DESCRIPTOR][0]);
    struct matrix a = FLAG(A_IN_REGISTERS) ? from_registers(rows + WGMMA_A_REGISTERS, how.left_type, a_room)
        : fetch_matrix(worker, worker->cause, &a_layout, how.left_type, FLAG(TRANSPOSES_A), warp % 4 * TILE_ROWS, TILE_ROWS, stored, a_room);
    struct matrix b = fetch_matrix(worker, worker->cause, &b_layout, how.right_type, FLAG(TRANSPOSES_B), 0, columns, depth, b_room);
    if (FLAG(SPARSE))
        memset(left, 0, sizeof left);
    for (word k = 0; k < stored; k++) {
        floats line = at_depth(a, 0, k) * (FLAG(NEGATES) ? -1.0f : 1.0f);
        for (word row = 0; FLAG(SPARSE) && row < TILE_ROWS; row++)
            left[sparse_depth(narrow_row(rows, WGMMA_METADATA), how.left_type, FLAG(SELECTOR), row, k)][row] = line[row];
        if (!FLAG(SPARSE))
            left[k] = line;
    }

    if (GIVEN(ACCUMULATES))
        to_columns((of_tile *)sums, rows + WGMMA_D_REGISTERS, columns, how.sum_type == FACTOR_F16);
    else
        memset(sums, 0, sizeof sums);
    multiply_tile(worker, how, sums, 1, left, b, columns, depth);
    to_registers(rows, (of_tile *)sums, columns, how.sum_type == FACTOR_F16);
}
