/* Which block a worker runs next. Blocks start in order, and one that spins may be parked. */
#include "runtime.h"

#include <string.h>

#define LARGEST_BATCH 512
#define BATCHES_PER_WORKER 32

static size_t shared_size(const struct launch *launch) {
    return launch->words[LAUNCH_STATIC_SHARED] + launch->words[LAUNCH_DYNAMIC_SHARED];
}

static void prepare_context(struct worker *worker) {
    const word *launch = worker->launch->words;
    word *context = worker->context;
    context[CONTEXT_GRID_X] = launch[LAUNCH_GRID_X];
    context[CONTEXT_GRID_Y] = launch[LAUNCH_GRID_Y];
    context[CONTEXT_GRID_Z] = launch[LAUNCH_GRID_Z];
    memcpy(&context[CONTEXT_BLOCK_SIZE_X], &launch[LAUNCH_BLOCK_SIZE_X], 3 * sizeof(word));
    context[CONTEXT_DYNAMIC_SHARED] = launch[LAUNCH_DYNAMIC_SHARED];
    context[CONTEXT_ARGUMENTS] = launch[LAUNCH_ARGUMENTS];
    context[CONTEXT_GRID_WORKSPACE] = launch[LAUNCH_GRID_WORKSPACE];
    context[CONTEXT_MODULE_DATA] = launch[LAUNCH_MODULE_DATA];
    context[CONTEXT_MANAGED_DATA] = launch[LAUNCH_MANAGED_DATA];
    context[CONTEXT_SHARED] = (word)worker->shared;
    context[CONTEXT_SHARED_SIZE] = round_up(shared_size(worker->launch), launch[LAUNCH_SHARED_UNIT]);
    context[CONTEXT_SUMS] = (word)&worker->sums;
    context[CONTEXT_FAIL] = (word)fail;
    context[CONTEXT_WAIT] = (word)park_lanes;
    context[CONTEXT_SERVICE] = (word)serve;
    memcpy(worker->arguments, worker->launch->arguments, launch[LAUNCH_ARGUMENT_SIZE]);
    if (!resize_shared(worker, shared_size(worker->launch)))
        fail(context, FAULT_NO_RESOURCES);
}

static void need_block(struct worker *worker) {
    worker->block = fit_block(worker->block, worker->launch->words);
    if (!worker->block)
        fail(worker->context, FAULT_NO_RESOURCES);
}

static void enter(struct worker *worker, word index) {
    word *context = worker->context, row = index / context[CONTEXT_GRID_X];
    __atomic_store_n(&worker->block_index, index, __ATOMIC_RELAXED); /* a timeout names it */
    context[CONTEXT_BLOCK_X] = index % context[CONTEXT_GRID_X];
    context[CONTEXT_BLOCK_Y] = row % context[CONTEXT_GRID_Y];
    context[CONTEXT_BLOCK_Z] = row / context[CONTEXT_GRID_Y];
    context[CONTEXT_FRAMES] = (word)worker->block->frames;
    context[CONTEXT_SCRATCH] = (word)worker->block->scratch;
}

/* The worker leaves the launch too. */
_Noreturn void abandon_block(struct worker *worker) {
    struct launch *launch = worker->launch;
    pthread_mutex_lock(&launch->lock);
    worker->block->next = launch->abandoned, launch->abandoned = worker->block;
    pthread_mutex_unlock(&launch->lock);
    worker->block = NULL, worker->in_kernel = false;
    _longjmp(worker->escape, 1);
}

static bool take_abandoned(struct launch *launch, word *index) {
    if (!launch->abandoned)
        return false;
    pthread_mutex_lock(&launch->lock);
    struct block *block = launch->abandoned;
    if (block)
        launch->abandoned = block->next, *index = block->index;
    pthread_mutex_unlock(&launch->lock);
    free_block(block);
    return block;
}

/* These never wait for each other, so they can be dealt out in batches, which keeps memory
   accesses in long streams. */
