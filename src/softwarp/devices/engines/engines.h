/* The units that work beside a block's threads: bulk copies and tensor cores. Kernels reach them as
   services. The numbers come from abi/engines.py. */
#pragma once

#include "../native/runtime.h"

#include <stdlib.h>
#include <string.h>

#define WARP_LANES 32
#define CHUNK 16 /* bytes, the unit of every layout in shared memory */
#define MOST_PENDING 512
#define TENSOR_LANES 128
#define TENSOR_COLUMNS 512
#define TILE_ROWS 16
#define MOST_COLUMNS 256
#define FIELD(bits, first, count) ((bits) >> (first) & ((1ull << (count)) - 1))
#define REQUIRE(worker, condition, ...) ((condition) ? (void)0 : fail_because(worker, FAULT_ILLEGAL_INSTRUCTION, __VA_ARGS__))

typedef uint8_t u8;
typedef uint32_t u32;
typedef word (*operand_rows)[MAX_LANES];
/* One for each row of a tile. */
typedef float floats __attribute__((ext_vector_type(TILE_ROWS), aligned(4), may_alias));
typedef int32_t integers __attribute__((ext_vector_type(TILE_ROWS), aligned(4), may_alias));

static inline u32 *narrow_row(operand_rows rows, word row) { return (u32 *)rows[row]; }

struct tensor_map {
    word address;
    u8 last_dimension, type, unused, interleave, swizzle, atomicity, fills_nan, is_im2col;
    word strides[MOST_DIMENSIONS - 1];
    u32 last_indices[MOST_DIMENSIONS], box[MOST_DIMENSIONS], steps[MOST_DIMENSIONS];
    int16_t lower_corner[3], upper_corner[3];
    u32 pixels;
};

/* Work that has been issued. It is done as late as a GPU may do it, so that a missing wait shows. */
struct pending {
    void (*perform)(struct worker *, const struct pending *);
    word cause; /* by which the checks know its instruction */
    u32 rank, thread;
    u32 barrier;  /* that it signals, or NO_BARRIER */
    int age;      /* in a bulk group: how many groups were committed after its own */
    bool is_grouped, is_in_order; /* the second is for tensor cores, whose work is done in turn */
    word operands[SERVICE_WORDS];
    struct tensor_map map;
};
#define NO_BARRIER 0xFFFFFFFFu

/* Each block's. Only the queue of a cluster's first block is used. */
struct engine_state {
    u32 tensor_memory[TENSOR_COLUMNS][TENSOR_LANES];
    u32 allocated; /* a bit for each 32 columns */
    bool may_not_allocate;
    u32 products[MOST_WARPS]; /* how many each warp has issued */
    unsigned count;
    struct pending queue[MOST_PENDING];
};

/* blocks.c */
struct engine_state *state_of(struct worker *worker, struct block *block);
u8 *shared_bytes(struct worker *worker, u32 address, word size);
bool tell_checks(struct worker *worker, word cause, word use, word address, word size);

/* queue.c */
struct pending *enqueue(struct worker *worker, struct pending work);
bool perform_for_barrier(struct worker *worker, u32 barrier);
void perform_issued_by(struct worker *worker, u32 rank);
void commit_group(struct worker *worker, u32 thread);
void await_groups(struct worker *worker, u32 thread, int groups_left);

/* mbarriers.c */
void signal_barrier(struct worker *worker, u32 address, word arrivals, word bytes);
bool poll_barrier(struct worker *worker, u32 address, bool parity, word lanes);

/* reductions.c */
void reduce_into(u8 *target, const u8 *source, word size, word reduction, word type);

/* bulk_copies.c */
void issue_bulk_copy(struct worker *worker, struct pending copy);
u8 *global_bytes(struct worker *worker, const struct pending *copy, word address, word size);

/* tensor_copies.c */
word check_tensor_copy(struct worker *worker, const struct pending *copy);
word move_tensor(struct worker *worker, const struct pending *copy);

/* elements.c */
float from_half(u32 bits);
u32 to_half(float value);
float from_bits(u32 bits);
u32 to_bits(float value);
unsigned per_chunk(word type);
void decode_chunks(float *values, const u8 *chunks, word count, word type);
float decode_byte(u8 byte, word type);

/* descriptors.c */
struct layout {
    u32 start, leading, stride, span, base_offset; /* a span of one chunk is no swizzle */
    bool has_wide_atoms;
};
struct matrix {
    float *values;
    word row_step, depth_step;
};
static inline floats at_depth(struct matrix matrix, word first_row, word depth) {
    floats values;
    for (word row = 0; row < TILE_ROWS; row++)
        values[row] = matrix.values[(first_row + row) * matrix.row_step + depth * matrix.depth_step];
    return values;
}
struct layout warpgroup_layout(struct worker *worker, word descriptor);
struct layout tensor_core_layout(struct worker *worker, word descriptor, u32 rank);
void fetch_rows(struct worker *worker, word cause, const struct layout *layout, word first_row, word rows, word chunks, u8 *into);
struct matrix fetch_matrix(struct worker *worker, word cause, const struct layout *layout, word type, bool is_transposed,
                           word first_row, word rows, word depth, float *room);

/* sums.c */
struct summing {
    word left_type, right_type, sum_type;
    bool saturates, is_scaled;
};
void multiply_tile(const struct worker *worker, struct summing how, floats *sums, word step, const floats *left,
                   struct matrix right, word columns, word depth);
void sum_products(const struct worker *worker, operand_rows rows, word operands);

/* warpgroups.c */
bool poll_warpgroup(struct worker *worker, word warp, word lanes);
void multiply_in_warpgroup(struct worker *worker, operand_rows rows);

/* tensor_memory.c */
u32 *tensor_cells(struct worker *worker, u32 rank, u32 address, word lanes, word columns);
u32 allocate_columns(struct worker *worker, u32 count);
void free_columns(struct worker *worker, u32 address, u32 count);
void exchange_with_registers(struct worker *worker, operand_rows rows, bool stores);
void issue_tensor_memory_copy(struct worker *worker, word blocks, word address, word descriptor, word shape);
void commit_tensor_work(struct worker *worker, u32 barrier, word blocks);
u32 first_of_group(struct worker *worker, word blocks);

/* tensor_products.c */
void issue_product(struct worker *worker, struct pending product);
bool is_product_under_way(struct worker *worker, u32 column, word columns);
