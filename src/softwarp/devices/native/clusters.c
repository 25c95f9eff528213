/* The blocks of a cluster take turns on one worker. Any other scheduled block is a cluster by itself. */
#include "runtime.h"

#include <string.h>

void enter_block(struct worker *worker, word index) {
    word *context = worker->context, row = index / context[CONTEXT_GRID_X];
    __atomic_store_n(&worker->block_index, index, __ATOMIC_RELAXED); /* a timeout names it */
    context[CONTEXT_BLOCK_X] = index % context[CONTEXT_GRID_X];
    context[CONTEXT_BLOCK_Y] = row % context[CONTEXT_GRID_Y];
    context[CONTEXT_BLOCK_Z] = row / context[CONTEXT_GRID_Y];
    context[CONTEXT_CLUSTER_RANK] = worker->block->rank;
    context[CONTEXT_FRAMES] = (word)worker->block->frames;
    context[CONTEXT_SCRATCH] = (word)worker->block->scratch;
}

/* Clusters, and the blocks within one, are numbered with x the fastest. */
static void place_block(const word *launch, word cluster, word rank, word *place) {
    for (int axis = 0; axis < 3; axis++) {
        word side = cluster_side(launch, axis), clusters = launch[LAUNCH_GRID_X + axis] / side;
        place[axis] = cluster % clusters * side + rank % side;
        cluster /= clusters, rank /= side;
    }
}

static word index_of_block(const word *launch, word cluster, word rank) {
    word place[3];
    place_block(launch, cluster, rank, place);
    return (place[2] * launch[LAUNCH_GRID_Y] + place[1]) * launch[LAUNCH_GRID_X] + place[0];
}

static void switch_to(struct worker *worker, struct block *block, bool is_new) {
    worker->block = block;
    enter_block(worker, block->index);
    if (tool_of(worker->launch))
        tool_of(worker->launch)->enter_block(worker, is_new);
}

static void need_ranks(struct worker *worker, word ranks) {
    if (!open_ranks(worker, ranks))
        fail_because(worker, FAULT_NO_RESOURCES, ". Clusters need more address space than `ulimit -v` or valgrind leaves");
}

/* The worker has its first block. */
void start_cluster(struct worker *worker, word cluster) {
    const word *launch = worker->launch->words, size = cluster_size(launch);
    struct block *leader = worker->block;
    need_ranks(worker, (1ull << size) - 1);
    for (word rank = 0; rank < size; rank++) {
        struct block *block = leader->mates[rank] = rank ? fit_block(leader->mates[rank], launch) : leader;
        if (!block)
            fail(worker->context, FAULT_NO_RESOURCES);
        block->leader = leader, block->rank = rank, block->index = size > 1 ? index_of_block(launch, cluster, rank) : cluster;
        block->rounds = block->vain_rounds = block->has_copied = block->uses_engines = 0;
        block->has_effects = size > 1; /* so that it never starts again */
        memset(block->cluster_arrivals, 0, sizeof block->cluster_arrivals);
        start_warps(block, launch);
        switch_to(worker, block, true);
    }
    worker->block = leader;
}

/* Its shared memory is closed, as on a GPU, unless it is the last. */
static void finish_block(struct worker *worker, word others) {
    if (worker->block->uses_engines)
        engines_of(worker->launch)->finish_block(worker);
    if (tool_of(worker->launch))
        tool_of(worker->launch)->finish_block(worker);
    if (others)
        need_ranks(worker, others);
}

/* Returns true when all its blocks have finished, and false when it should give way to others. */
bool run_cluster(struct worker *worker) {
    struct block *leader = worker->block;
    bool has_spun = false, is_entered = !leader->rounds && worker->open_ranks == 1;
    word live = worker->open_ranks;
    while (live && !has_spun) {
        poll_stop(worker);
        EACH_LANE (rank, live) {
            if (!is_entered)
                switch_to(worker, leader->mates[rank], false);
            is_entered = live == 1ull << rank;
            if (run_warps(worker))
                finish_block(worker, live &= ~(1ull << rank));
            else
                has_spun |= !worker->block->vain_rounds;
        }
    }
    worker->block = leader;
    return !live;
}

/* When the cluster is parked, and when it goes on. */
void swap_shared(struct worker *worker, bool saves) {
    word live = 0;
    for (word rank = 0; rank < cluster_size(worker->launch->words); rank++)
        live |= (word)(worker->block->mates[rank]->live_warps != 0) << rank;
    need_ranks(worker, live);
    EACH_LANE (rank, live) {
        char *saved = worker->block->mates[rank]->saved_shared, *shared = worker->shared + in_block(0, rank);
        memcpy(saves ? saved : shared, saves ? shared : saved, shared_size(worker->launch));
    }
}

/* Whether a turn has left the cluster's registers and memory as they were. */
bool has_stood_still(struct block *leader, const word *launch) {
    word fingerprint = 0, before = leader->fingerprint;
    for (struct block **block = leader->mates; block < leader->mates + cluster_size(launch); block++)
        for (const word *at = (word *)(*block)->warps; at < (word *)((*block)->scratch + launch[LAUNCH_SCRATCH_SIZE]); at++)
            fingerprint = (fingerprint ^ fingerprint >> 29 ^ *at) * 0x9E3779B97F4A7C15;
    return (leader->fingerprint = fingerprint) == before;
}

static bool have_all_arrived(const struct worker *worker) {
    uint32_t own = worker->block->cluster_arrivals[worker->context[CONTEXT_WARP]];
    EACH_LANE (rank, worker->open_ranks) {
        const struct block *block = worker->block->leader->mates[rank];
        for (word warp = 0; warp < worker->launch->words[LAUNCH_WARPS]; warp++)
            if ((int32_t)(block->cluster_arrivals[warp] - own) < 0 && is_live(worker, block, warp))
                return false;
    }
    return true;
}

void serve_cluster(struct worker *worker, word service, word mask, word (*rows)[MAX_LANES]) {
    if (service == SERVICE_ARRIVE_IN_CLUSTER) {
        worker->block->cluster_arrivals[worker->context[CONTEXT_WARP]]++;
    } else if (service == SERVICE_POLL_CLUSTER) {
        bool is_ready = have_all_arrived(worker);
        note_poll(worker->block, mask, is_ready);
        if (!is_ready && is_stuck(worker, 3))
            fail_because(worker, FAULT_STUCK_BARRIER, "some threads of the cluster never come to its barrier");
        EACH_LANE (lane, mask)
            rows[0][lane] = is_ready;
    } else {
        EACH_LANE (lane, mask) {
            word cluster, place[3] = {0};
            if ((rows[3][lane] = cancel_cluster(worker->launch, &cluster)))
                place_block(worker->launch->words, cluster, 0, place);
            for (int axis = 0; axis < 3; axis++)
                rows[axis][lane] = place[axis];
        }
    }
}
