/* `tcgen05.mma`. One thread issues it, for its own block or for a pair. */
#include "engines.h"

/* What the instruction descriptor says, for one block. */
struct product {
    struct summing how;
    word rows, columns, depth;
    bool is_folded; /* the second half of the columns is in the upper 64 lanes */
    bool negates, transposes_a, transposes_b, has_wide_scales;
    word a_scale_byte, b_scale_byte;
};

static word factor_type(struct worker *worker, word kind, word number, const char *name) {
    static const u8 types[][8] = {
        [PRODUCT_KIND_F16] = {FACTOR_F16, FACTOR_BF16},
        [PRODUCT_KIND_TF32] = {[2] = FACTOR_TF32},
        [PRODUCT_KIND_F8F6F4] = {FACTOR_E4M3, FACTOR_E5M2, 0, FACTOR_E2M3, FACTOR_E3M2, FACTOR_E2M1},
        [PRODUCT_KIND_I8] = {FACTOR_U8, FACTOR_S8},
        [PRODUCT_KIND_MXF8F6F4] = {FACTOR_E4M3, FACTOR_E5M2, 0, FACTOR_E2M3, FACTOR_E3M2, FACTOR_E2M1},
        [PRODUCT_KIND_MXF4] = {[1] = FACTOR_PACKED_E2M1},
        [PRODUCT_KIND_MXF4NVF4] = {[1] = FACTOR_PACKED_E2M1},
    };
    REQUIRE(worker, types[kind][number], "the instruction descriptor's %s is %d, which this kind lacks", name, (int)number);
    return types[kind][number];
}

static word sum_type(struct worker *worker, word kind, word number, word factor) {
    bool may_be_half = kind == PRODUCT_KIND_F8F6F4 || factor == FACTOR_F16;
    REQUIRE(worker, kind == PRODUCT_KIND_I8 ? number == 2 : number == 1 || (!number && may_be_half),
            "the instruction descriptor's dtype is %d, which does not suit its factors", (int)number);
    return number == 2 ? FACTOR_S32 : number ? FACTOR_F32 : FACTOR_F16;
}

static struct product described(struct worker *worker, const word *given) {
    word bits = given[PRODUCT_INSTRUCTION], kind = given[PRODUCT_KIND], blocks = given[PRODUCT_BLOCKS], scales = given[PRODUCT_SCALES];
    word a = factor_type(worker, kind, FIELD(bits, 7, 3), "atype"), b = factor_type(worker, kind, FIELD(bits, 10, 3), "btype");
    int m = scales ? FIELD(bits, 27, 2) << 7 : FIELD(bits, 24, 5) << 4, n = FIELD(bits, 17, 6) << 3;
    struct product product = {
        {a, b, scales ? FACTOR_F32 : sum_type(worker, kind, FIELD(bits, 4, 2), a), FIELD(bits, 3, 1), scales},
        m / blocks, n, 2 * per_chunk(a), blocks == 2 && m == TENSOR_LANES,
        FIELD(bits, 13, 1) != FIELD(bits, 14, 1), FIELD(bits, 15, 1), FIELD(bits, 16, 1), FIELD(bits, 23, 1),
        FIELD(bits, 29, 2), FIELD(bits, 4, 2),
    };
    REQUIRE(worker, !FIELD(bits, 2, 1), "the instruction descriptor's sparsity is set, and the instruction is dense");
    REQUIRE(worker, product.rows == 64 || product.rows == 128, "the instruction descriptor's M is %d, and must be %d or %d", m, 64 * (int)blocks, 128 * (int)blocks);
    REQUIRE(worker, n && n <= MOST_COLUMNS && n % (8 * blocks) == 0, "the instruction descriptor's N is %d, and must be a multiple of %d up to 256", n, 8 * (int)blocks);
    REQUIRE(worker, !(a == FACTOR_PACKED_E2M1 && FIELD(bits, 15, 2)), "the instruction descriptor transposes a matrix, which this kind cannot");
    if (scales) {
        REQUIRE(worker, !product.is_folded, "the instruction descriptor's M is 128, which softwarp does not support for a pair with scales");
        REQUIRE(worker, !FIELD(bits, 31, 1), "the instruction descriptor's K is 96, which needs sm_103");
        REQUIRE(worker, product.has_wide_scales || scales == 4, "the instruction descriptor's scale type is ue4m3, which needs blocks of 16");
        REQUIRE(worker, (product.a_scale_byte | product.b_scale_byte) % scales == 0, "the instruction descriptor's scale factor ID does not suit the size of the blocks");
    }
    return product;
}

