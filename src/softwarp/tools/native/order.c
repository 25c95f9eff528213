/* Which accesses happen before which.

   One worker runs a launch that can release, so there is one logical time. An access is published once its thread,
   or one that has synchronised with it, makes a release. A thread that acquires from a location
   sees all that was published and is older than the location's last write. That errs only towards
   order, and unlike vector clocks it stays small when a million threads share a lock.

   In any other launch no two blocks are ordered, and times need only be compared within a block. So
   each turn of a block takes a lease on a range of them, and all workers can run it. */
#include "tools.h"

#define LAST_TIME ((1ull << 33) - 1) /* that a stamp can hold */
enum { OF_WARP = MAX_THREADS, OF_BLOCK = 2 * MAX_THREADS - 1 }; /* who publishes, if not one thread */

#define LONGEST_LEASE 4096

word launch_time;
static word next_time = 1; /* that no worker has a lease on */

static struct turn {
    word time, block;
} *turns;
static size_t turn_count, turn_capacity;

static struct publication {
    word key, time;
} *publications;
static size_t publication_count, publication_capacity;

static void begin_turn(struct watcher *watcher) {
    bool is_alone = !watcher->watch->tool.suits_many_workers;
    watcher->lease = MAX(watcher->lease, 2);
    pthread_mutex_lock(&tool_lock);
    leave_order(watcher);
    watcher->time = watcher->block->resumed = next_time;
    next_time += is_alone ? 1 : watcher->lease;
    watcher->lease_end = is_alone ? LAST_TIME : next_time;
    struct turn *grown = turn_count < turn_capacity ? turns : realloc(turns, (2 * turn_count + 64) * sizeof *turns);
    if (grown) {
        turn_capacity = turn_count < turn_capacity ? turn_capacity : 2 * turn_count + 64;
        (turns = grown)[turn_count++] = (struct turn){watcher->time, watcher->block->index};
    }
    bool is_exhausted = !grown || next_time >= LAST_TIME;
    pthread_mutex_unlock(&tool_lock);
    if (is_exhausted)
        give_up(watcher);
}

/* Under the lock. */
void leave_order(const struct watcher *watcher) { next_time = MAX(next_time, watcher->time + 1); }

static word tick(struct watcher *watcher) {
    if (watcher->time + 1 < watcher->lease_end)
        return ++watcher->time;
    watcher->lease = MIN(2 * watcher->lease, LONGEST_LEASE);
    begin_turn(watcher);
    return watcher->time;
}

void begin_order(void) {
    if (next_time > LAST_TIME / 4) {
        drop_all_stamps();
        forget_all_accesses();
        next_time = 1;
    }
    launch_time = next_time++;
    free(turns), free(publications);
    turns = NULL, publications = NULL;
    turn_count = turn_capacity = publication_count = publication_capacity = 0;
}

void resume_order(struct watcher *watcher, bool is_new) {
    struct block_state *block = watcher->block;
    begin_turn(watcher);
    if (is_new) {
        block->started = block->last_barrier = block->resumed;
        if (block->has_learned)
            memset(block->threads, 0, watcher->threads * sizeof *block->threads);
        block->has_learned = false;
        block->common = block->gathered = (struct knowledge){0};
    }
}

word block_at(word time) {
    pthread_mutex_lock(&tool_lock);
    size_t low = 0, high = turn_count;
    while (high - low > 1) {
        size_t middle = (low + high) / 2;
        turns[middle].time <= time ? (low = middle) : (high = middle);
    }
    word block = turns[low].block;
    pthread_mutex_unlock(&tool_lock);
    return block;
}

static word key_of(word strength, word block, word who) { return (block << 2 | strength) << 11 | who; }

static struct publication *entry_for(word key) {
    size_t i = key * 0x9E3779B97F4A7C15 >> 32;
    while (publications[i &= publication_capacity - 1].key && publications[i].key != key)
        i++;
    return &publications[i];
}

