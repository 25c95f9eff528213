/* Runs the warps of one block in turn, and decides when lanes that wait may go on. */
#include "runtime.h"

#include <string.h>

#define SPINNING_ROUNDS 16 /* with a yield in each, before other blocks get a turn */

/* The operands of each kind of wait. */
enum { MEMBERS = 0 };
enum { BARRIER_ID = 0, THREAD_COUNT, VOTE };

static word parked_lanes(const struct warp *warp) {
    return warp->ready | warp->yielded | warp->converging | warp->rejoining | warp->at_barrier;
}

bool is_live(const struct worker *worker, const struct block *block, word warp) {
    return parked_lanes(&block->warps[warp]) || (block == worker->block && warp == worker->context[CONTEXT_WARP]);
}

static bool is_scheduled_at_need(const word *launch) { return launch[LAUNCH_SCHEDULING] == SCHEDULING_AT_NEED; }

static int32_t *resume_point(const struct block *block, const word *launch, word warp) {
    return (int32_t *)(block->frames + warp * launch[LAUNCH_FRAME_SIZE]);
}

void start_warps(struct block *block, const word *launch) {
    block->live_warps = launch[LAUNCH_WARPS];
    block->is_in_step = is_scheduled_at_need(launch);
    memset(block->barriers, 0, sizeof block->barriers);
    for (struct warp *warp = block->warps; warp < block->warps + block->live_warps; warp++) {
        memset(warp, 0, offsetof(struct warp, tag));
        warp->ready = launch[LAUNCH_FULL_MASK];
        warp->barrier = -1;
        warp->words = 0;
        if (block->is_in_step)
            *resume_point(block, launch, warp - block->warps) = RESUME_FIRST;
    }
}

static void stop_whole(struct warp *warp) {
    warp->is_whole = true, warp->ready = 0, warp->at_barrier = 1;
    warp->point[0] = warp->brought[BARRIER_ID][0] = warp->brought[THREAD_COUNT][0] = warp->brought[VOTE][0] = 0;
}

/* The warps before the current one have come to the next plain barrier, and the others are still ready. */
static void stop_going_round(struct worker *worker, word current) {
    struct block *block = worker->block;
    const word *launch = worker->launch->words;
    worker->context[CONTEXT_GOES_ROUND] = block->live_warps = 0;
    worker->context[CONTEXT_WARP] = current;
    for (word i = 0; i < launch[LAUNCH_WARPS]; i++) {
        struct warp *warp = &block->warps[i];
        bool has_exited = *resume_point(block, launch, i) == RESUME_NONE;
        block->live_warps += !has_exited;
        if (has_exited || i == current) {
            warp->ready = warp->is_whole = 0;
        } else if (i < current) {
            stop_whole(warp);
            warp->barrier = 0, block->barriers[0].warps++;
        }
    }
}

void park_lanes(word *context, word index, word kind, word tag, word point, word mask,
                const uint32_t (*operands)[MAX_LANES], word count) {
    struct worker *worker = (struct worker *)context;
    struct warp *warp = &worker->block->warps[index];
    if (context[CONTEXT_GOES_ROUND])
        stop_going_round(worker, index);
    if (mask == UINT32_MAX) {
        for (word lane = 0; lane < 32; lane++)
            warp->point[lane] = point, warp->tag[lane] = tag;
        for (word i = 0; i < count; i++)
            memcpy(warp->brought[i], operands[i], 32 * sizeof **operands);
    }
    EACH_LANE (lane, mask == UINT32_MAX ? 0 : mask) {
        warp->point[lane] = point;
        warp->tag[lane] = tag;
        for (word i = 0; i < count; i++)
            warp->brought[i][lane] = operands[i][lane];
    }
    if (count > warp->words)
        warp->words = count;
    if (kind == WAIT_STALL)
        warp->stalled |= mask;
    if (kind == WAIT_YIELD || kind == WAIT_STALL)
        warp->yielded |= mask;
    else if (kind == WAIT_REJOIN)
        warp->rejoining |= mask;
    else if (kind == WAIT_CONVERGE)
        warp->converging |= mask;
    else
        warp->at_barrier |= mask;
    if (kind == WAIT_ARRIVE)
        warp->only_arrives |= mask;
    context[CONTEXT_WAITING_LANES] |= mask;
}