static float scale_in(u32 cell, word byte, bool is_wide) {
    u8 bits = cell >> 8 * byte;
    return !is_wide ? decode_byte(bits & 0x7F, FACTOR_E4M3) : bits == 0xFF ? __builtin_nanf("") : bits ? from_bits(bits << 23) : 0x1p-127f;
}

/* The scales of 32 rows share a column. Each quarter of the lanes has a copy, and uses its own. */
static void apply_scales(struct worker *worker, const struct product *product, word scales, u32 rank, u32 address, word byte,
                         word quarter, struct matrix matrix, word first_row, word rows) {
    const u32 *cells = tensor_cells(worker, rank, address & 0xFFFF, TENSOR_LANES, (first_row + rows + 31) / 32) + 32 * quarter;
    for (word row = 0, run = product->depth / scales; row < rows; row++) {
        for (word block = 0; block < scales; block++) {
            float scale = scale_in(cells[(first_row + row) / 32 * TENSOR_LANES + (first_row + row) % 32], byte + block, product->has_wide_scales);
            for (word k = block * run; k < (block + 1) * run; k++)
                matrix.values[row * matrix.row_step + k * matrix.depth_step] *= scale;
        }
    }
}

/* There, an element below a byte has one to itself, unless its type is packed. */
static struct matrix from_tensor_memory(struct worker *worker, const struct product *product, u32 rank, u32 address, float *room) {
    enum { COLUMNS = 2 * CHUNK / sizeof(u32) };
    const u32 *cells = tensor_cells(worker, rank, address, TILE_ROWS, COLUMNS);
    u32 words[TILE_ROWS][COLUMNS];
    word type = product->how.left_type;
    for (word row = 0; row < TILE_ROWS; row++)
        for (word column = 0; column < COLUMNS; column++)
            words[row][column] = cells[column * TENSOR_LANES + row];
    if (type == FACTOR_E2M3 || type == FACTOR_E3M2 || type == FACTOR_E2M1)
        for (word i = 0; i < sizeof words; i++)
            room[i] = decode_byte(((u8 *)words)[i] >> (type == FACTOR_E2M1 ? 2 : 0), type);
    else
        decode_chunks(room, (u8 *)words, 2 * TILE_ROWS, type);
    return (struct matrix){room, product->depth, 1};
}

static void prepare_sums(const word *given, const struct product *product, u32 *cells, word columns) {
    float factor = 1.0f / (1 << given[PRODUCT_D_SHIFT]);
    for (u32 *column = cells; (!given[PRODUCT_ACCUMULATES] || factor != 1) && column < cells + columns * TENSOR_LANES; column += TENSOR_LANES)
        for (word row = 0; row < TILE_ROWS; row++)
            column[row] = !given[PRODUCT_ACCUMULATES] ? 0 : product->how.sum_type == FACTOR_F16 ? to_half(from_half(column[row]) * factor)
                                                                                                : to_bits(from_bits(column[row]) * factor);
}