static void run_whole_blocks(struct worker *worker, unsigned peers) {
    struct launch *launch = worker->launch;
    void (*kernel)(word *) = (void (*)(word *))launch->words[LAUNCH_ENTRY];
    const struct tool *tool = tool_of(launch);
    word *context = worker->context, blocks = launch->blocks, index;
    word batch = blocks / peers / BATCHES_PER_WORKER;
    batch = batch < 1 ? 1 : batch > LARGEST_BATCH ? LARGEST_BATCH : batch;
    need_block(worker);
    while (take_abandoned(launch, &index))
        enter(worker, index), worker->block->has_copied = false, kernel(context);
    while ((index = atomic_fetch_add(&launch->next_block, batch)) < blocks) {
        word end = index + batch < blocks ? index + batch : blocks;
        enter(worker, index);
        for (; index < end; __atomic_store_n(&worker->block_index, ++index, __ATOMIC_RELAXED)) {
            if (context[CONTEXT_BLOCK_X] == context[CONTEXT_GRID_X])
                enter(worker, index);
            poll_stop(worker);
            if (tool)
                tool->enter_block(worker, true);
            worker->block->has_copied = false;
            kernel(context);
            if (tool)
                tool->finish_block(worker);
            context[CONTEXT_BLOCK_X]++;
        }
    }
}

/* Only among as many as a GPU starts at once, since a block may wait for an earlier one. */
static word shuffled_block(const struct launch *launch, word index) {
    word group = launch->words[LAUNCH_MULTIPROCESSORS], key = launch->words[LAUNCH_SHUFFLE];
    word first = index - index % group, left = launch->blocks - first;
    return key ? first + shuffled(index - first, left < group ? left : group, key + first) : index;
}

word most_resident(const word *launch) {
    word shared = round_up(launch[LAUNCH_SHARED_TAKEN] + launch[LAUNCH_DYNAMIC_SHARED], launch[LAUNCH_SHARED_UNIT]);
    word blocks = launch[LAUNCH_BLOCKS_ON_EACH];
    if (shared * blocks > launch[LAUNCH_SHARED_ON_EACH])
        blocks = launch[LAUNCH_SHARED_ON_EACH] / shared;
    return launch[LAUNCH_MULTIPROCESSORS] * (blocks ?: 1);
}

/* Whether blocks have yet to start, and the device has no room for them. */
static bool is_crowded(const struct launch *launch, word next_block) {
    return next_block < launch->blocks && next_block >= launch->finished_blocks + most_resident(launch->words);
}

static bool take_new(struct launch *launch, word *index) {
    word next = launch->next_block;
    do {
        if (next >= launch->blocks || is_crowded(launch, next))
            return false;
    } while (!atomic_compare_exchange_weak(&launch->next_block, &next, next + 1));
    *index = shuffled_block(launch, next);
    return true;
}

static bool start_next_block(struct worker *worker) {
    word index;
    if (!take_abandoned(worker->launch, &index) && !take_new(worker->launch, &index))
        return false;
    need_block(worker);
    worker->block->index = index;
    worker->block->rounds = worker->block->has_effects = worker->block->has_copied = 0;
    start_warps(worker->block, worker->launch->words);
    return true;
}

/* Whether a turn has left the block's registers and memory as they were. */
static bool is_unchanged(struct block *block, const word *launch) {
    word fingerprint = 0, before = block->fingerprint;
    for (const word *at = (word *)block->warps; at < (word *)(block->scratch + launch[LAUNCH_SCRATCH_SIZE]); at++)
        fingerprint = (fingerprint ^ fingerprint >> 29 ^ *at) * 0x9E3779B97F4A7C15;
    return (block->fingerprint = fingerprint) == before;
}

static void note_turn(struct launch *launch, bool was_quiet) {
    launch->quiet_turns = was_quiet ? launch->quiet_turns + 1 : 0;
    launch->stuck_since = launch->quiet_turns > 2 * most_resident(launch->words) ? launch->stuck_since ?: now() : 0;
}

/* A spinning block may be waiting for one that has not started. So whenever every parked block
   has had a turn and none has finished, twice as many are let in, as far as the device has room. */
