/* Tensor memory: its allocation, and what moves in and out. An address is a lane above a column. */
#include "engines.h"

#define COLUMN_UNIT 32

static u32 units_between(word first, word end) { return (1ull << round_up(end, COLUMN_UNIT) / COLUMN_UNIT) - (1ull << first / COLUMN_UNIT); }

/* The next lane follows at once, and the next column after TENSOR_LANES. */
u32 *tensor_cells(struct worker *worker, u32 rank, u32 address, word lanes, word columns) {
    struct engine_state *state = state_of(worker, worker->block->leader->mates[rank]);
    int lane = address >> 16, column = address & 0xFFFF;
    REQUIRE(worker, lane + lanes <= TENSOR_LANES, "an access to tensor memory reaches lane %d, and there are 128", (int)(lane + lanes - 1));
    REQUIRE(worker, column + columns <= TENSOR_COLUMNS && !(units_between(column, column + columns) & ~state->allocated),
            "an access to the columns %d to %d of tensor memory, which are not all allocated", column, (int)(column + columns - 1));
    return &state->tensor_memory[column][lane];
}

static void check_count(struct worker *worker, u32 count) {
    REQUIRE(worker, count >= COLUMN_UNIT && count <= TENSOR_COLUMNS && !(count & (count - 1)),
            "the count of tensor memory's columns is %d, and must be a power of two from 32 to 512", count);
}

u32 allocate_columns(struct worker *worker, u32 count) {
    struct engine_state *state = state_of(worker, worker->block);
    check_count(worker, count);
    REQUIRE(worker, !state->may_not_allocate, "`tcgen05.alloc` after the block has relinquished its permit");
    for (u32 first = 0; first < TENSOR_COLUMNS; first += count) {
        if (!(state->allocated & units_between(first, first + count))) {
            state->allocated |= units_between(first, first + count);
            memset(state->tensor_memory[first], 0xFF, count * sizeof *state->tensor_memory);
            return first;
        }
    }
    fail_because(worker, FAULT_STUCK_BARRIER, "`tcgen05.alloc` waits for %d columns, and its own block holds too many of the 512", count);
}

void free_columns(struct worker *worker, u32 address, u32 count) {
    check_count(worker, count);
    perform_issued_by(worker, NO_BARRIER);
    tensor_cells(worker, worker->block->rank, address, TENSOR_LANES, count);
    state_of(worker, worker->block)->allocated &= ~units_between(address, address + count);
}

struct cell {
    u32 lane, column;
};

static struct cell cell_of(word shape, u32 thread, u32 index) {
    switch (shape) {
    case SHAPE_OF_32X32B: return (struct cell){thread, index};
    case SHAPE_OF_16X64B: return (struct cell){thread / 4 + thread % 2 * 8, 2 * index + thread / 2 % 2};
    case SHAPE_OF_16X128B: return (struct cell){thread / 4 + index % 2 * 8, index / 2 * 4 + thread % 4};
    case SHAPE_OF_16X256B: return (struct cell){thread / 4 + index / 2 % 2 * 8, index / 4 * 8 + thread % 4 * 2 + index % 2};
    default: return (struct cell){thread % 16, index};
    }
}