static void publish(const struct watcher *watcher, word strength, word who, word time) {
    if (2 * publication_count >= publication_capacity) {
        struct publication *old = publications, *grown = calloc(2 * publication_capacity ?: 256, sizeof *old);
        size_t count = publication_capacity;
        if (!grown)
            give_up(watcher);
        publications = grown, publication_capacity = 2 * count ?: 256;
        for (size_t i = 0; i < count; i++)
            if (old[i].key)
                *entry_for(old[i].key) = old[i];
        free(old);
    }
    word key = key_of(strength, watcher->block->index, who);
    struct publication *entry = entry_for(key);
    publication_count += !entry->key;
    *entry = (struct publication){key, MAX(entry->time, time)};
}

static bool is_published(const struct watcher *watcher, word strength, word block, word thread, word time) {
    const word publishers[] = {thread, OF_WARP + warp_of(watcher, thread), OF_BLOCK};
    for (; publication_count && strength <= STRENGTH_DEVICE; strength++)
        for (int i = 0; i < 3; i++)
            if (entry_for(key_of(strength, block, publishers[i]))->time > time)
                return true;
    return false;
}

static bool is_lockstep(const struct watcher *watcher) { return watcher->watch->setup[SETUP_LOCKSTEP]; }

static void learn(struct knowledge *known, struct knowledge more) {
    *known = (struct knowledge){MAX(known->block, more.block), MAX(known->device, more.device),
                                MAX(known->updated, more.updated), MAX(known->observed, more.observed)};
}

/* A wave in lockstep knows as one. */
static struct knowledge *own_knowledge(const struct watcher *watcher, word thread) {
    return &watcher->block->threads[is_lockstep(watcher) ? thread & -watcher->lanes : thread];
}

static struct knowledge knowledge_of(const struct watcher *watcher, word thread) {
    struct knowledge known = watcher->block->common;
    learn(&known, *own_knowledge(watcher, thread));
    return known;
}

/* What another thread of the block had acquired from afar comes along with what it released. */
static void teach(const struct watcher *watcher, word thread, struct knowledge more) {
    struct block_state *block = watcher->block;
    more.device = MAX(more.device, MIN(more.block, block->gathered.device));
    more.updated = MAX(more.updated, MIN(more.block, block->gathered.updated));
    learn(own_knowledge(watcher, thread), more);
    learn(&block->gathered, more);
    block->has_learned = true;
}

/* Whether what `earlier` of that block did at that time happens before what `thread` does now.
   A plain load needs a fence after an atomic, since its multiprocessor's cache may be stale. */
bool is_ordered(const struct watcher *watcher, word block, word earlier, word time, word thread, bool needs_fence) {
    const struct block_state *own = watcher->block;
    if (block != own->index) {
        struct knowledge known = knowledge_of(watcher, thread);
        return time < MAX(known.device, needs_fence ? 0 : known.updated) && is_published(watcher, STRENGTH_DEVICE, block, earlier, time);
    }
    if (earlier == thread || time < own->last_barrier)
        return true;
    if (warp_of(watcher, earlier) == warp_of(watcher, thread)) {
        const struct warp_state *warp = &own->warps[warp_of(watcher, thread)];
        if (is_lockstep(watcher) || time < warp->synchronised ||
            (warp->pairs && time < warp->pairs[thread & (watcher->lanes - 1)][earlier & (watcher->lanes - 1)]))
            return true;
    }
    /* Within a compute unit, a wave needs no instruction to release. */
    if (is_lockstep(watcher))
        return time <= knowledge_of(watcher, thread).block;
    return time < knowledge_of(watcher, thread).block && is_published(watcher, STRENGTH_BLOCK, block, earlier, time);
}

/* A strong read has seen the write of that time. */
void observe(const struct access *access, word lane, word time) {
    bool acquires = access->probe[PROBE_ACQUIRES], is_atomic = access->probe[PROBE_IS_ATOMIC];
    word near = MIN(time, access->watcher->time);
    word far = access->probe[PROBE_STRENGTH] == STRENGTH_DEVICE && access->probe[PROBE_MEMORY] == MEMORY_GLOBAL ? near : 0;
    struct knowledge seen = {acquires || is_atomic || is_lockstep(access->watcher) ? near : 0, acquires ? far : 0, is_atomic ? far : 0, near};
    teach(access->watcher, thread_of(access, lane), seen);
}

