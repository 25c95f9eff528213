/* Which block a worker runs next. Blocks start in order, and one that spins may be parked. If they have
   clusters, all of this is about those. */
#include "runtime.h"

#include <string.h>

#define LARGEST_BATCH 512
#define BATCHES_PER_WORKER 32

static void prepare_context(struct worker *worker) {
    const word *launch = worker->launch->words;
    word *context = worker->context;
    context[CONTEXT_GRID_X] = launch[LAUNCH_GRID_X];
    context[CONTEXT_GRID_Y] = launch[LAUNCH_GRID_Y];
    context[CONTEXT_GRID_Z] = launch[LAUNCH_GRID_Z];
    memcpy(&context[CONTEXT_BLOCK_SIZE_X], &launch[LAUNCH_BLOCK_SIZE_X], 3 * sizeof(word));
    context[CONTEXT_DYNAMIC_SHARED] = launch[LAUNCH_DYNAMIC_SHARED];
    context[CONTEXT_CLUSTER_SHAPE] = launch[LAUNCH_CLUSTER_SHAPE];
    context[CONTEXT_ARGUMENTS] = launch[LAUNCH_ARGUMENTS];
    context[CONTEXT_GRID_WORKSPACE] = launch[LAUNCH_GRID_WORKSPACE];
    context[CONTEXT_MODULE_DATA] = launch[LAUNCH_MODULE_DATA];
    context[CONTEXT_MANAGED_DATA] = launch[LAUNCH_MANAGED_DATA];
    context[CONTEXT_SHARED] = (word)worker->shared;
    context[CONTEXT_SHARED_SIZE] = round_up(shared_size(worker->launch), launch[LAUNCH_SHARED_UNIT]);
    context[CONTEXT_GOES_ROUND] = 0;
    context[CONTEXT_SUMS] = (word)&worker->sums;
    context[CONTEXT_FAIL] = (word)fail;
    context[CONTEXT_WAIT] = (word)park_lanes;
    context[CONTEXT_SERVICE] = (word)serve;
    memcpy(worker->arguments, worker->launch->arguments, launch[LAUNCH_ARGUMENT_SIZE]);
    if (!resize_shared(worker, shared_size(worker->launch)))
        fail(context, FAULT_NO_RESOURCES);
}

/* After a fault, the worker may be left with any block of a cluster. */
static void need_block(struct worker *worker) {
    worker->block = fit_block(worker->block ? worker->block->leader : NULL, worker->launch->words);
    if (!worker->block)
        fail(worker->context, FAULT_NO_RESOURCES);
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

static void run_whole_block(struct worker *worker, word entry) {
    worker->block->has_copied = worker->block->uses_engines = false;
    ((void (*)(word *))entry)(worker->context);
    if (worker->block->uses_engines)
        engines_of(worker->launch)->finish_block(worker);
}

/* These never wait for each other, so they can be dealt out in batches, which keeps memory
   accesses in long streams. */
static void run_whole_blocks(struct worker *worker, unsigned peers) {
    struct launch *launch = worker->launch;
    const struct tool *tool = tool_of(launch);
    struct contest *contest = (struct contest *)launch->words[LAUNCH_CONTEST];
    word *context = worker->context, blocks = launch->blocks, index;
    word batch = blocks / peers / BATCHES_PER_WORKER;
    batch = batch < 1 ? 1 : batch > LARGEST_BATCH ? LARGEST_BATCH : batch;
    need_block(worker);
    while (take_abandoned(launch, &index))
        enter_block(worker, index), run_whole_block(worker, entry_of(launch, 0));
    while ((index = atomic_fetch_add(&launch->next_block, batch)) < blocks) {
        word first = index, end = index + batch < blocks ? index + batch : blocks;
        word entrant = contest ? next_entrant(contest) : 0, entry = entry_of(launch, entrant);
        word began = contest && !is_decided(contest) ? now() : 0;
        enter_block(worker, index);
        for (; index < end; __atomic_store_n(&worker->block_index, ++index, __ATOMIC_RELAXED)) {
            if (context[CONTEXT_BLOCK_X] == context[CONTEXT_GRID_X])
                enter_block(worker, index);
            poll_stop(worker);
            if (tool)
                tool->enter_block(worker, true);
            run_whole_block(worker, entry);
            if (tool)
                tool->finish_block(worker);
            context[CONTEXT_BLOCK_X]++;
        }
        if (began)
            note_batch(contest, entrant, end - first, now() - began);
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
    return launch[LAUNCH_MULTIPROCESSORS] * (blocks ?: 1) / cluster_size(launch) ?: 1;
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

/* It counts as finished, since the cluster that asks will do its work. */
bool cancel_cluster(struct launch *launch, word *cluster) {
    word next = atomic_fetch_add(&launch->next_block, 1);
    if (next >= launch->blocks)
        return false;
    launch->finished_blocks++;
    *cluster = shuffled_block(launch, next);
    return true;
}

static bool start_next_block(struct worker *worker) {
    word index;
    if (!take_abandoned(worker->launch, &index) && !take_new(worker->launch, &index))
        return false;
    need_block(worker);
    start_cluster(worker, index);
    return true;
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
    swap_shared(worker, true);
    bool was_quiet = is_crowded(launch, launch->next_block) && has_stood_still(block, launch->words);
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
        free_block(worker->block ? worker->block->leader : NULL);
        worker->block = block;
        swap_shared(worker, false);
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
        finished = run_cluster(worker);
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
    if (debugger_of(worker->launch))
        debugger_of(worker->launch)->begin(worker);
    worker->in_kernel = true;
    if (worker->launch->words[LAUNCH_SCHEDULING])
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