static word lanes_like(const uint32_t *values, unsigned example, word among) {
    word found = 0;
    if (among == UINT32_MAX && !memcmp(values, values + 1, 31 * sizeof *values))
        return among;
    EACH_LANE (lane, among)
        found |= (word)(values[lane] == values[example]) << lane;
    return found;
}

static void call_kernel(struct worker *worker) { ((void (*)(word *))worker->launch->words[LAUNCH_ENTRY])(worker->context); }

static void run_ready_lanes(struct worker *worker, struct warp *warp) {
    word *context = worker->context, index = context[CONTEXT_WARP] = warp - worker->block->warps;
    const word *launch = worker->launch->words;
    context[CONTEXT_WAIT_RESULT] = warp->result;
    context[CONTEXT_EXCHANGE] = (word)warp->received;
    while (warp->ready) {
        unsigned leader = __builtin_ctzll(warp->ready);
        warp->ready ^= context[CONTEXT_RESUME_MASK] = lanes_like(warp->point, leader, warp->ready);
        context[CONTEXT_RESUME_POINT] = warp->point[leader];
        context[CONTEXT_WAITING_LANES] = parked_lanes(warp);
        warp->is_whole = false;
        call_kernel(worker);
        if (is_scheduled_at_need(launch) && *resume_point(worker->block, launch, index) != RESUME_NONE)
            stop_whole(warp);
    }
}

/* Until the block has finished, or some lanes have parked. Returns their warp. */
static struct warp *go_round(struct worker *worker) {
    struct block *block = worker->block;
    word *context = worker->context;
    block->is_in_step = false;
    context[CONTEXT_GOES_ROUND] = block->live_warps;
    context[CONTEXT_WARP] = context[CONTEXT_RESUME_POINT] = context[CONTEXT_WAITING_LANES] = 0;
    call_kernel(worker);
    if (!context[CONTEXT_GOES_ROUND])
        return &block->warps[context[CONTEXT_WARP]];
    context[CONTEXT_GOES_ROUND] = block->live_warps = 0;
    return NULL;
}

/* A collective completes when each member that has not exited waits at one of the same kind. */
static bool complete_collectives(struct warp *warp) {
    word live = parked_lanes(warp);
    for (word undecided = warp->converging, group; undecided; undecided &= ~group) {
        unsigned leader = __builtin_ctzll(undecided);
        group = lanes_like(warp->brought[MEMBERS], leader, lanes_like(warp->tag, leader, undecided));
        if (!(warp->brought[MEMBERS][leader] & live & ~group))
            warp->ready |= group;
    }
    if (!warp->ready)
        return false;
    warp->converging &= ~warp->ready;
    warp->result = warp->ready;
    memcpy(warp->received, warp->brought, warp->words * sizeof *warp->brought);
    return true;
}

/* Once no lane spins, those that are earliest in the code go on, and may catch up with others. */
static bool rejoin(struct warp *warp) {
    if (warp->yielded || !warp->rejoining)
        return false;
    unsigned earliest = __builtin_ctzll(warp->rejoining);
    EACH_LANE (lane, warp->rejoining)
        earliest = warp->point[lane] < warp->point[earliest] ? lane : earliest;
    warp->rejoining ^= warp->ready = lanes_like(warp->point, earliest, warp->rejoining);
    return true;
}

