/* `cp.async.bulk` and its relatives. Until a copy lands, its target in shared memory holds NaNs. */
#include "engines.h"

#define ALL_BYTES 0xFFFF

/* NULL if the checks refuse it. */
u8 *global_bytes(struct worker *worker, const struct pending *copy, word address, word size) {
    word use = copy->operands[BULK_ROUTE] == ROUTE_TO_GLOBAL ? USE_WRITES_GLOBAL : USE_READS_GLOBAL;
    if (!size || !tell_checks(worker, copy->cause, use, address, size))
        return NULL;
    worker->reachable_pointer(worker, address + size - 1);
    return worker->reachable_pointer(worker, address);
}

static void store_line(struct worker *worker, const struct pending *copy, const u8 *shared) {
    const word *given = copy->operands;
    u8 *global = global_bytes(worker, copy, given[BULK_OTHER], given[BULK_SIZE]);
    if (global && given[BULK_BYTE_MASK] == ALL_BYTES)
        return reduce_into(global, shared, given[BULK_SIZE], given[BULK_REDUCTION], given[BULK_TYPE]);
    for (word i = 0; global && i < given[BULK_SIZE]; i++)
        if (given[BULK_BYTE_MASK] >> i % CHUNK & 1)
            global[i] = shared[i];
}

static word move_line(struct worker *worker, const struct pending *copy) {
    const word *given = copy->operands, size = given[BULK_SIZE];
    u8 *shared = shared_bytes(worker, given[BULK_SHARED], size), *source;
    if (given[BULK_ROUTE] == ROUTE_TO_GLOBAL)
        store_line(worker, copy, shared);
    else if (given[BULK_ROUTE] == ROUTE_WITHIN_CLUSTER)
        reduce_into(shared, shared_bytes(worker, given[BULK_OTHER], size), size, given[BULK_REDUCTION], given[BULK_TYPE]);
    else if ((source = global_bytes(worker, copy, given[BULK_OTHER], size)))
        memcpy(shared, source, size);
    return size;
}

static word check_line(struct worker *worker, const struct pending *copy) {
    const word *given = copy->operands;
    REQUIRE(worker, given[BULK_SIZE] % CHUNK == 0, "the size of a bulk copy is %d, and must be a multiple of 16", (int)given[BULK_SIZE]);
    if ((given[BULK_SHARED] | given[BULK_OTHER]) % CHUNK)
        fail_because(worker, FAULT_MISALIGNED_ADDRESS, ". Both sides of a bulk copy must be at multiples of 16");
    return given[BULK_SIZE];
}

/* Gives the bytes of shared memory that it spans. */
static word check_copy(struct worker *worker, const struct pending *copy) {
    return (copy->operands[BULK_WALK] == WALK_LINE ? check_line : check_tensor_copy)(worker, copy);
}

static void perform_copy(struct worker *worker, const struct pending *copy) {
    u32 shared = copy->operands[BULK_SHARED];
    if (has_ended(worker, shared >> RANK_AT))
        return;
    word bytes = (copy->operands[BULK_WALK] == WALK_LINE ? move_line : move_tensor)(worker, copy);
    if (copy->cause)
        tell_checks(worker, copy->cause, copy->is_grouped ? USE_READS_SHARED : USE_LANDS, shared, check_copy(worker, copy));
    if (!copy->is_grouped && !has_ended(worker, copy->barrier >> RANK_AT))
        signal_barrier(worker, copy->barrier, 0, bytes);
}

static void begin_copy(struct worker *worker, struct pending copy, word span) {
    u32 shared = copy.operands[BULK_SHARED];
    u8 *bytes = shared_bytes(worker, shared, span);
    enqueue(worker, copy);
    if (copy.is_grouped || copy.operands[BULK_REDUCTION])
        return;
    memset(bytes, 0xFF, span);
    tell_checks(worker, worker->cause, USE_WILL_LAND, shared, span);
}

void issue_bulk_copy(struct worker *worker, struct pending copy) {
    word *given = copy.operands, blocks = given[BULK_BLOCKS];
    copy.perform = perform_copy, copy.is_grouped = given[BULK_ROUTE] == ROUTE_TO_GLOBAL;
    copy.barrier = copy.is_grouped ? NO_BARRIER : given[BULK_BARRIER];
    worker->block->has_effects |= copy.is_grouped;
    if (given[BULK_WALK] != WALK_LINE)
        memcpy(&copy.map, worker->reachable_pointer(worker, given[BULK_OTHER]), sizeof copy.map);
    word span = check_copy(worker, &copy);
    if (blocks == ~0ull) {
        REQUIRE(worker, copy.is_grouped || !((copy.barrier ^ given[BULK_SHARED]) >> RANK_AT >> given[BULK_IS_PAIRED]),
                "the mbarrier of a bulk copy is in another block than its target");
        return begin_copy(worker, copy, span);
    }
    REQUIRE(worker, !(blocks >> cluster_size(worker->launch->words)), "the mask of a multicast is %#x, and the cluster has %d blocks",
            (int)blocks, (int)cluster_size(worker->launch->words));
    EACH_LANE (rank, blocks) {
        u32 signalled = given[BULK_IS_PAIRED] ? (rank & ~1) | (given[BULK_BARRIER] >> RANK_AT & 1) : rank;
        copy.barrier = in_block(given[BULK_BARRIER], signalled), given[BULK_SHARED] = in_block(given[BULK_SHARED], rank);
        begin_copy(worker, copy, span);
    }
}