/* 16 rows of one block, by the columns that one block holds of B. */
static void multiply_part(struct worker *worker, const struct pending *work, const struct product *product, u32 rank, word first_row,
                          word part, struct matrix b) {
    const word *given = work->operands, columns = product->columns / given[PRODUCT_BLOCKS];
    word lane = product->is_folded ? first_row + 64 * part : first_row * (TENSOR_LANES / product->rows);
    u32 address = given[PRODUCT_D] + (lane << 16) + (product->is_folded ? 0 : part * columns);
    _Alignas(64) float room[TILE_ROWS * product->depth];
    _Alignas(64) floats left[product->depth], before[columns];
    struct matrix a;
    if (given[PRODUCT_A_IS_DESCRIBED]) {
        struct layout layout = tensor_core_layout(worker, given[PRODUCT_A], rank);
        a = fetch_matrix(worker, work->cause, &layout, product->how.left_type, product->transposes_a, first_row, TILE_ROWS, product->depth, room);
    } else {
        a = from_tensor_memory(worker, product, rank, given[PRODUCT_A] + (lane << 16), room);
    }
    if (given[PRODUCT_SCALES])
        apply_scales(worker, product, given[PRODUCT_SCALES], rank, given[PRODUCT_A_SCALES], product->a_scale_byte, first_row / 32, a, first_row, TILE_ROWS);
    for (word k = 0; k < product->depth; k++)
        left[k] = at_depth(a, 0, k) * (product->negates ? -1.0f : 1.0f);

    u32 *cells = tensor_cells(worker, rank, address, TILE_ROWS, columns);
    word disabled = FIELD(given[PRODUCT_DISABLED_LANES + rank % given[PRODUCT_BLOCKS] * 4 + (address >> 21)], (address >> 16) % 32, TILE_ROWS);
    for (word column = 0; disabled && column < columns; column++)
        before[column] = *(floats *)(cells + column * TENSOR_LANES);
    prepare_sums(given, product, cells, columns);
    multiply_tile(worker, product->how, (floats *)cells, TENSOR_LANES / TILE_ROWS, left, b, columns, product->depth);
    EACH_LANE (row, disabled)
        for (word column = 0; column < columns; column++)
            cells[column * TENSOR_LANES + row] = to_bits(before[column][row]);
}

/* Each block of a pair holds half of A's rows and half of B's columns. */
static void perform_product(struct worker *worker, const struct pending *work) {
    const word *given = work->operands, blocks = given[PRODUCT_BLOCKS], first = work->rank & -blocks;
    struct product product = described(worker, given);
    word columns = product.columns / blocks;
    _Alignas(64) float room[columns * product.depth];
    for (word part = 0; part < blocks; part++) {
        struct layout layout = tensor_core_layout(worker, given[PRODUCT_B], first + part);
        struct matrix b = fetch_matrix(worker, work->cause, &layout, product.how.right_type, product.transposes_b, 0, columns, product.depth, room);
        if (given[PRODUCT_SCALES])
            apply_scales(worker, &product, given[PRODUCT_SCALES], first, given[PRODUCT_B_SCALES], product.b_scale_byte, 0, b, part * columns, columns);
        for (u32 rank = first; rank < first + blocks; rank++)
            for (word row = 0; row < product.rows; row += TILE_ROWS)
                multiply_part(worker, work, &product, rank, row, part, b);
    }
}

/* What is wrong with it is told now, at its own line. */
void issue_product(struct worker *worker, struct pending work) {
    const word *given = work.operands;
    struct product product = described(worker, given);
    first_of_group(worker, given[PRODUCT_BLOCKS]);
    tensor_core_layout(worker, given[PRODUCT_B], 0);
    if (given[PRODUCT_A_IS_DESCRIBED])
        tensor_core_layout(worker, given[PRODUCT_A], 0);
    tensor_cells(worker, worker->block->rank, given[PRODUCT_D], TILE_ROWS, product.columns >> product.is_folded);
    work.perform = perform_product, work.barrier = NO_BARRIER, work.is_in_order = true;
    enqueue(worker, work);
}

/* Whether a product that nobody has waited for will write to some of this block's columns. */
bool is_product_under_way(struct worker *worker, u32 column, word columns) {
    const struct engine_state *state = state_of(worker, worker->block->leader);
    for (const struct pending *work = state->queue; work < state->queue + state->count; work++) {
        if (work->perform != perform_product || (work->rank ^ worker->block->rank) >= work->operands[PRODUCT_BLOCKS])
            continue;
        struct product product = described(worker, work->operands);
        u32 first = work->operands[PRODUCT_D] & 0xFFFF;
        bool has_all_lanes = product.rows == TENSOR_LANES || product.is_folded; /* or else two sums may share their columns */
        if (has_all_lanes && first < column + columns && column < first + (product.columns >> product.is_folded))
            return true;
    }
    return false;
}