static void try_to_open(struct worker *worker, int id) {
    struct block *block = worker->block;
    struct barrier *barrier = &block->barriers[id];
    if (!barrier->warps || barrier->warps < (barrier->needed ? barrier->needed : block->live_warps))
        return;
    struct warp *end = block->warps + worker->launch->words[LAUNCH_WARPS];
    word whole = 0;
    for (struct warp *warp = block->warps; warp < end; warp++) {
        if (warp->barrier == id) {
            whole += warp->is_whole;
            warp->barrier = -1;
            warp->result = barrier->in_favour | (word)barrier->voters << 32;
            warp->ready = warp->at_barrier;
            warp->at_barrier = 0;
        }
    }
    block->is_in_step = whole == block->live_warps;
    *barrier = (struct barrier){0};
}

/* Barriers count whole warps, so this happens once all of a warp's live lanes are at one. */
static void arrive(struct worker *worker, struct warp *warp) {
    word lanes = warp->at_barrier, width = worker->launch->words[LAUNCH_LANES];
    unsigned leader = __builtin_ctzll(lanes);
    uint32_t id = warp->brought[BARRIER_ID][leader], count = warp->brought[THREAD_COUNT][leader];
    if (id >= BARRIERS || count % width || (warp->only_arrives && warp->only_arrives != lanes) ||
        lanes_like(warp->brought[BARRIER_ID], leader, lanes) != lanes)
        fail(worker->context, FAULT_ILLEGAL_BARRIER);
    struct barrier *barrier = &worker->block->barriers[id];
    barrier->warps++;
    barrier->needed = count / width;
    barrier->voters += __builtin_popcountll(lanes);
    EACH_LANE (lane, lanes)
        barrier->in_favour += warp->brought[VOTE][lane];
    if (warp->only_arrives) {
        warp->ready = lanes;
        warp->at_barrier = warp->only_arrives = 0;
    } else {
        warp->barrier = id;
    }
    try_to_open(worker, id);
}

/* Returns whether some lanes yielded. */
static bool take_turn(struct worker *worker, struct warp *warp) {
    do
        run_ready_lanes(worker, warp);
    while (complete_collectives(warp) || rejoin(warp));
    if (warp->yielded) {
        warp->ready = warp->yielded;
        warp->yielded = 0;
        return true;
    }
    if (warp->converging)
        fail(worker->context, FAULT_DEADLOCK);
    if (warp->at_barrier) {
        arrive(worker, warp);
    } else {
        worker->block->live_warps--;
        for (unsigned id = 0; id < BARRIERS; id++)
            try_to_open(worker, id);
    }
    return false;
}

/* Returns true when the block has finished, and false when it should give way to others. A wait for an
   mbarrier is no spin, since only the block's own cluster can end it. */
bool run_warps(struct worker *worker) {
    struct block *block = worker->block;
    word warps = worker->launch->words[LAUNCH_WARPS], key = worker->launch->words[LAUNCH_SHUFFLE];
    for (unsigned spins = 0; block->live_warps && spins < SPINNING_ROUNDS;) {
        if (block->is_in_step) {
            struct warp *parked = go_round(worker);
            block->rounds++, block->vain_rounds = 0;
            spins += parked && take_turn(worker, parked);
            continue;
        }
        bool progressed = false, has_spun = false, is_vain = true;
        word order = key + (block->index << 20) + block->rounds++;
        for (word i = 0; i < warps && !block->is_in_step; i++) {
            struct warp *warp = &block->warps[key ? shuffled(i, warps, order) : i];
            if (warp->ready) {
                word resumed = warp->is_whole ? ~0ull : warp->ready;
                warp->stalled = block->vain_lanes = 0;
                bool yielded = take_turn(worker, warp), only_polls = yielded && !(warp->ready & ~block->vain_lanes);
                has_spun |= yielded && !only_polls, is_vain &= only_polls;
                progressed |= warp->stalled != resumed;
            }
        }
        if (!progressed)
            fail(worker->context, FAULT_DEADLOCK);
        spins += has_spun;
        block->vain_rounds = is_vain ? block->vain_rounds + 1 : 0;
        if (is_vain)
            break;
    }
    return !block->live_warps;
}
