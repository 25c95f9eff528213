/* Where the core enters the engines. */
#include "engines.h"

static struct pending gathered(operand_rows rows, word lane, word count) {
    struct pending work = {0};
    for (word i = 0; i < count; i++)
        work.operands[i] = rows[i][lane];
    return work;
}

static void serve_thread(struct worker *worker, word service, operand_rows rows, word lane) {
    word first = rows[0][lane], second = rows[1][lane], thread = first * WARP_LANES + lane;
    struct pending work;
    switch (service) {
    case SERVICE_COPY_IN_BULK:
        work = gathered(rows, lane, BULK_COUNT), work.thread = thread;
        return issue_bulk_copy(worker, work);
    case SERVICE_COMMIT_BULK_COPIES:
        return commit_group(worker, thread);
    case SERVICE_AWAIT_BULK_COPIES:
        return await_groups(worker, thread, second);
    case SERVICE_MULTIPLY_IN_TENSOR_MEMORY:
        return issue_product(worker, gathered(rows, lane, PRODUCT_COUNT));
    case SERVICE_COPY_TO_TENSOR_MEMORY:
        return issue_tensor_memory_copy(worker, first, second, rows[2][lane], rows[3][lane]);
    case SERVICE_COMMIT_TENSOR_WORK:
        return commit_tensor_work(worker, first, second);
    }
}

/* Nearly always, all lanes ask the same. */
static void poll_barriers(struct worker *worker, word mask, operand_rows rows) {
    u32 *addresses = narrow_row(rows, 0), *parities = narrow_row(rows, 1);
    for (word alike; mask; mask &= ~alike) {
        u32 address = addresses[__builtin_ctzll(mask)], parity = parities[__builtin_ctzll(mask)];
        alike = 0;
        for (word lane = 0; lane < WARP_LANES; lane++)
            alike |= (word)((addresses[lane] == address) & (parities[lane] == parity)) << lane;
        bool is_complete = poll_barrier(worker, address, parity, alike &= mask);
        for (word lane = 0; lane < WARP_LANES; lane++)
            addresses[lane] = alike >> lane & 1 ? is_complete : addresses[lane];
    }
}

static void serve_warp(struct worker *worker, word service, word mask, operand_rows rows, word operands) {
    word lane = __builtin_ctzll(mask);
    u32 *first = narrow_row(rows, 0);
    switch (service) {
    case SERVICE_POLL_BARRIER:
        return poll_barriers(worker, mask, rows);
    case SERVICE_SUM_PRODUCTS:
        return sum_products(worker, rows, operands);
    case SERVICE_MULTIPLY_IN_WARPGROUP:
        REQUIRE(worker, mask == 0xFFFFFFFF, "`wgmma` needs every thread of the warpgroup");
        return multiply_in_warpgroup(worker, rows);
    case SERVICE_POLL_WARPGROUP:
        for (word i = 0, have_issued = poll_warpgroup(worker, rows[0][lane], mask); i < WARP_LANES; i++)
            rows[0][i] = have_issued;
        return;
    case SERVICE_ALLOCATE_TENSOR_MEMORY:
        for (u32 i = 0, address = allocate_columns(worker, first[lane]); i < WARP_LANES; i++)
            first[i] = address;
        return;
    case SERVICE_FREE_TENSOR_MEMORY:
        return free_columns(worker, first[lane], narrow_row(rows, 1)[lane]);
    case SERVICE_STOP_ALLOCATING:
        state_of(worker, worker->block)->may_not_allocate = true;
        return;
    case SERVICE_LOAD_TENSOR_MEMORY:
    case SERVICE_STORE_TENSOR_MEMORY:
        REQUIRE(worker, mask == 0xFFFFFFFF, "a load or store of tensor memory needs every thread of the warp");
        return exchange_with_registers(worker, rows, service == SERVICE_STORE_TENSOR_MEMORY);
    default:
        EACH_LANE (each, mask)
            serve_thread(worker, service, rows, each);
    }
}

static void finish_block(struct worker *worker) {
    perform_issued_by(worker, worker->block->rank);
    u32 allocated = state_of(worker, worker->block)->allocated;
    if (allocated)
        fail_because(worker, FAULT_TENSOR_MEMORY_LEAK, "%d columns", 32 * __builtin_popcount(allocated));
}

EXPORT const struct engines softwarp_engines = {serve_warp, finish_block};
