/* What the engines keep for a block, and how they reach its memory. */
#include "engines.h"

struct engine_state *state_of(struct worker *worker, struct block *block) {
    if (!block->engine_state && !(block->engine_state = malloc(sizeof *block->engine_state)))
        fail_because(worker, FAULT_NO_RESOURCES, "");
    struct engine_state *state = block->engine_state;
    if (!block->uses_engines) {
        state->allocated = state->count = state->may_not_allocate = 0;
        memset(state->products, 0, sizeof state->products);
    }
    block->uses_engines = true;
    return state;
}

u8 *shared_bytes(struct worker *worker, u32 address, word size) {
    if (address >> RANK_AT >= cluster_size(worker->launch->words) || offset_in_block(address) + size > shared_size(worker->launch))
        fail_because(worker, FAULT_BEYOND_SHARED, "");
    return (u8 *)worker->shared + address;
}

/* Returns whether the access may happen. */
bool tell_checks(struct worker *worker, word cause, word use, word address, word size) {
    return !cause || tool_of(worker->launch)->use_in_bulk(worker, cause, use, address, size);
}
