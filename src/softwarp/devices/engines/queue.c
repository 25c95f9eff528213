/* The work that a cluster's threads have issued, and when it is done. */
#include "engines.h"

static struct engine_state *queue_of(struct worker *worker) { return state_of(worker, worker->block->leader); }

static void perform(struct worker *worker, struct pending *work) {
    work->perform(worker, work);
    work->perform = NULL;
}

static void drop_performed(struct engine_state *state) {
    unsigned kept = 0;
    for (unsigned i = 0; i < state->count; i++)
        if (state->queue[i].perform && kept++ != i)
            state->queue[kept - 1] = state->queue[i];
    state->count = kept;
}

#define EACH_PENDING(work, state) for (struct pending *work = (state)->queue; work < (state)->queue + (state)->count; work++)

/* If the queue is full, its older half is done early, as it may be on a GPU. */
struct pending *enqueue(struct worker *worker, struct pending work) {
    struct engine_state *state = queue_of(worker);
    state_of(worker, worker->block); /* so that the block's end is seen */
    if (state->count == MOST_PENDING) {
        for (unsigned i = 0; i < MOST_PENDING / 2; i++)
            perform(worker, &state->queue[i]);
        drop_performed(state);
    }
    work.rank = worker->block->rank, work.cause = worker->cause, work.age = -1;
    state->queue[state->count] = work;
    return &state->queue[state->count++];
}

/* Returns whether there was any such work. */
bool perform_for_barrier(struct worker *worker, u32 barrier) {
    struct engine_state *state = queue_of(worker);
    struct pending *last_in_order = state->queue;
    bool has_any = false;
    EACH_PENDING (work, state) {
        has_any |= work->barrier == barrier;
        last_in_order = work->barrier == barrier && work->is_in_order ? work : last_in_order;
    }
    if (!has_any)
        return false;
    EACH_PENDING (work, state)
        if (work->barrier == barrier || (work->is_in_order && work < last_in_order))
            perform(worker, work);
    drop_performed(state);
    return true;
}

/* Before the block's memory goes. The tensor cores of a pair use that of both. */
void perform_issued_by(struct worker *worker, u32 rank) {
    struct engine_state *state = queue_of(worker);
    EACH_PENDING (work, state)
        if (work->rank == rank || work->is_in_order)
            perform(worker, work);
    drop_performed(state);
}

static bool is_in_groups_of(const struct worker *worker, const struct pending *work, u32 thread) {
    return work->is_grouped && work->rank == worker->block->rank && work->thread == thread;
}

void commit_group(struct worker *worker, u32 thread) {
    struct engine_state *state = queue_of(worker);
    EACH_PENDING (work, state)
        work->age += is_in_groups_of(worker, work, thread);
}

void await_groups(struct worker *worker, u32 thread, int groups_left) {
    struct engine_state *state = queue_of(worker);
    EACH_PENDING (work, state)
        if (is_in_groups_of(worker, work, thread) && work->age >= groups_left)
            perform(worker, work);
    drop_performed(state);
}