void release(const struct access *access, word strength) {
    struct watcher *watcher = access->watcher;
    const struct block_state *block = watcher->block;
    const struct warp_state *warp = &block->warps[access->warp];
    bool is_whole = is_lockstep(watcher) || access->mask == watcher->worker->launch->words[LAUNCH_FULL_MASK];
    word time = tick(watcher), of_warp = is_whole ? time : warp->synchronised, of_block = block->last_barrier;
    EACH_LANE (lane, access->mask) {
        if (!is_whole)
            publish(watcher, strength, thread_of(access, lane), time);
        of_warp = MAX(of_warp, warp->pairs ? warp->pairs[lane][lane] : 0);
        of_block = MAX(of_block, knowledge_of(watcher, thread_of(access, lane)).block);
    }
    if (of_warp > block->started)
        publish(watcher, strength, OF_WARP + access->warp, of_warp);
    if (of_block > block->started && strength == STRENGTH_DEVICE)
        publish(watcher, strength, OF_BLOCK, of_block);
}

EVENT(on_fence) {
    struct access access = access_of(context, number, warp, mask, rows);
    if (!HAS(access.watcher->watch, RACE))
        return;
    EACH_LANE (lane, access.probe[PROBE_ACQUIRES] && access.watcher->block->has_learned ? mask : 0) {
        word thread = thread_of(&access, lane), seen = knowledge_of(access.watcher, thread).observed;
        teach(access.watcher, thread, (struct knowledge){seen, access.probe[PROBE_STRENGTH] == STRENGTH_DEVICE ? seen : 0});
    }
    if (access.probe[PROBE_RELEASES])
        release(&access, access.probe[PROBE_STRENGTH]);
}

void pass_barrier(struct watcher *watcher) {
    watcher->block->last_barrier = tick(watcher);
    watcher->block->common = watcher->block->gathered;
}

/* Those that arrived have each released. */
void pass_counted_barrier(const struct access *access) {
    struct knowledge seen = access->watcher->block->gathered;
    seen.block = tick(access->watcher);
    EACH_LANE (lane, access->mask)
        teach(access->watcher, thread_of(access, lane), seen);
}

void synchronise_lanes(const struct access *access, word members) {
    struct watcher *watcher = access->watcher;
    struct warp_state *warp = &watcher->block->warps[access->warp];
    word time = tick(watcher), everyone = watcher->worker->launch->words[LAUNCH_FULL_MASK];
    members &= everyone;
    if (watcher->block->has_learned) {
        struct knowledge shared = {0};
        EACH_LANE (lane, members)
            learn(&shared, *own_knowledge(watcher, thread_of(access, lane)));
        EACH_LANE (lane, members)
            *own_knowledge(watcher, thread_of(access, lane)) = shared;
    }
    if (members == everyone) {
        warp->synchronised = time;
        return;
    }
    if (!warp->pairs && !(warp->pairs = calloc(watcher->lanes, sizeof *warp->pairs)))
        give_up(watcher);
    word joined[MAX_LANES] = {0};
    EACH_LANE (lane, members) {
        for (word other = 0; other < watcher->lanes; other++)
            joined[other] = MAX(joined[other], warp->pairs[lane][other]);
        joined[lane] = time;
    }
    EACH_LANE (lane, members)
        memcpy(warp->pairs[lane], joined, sizeof joined);
}

/* No stamp tells whose release ended the wait, so the thread counts as having seen all. */
EVENT(on_acquired_all) {
    struct access access = access_of(context, number, warp, mask, rows);
    word time = tick(access.watcher), far = access.probe[PROBE_STRENGTH] == STRENGTH_DEVICE ? time : 0;
    EACH_LANE (lane, mask)
        teach(access.watcher, thread_of(&access, lane), (struct knowledge){time, far, far, time});
}