void exchange_with_registers(struct worker *worker, operand_rows rows, bool stores) {
    u32 address = *narrow_row(rows, EXCHANGE_ADDRESS), shape = *narrow_row(rows, EXCHANGE_SHAPE), count = *narrow_row(rows, EXCHANGE_REGISTERS);
    u32 packs = *narrow_row(rows, EXCHANGE_PACKS), split = *narrow_row(rows, EXCHANGE_SPLIT), own = *narrow_row(rows, EXCHANGE_WARP) % 4 * WARP_LANES;
    struct cell last = cell_of(shape, WARP_LANES - 1, count - 1);
    word columns = (last.column + 1) << packs;
    REQUIRE(worker, (address >> 16) - own <= WARP_LANES - 1 - last.lane,
            "a warp uses tensor memory from lane %d on, and may use only the lanes %d to %d", address >> 16, own, own + WARP_LANES - 1);
    u32 *cells = tensor_cells(worker, worker->block->rank, address, last.lane + 1, columns + split);
    if (worker->cause && (is_product_under_way(worker, address & 0xFFFF, columns) || is_product_under_way(worker, (address & 0xFFFF) + split, columns)))
        tell_checks(worker, worker->cause, USE_IS_TOO_EARLY, address, 0);
    for (u32 index = 0; index < count; index++) {
        u32 *values = narrow_row(rows, stores ? EXCHANGE_VALUES + index : index), *line = cells + index * TENSOR_LANES;
        if (shape == SHAPE_OF_32X32B && !packs) {
            memcpy(stores ? line : values, stores ? values : line, WARP_LANES * sizeof(u32));
            continue;
        }
        for (u32 thread = 0; thread < WARP_LANES; thread++) {
            struct cell cell = cell_of(shape, thread, index);
            u32 *place = cells + ((cell.column << packs) + thread / 16 * split) * TENSOR_LANES + cell.lane;
            if (!stores)
                values[thread] = packs ? (place[0] & 0xFFFF) | place[TENSOR_LANES] << 16 : *place;
            else if (packs)
                place[0] = values[thread] & 0xFFFF, place[TENSOR_LANES] = values[thread] >> 16;
            else
                *place = values[thread];
        }
    }
}

/* The rank of the first of the blocks that work together. */
u32 first_of_group(struct worker *worker, word blocks) {
    REQUIRE(worker, cluster_size(worker->launch->words) % blocks == 0, "`.cta_group::2` needs a cluster with an even count of blocks");
    return worker->block->rank & -blocks;
}

enum { COPY_BLOCKS, COPY_ADDRESS, COPY_DESCRIPTOR, COPY_SHAPE, COPY_RANK };

static void copy_to_tensor_memory(struct worker *worker, const struct pending *copy) {
    const word *given = copy->operands, shape = given[COPY_SHAPE], chunks = shape == SHAPE_OF_128X256B ? 2 : 1;
    word rows = shape == SHAPE_OF_32X128B ? 32 : shape >= SHAPE_OF_64X128B_02_13 ? 64 : TENSOR_LANES, columns = chunks * CHUNK / sizeof(u32);
    u32 words[TENSOR_LANES * 2 * CHUNK / sizeof(u32)];
    for (u32 rank = given[COPY_RANK]; rank < given[COPY_RANK] + given[COPY_BLOCKS]; rank++) {
        struct layout layout = tensor_core_layout(worker, given[COPY_DESCRIPTOR], rank);
        fetch_rows(worker, copy->cause, &layout, 0, rows, chunks, (u8 *)words);
        u32 *cells = tensor_cells(worker, rank, given[COPY_ADDRESS], TENSOR_LANES, columns);
        for (word lane = 0; lane < TENSOR_LANES; lane++)
            for (word column = 0, row = shape == SHAPE_OF_64X128B_01_23 ? lane / 64 * 32 + lane % 32 : lane % rows; column < columns; column++)
                cells[column * TENSOR_LANES + lane] = words[row * columns + column];
    }
}

void issue_tensor_memory_copy(struct worker *worker, word blocks, word address, word descriptor, word shape) {
    tensor_core_layout(worker, descriptor, 0);
    enqueue(worker, (struct pending){copy_to_tensor_memory, .barrier = NO_BARRIER, .is_in_order = true,
                                     .operands = {blocks, address, descriptor, shape, first_of_group(worker, blocks)}});
}

static void arrive(struct worker *worker, const struct pending *commit) {
    if (!has_ended(worker, commit->barrier >> RANK_AT))
        signal_barrier(worker, commit->barrier, 1, 0);
}

/* `blocks` has a bit for each rank of a multicast, or is -1. */
void commit_tensor_work(struct worker *worker, u32 barrier, word blocks) {
    EACH_LANE (rank, blocks == ~0ull ? 1ull << (barrier >> RANK_AT) % 64 : blocks) {
        shared_bytes(worker, in_block(barrier, rank), sizeof(word));
        enqueue(worker, (struct pending){arrive, .barrier = in_block(barrier, rank), .is_in_order = true});
    }
}