static void park_block(struct worker *worker) {
    struct launch *launch = worker->launch;
    struct block *block = worker->block;
    memcpy(block->saved_shared, worker->shared, shared_size(launch));
    bool was_quiet = is_crowded(launch, launch->next_block) && is_unchanged(block, launch->words);
    worker->block = block->next = NULL;
    pthread_mutex_lock(&launch->lock);
    *(launch->parked ? &launch->last_parked->next : &launch->parked) = block;
    launch->last_parked = block;
    if (++launch->fruitless_turns >= ++launch->parked_count) {
        launch->resident_limit = 2 * launch->parked_count;
        launch->fruitless_turns = 0;
    }
    note_turn(launch, was_quiet);
    pthread_mutex_unlock(&launch->lock);
}

static void count_finished(struct launch *launch, bool any_parked) {
    launch->finished_blocks++;
    if (!any_parked)
        return;
    pthread_mutex_lock(&launch->lock);
    launch->fruitless_turns = 0;
    note_turn(launch, false);
    pthread_mutex_unlock(&launch->lock);
}

static bool resume_parked_block(struct worker *worker, bool only_at_limit) {
    struct launch *launch = worker->launch;
    pthread_mutex_lock(&launch->lock);
    struct block *block = launch->parked;
    if (only_at_limit && launch->parked_count < launch->resident_limit)
        block = NULL;
    if (block) {
        launch->parked = block->next;
        launch->parked_count--;
    }
    pthread_mutex_unlock(&launch->lock);
    if (block) {
        free_block(worker->block);
        worker->block = block;
        memcpy(worker->shared, block->saved_shared, shared_size(launch));
    }
    return block;
}

static void run_scheduled_blocks(struct worker *worker) {
    struct launch *launch = worker->launch;
    bool finished = true;
    while (!leaves_for_compiled_code(worker)) {
        /* After a block finishes, a parked one that waited for it goes before any new one. */
        bool any_parked = launch->parked_count;
        if (!(any_parked && resume_parked_block(worker, !finished)) && !start_next_block(worker) &&
            !resume_parked_block(worker, false))
            return;
        enter(worker, worker->block->index);
        poll_stop(worker);
        if (tool_of(launch))
            tool_of(launch)->enter_block(worker, !worker->block->rounds);
        finished = run_warps(worker);
        if (finished && tool_of(launch))
            tool_of(launch)->finish_block(worker);
        if (finished)
            count_finished(launch, any_parked);
        else
            park_block(worker);
        if (!finished && worker->should_give_way(worker))
            return;
    }
}

bool has_blocks_left(const struct launch *launch) {
    return launch->parked_count || launch->abandoned || launch->next_block < launch->blocks;
}

/* Until none is left, or those that are left spin while other work waits. `peers` may be at it too. */
void run_blocks(struct worker *worker, unsigned peers) {
    prepare_context(worker);
    if (tool_of(worker->launch))
        tool_of(worker->launch)->begin(worker);
    worker->in_kernel = true;
    if (worker->launch->words[LAUNCH_SCHEDULED])
        run_scheduled_blocks(worker);
    else
        run_whole_blocks(worker, peers);
    worker->in_kernel = false;
}

void settle_sums(struct worker *worker) {
    if (!worker->sums.size)
        return;
    for (word(*entry)[2] = worker->sums.entries; entry < worker->sums.entries + DEFERRED_SUMS; entry++) {
        if ((*entry)[1] && worker->sums.size == sizeof(word))
            __atomic_fetch_add((word *)(*entry)[0], (*entry)[1], __ATOMIC_RELAXED);
        else if ((*entry)[1])
            __atomic_fetch_add((uint32_t *)(*entry)[0], (*entry)[1], __ATOMIC_RELAXED);
    }
    memset(&worker->sums, 0, sizeof worker->sums);
}

void free_parked_blocks(struct launch *launch) {
    while (launch->parked) {
        struct block *block = launch->parked;
        launch->parked = block->next;
        free_block(block);
    }
    for (word index; take_abandoned(launch, &index);) {
    }
}
