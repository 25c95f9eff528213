/* Finds where each lane's access falls, refuses those that must not happen, and passes on the rest. */
#include "tools.h"

enum { FOUND = CHECK_COUNT }; /* the outcome that is no failed check */

static word lanes_within(const struct access *access, word low, word high) {
    word size = access->probe[PROBE_SIZE], inside = 0;
    if (high - low < size)
        return 0;
    for (word lane = 0; lane < access->watcher->lanes; lane += GROUP)
        inside |= BALLOT(GROUP_AT(access->addresses + lane) - low <= high - low - size) << lane;
    return inside & access->mask;
}

static word misaligned_lanes(const struct access *access) {
    word found = 0;
    for (word lane = 0; lane < access->watcher->lanes; lane += GROUP)
        found |= BALLOT((GROUP_AT(access->addresses + lane) & (access->probe[PROBE_ALIGN] - 1)) != 0) << lane;
    found &= access->mask;
    EACH_LANE (lane, found)
        report(access, lane, CHECK_MISALIGNED, (word[RECORD_COUNT]){[RECORD_ADDRESS] = access->addresses[lane]});
    return found;
}

static bool may_race(const struct access *access, const struct region *region) {
    const struct watch *watch = access->watcher->watch;
    return HAS(watch, RACE) && !access->probe[PROBE_CANNOT_RACE] &&
           (access->probe[PROBE_MEMORY] == MEMORY_SHARED || access->probe[PROBE_WRITES] || watch->writes_anywhere ||
            region->writable_since == launch_time);
}

static bool may_be_unset(const struct access *access, const struct region *region) {
    return HAS(access->watcher->watch, UNINITIALIZED) && !region->all_set;
}

/* Puts the range around the lane's address into the slot, or else returns the check that it fails. */
word look_up(const struct access *access, word lane, word *slot, word *details) {
    struct watcher *watcher = access->watcher;
    word address = details[RECORD_ADDRESS] = access->addresses[lane], size = access->probe[PROBE_SIZE];
    bool is_shared = access->probe[PROBE_MEMORY] == MEMORY_SHARED;
    struct region *region = is_shared ? &watcher->block->shared : region_at(address);
    if (!region)
        return CHECK_OUT_OF_BOUNDS;
    struct part whole = {region->start, region->size, .freer = region->is_freed};
    const struct part *part = region->has_parts ? part_near(region, address) : &whole;
    if (part && region->is_heap)
        memcpy(details + RECORD_OBJECT, part, sizeof *part);
    if (!part || address - part->start >= part->size)
        return CHECK_OUT_OF_BOUNDS;
    if (part->freer)
        return CHECK_USE_AFTER_FREE;
    if (address - part->start + size > part->size)
        return CHECK_OUT_OF_BOUNDS;
    slot[SLOT_LOW] = part->start, slot[SLOT_HIGH] = part->start + part->size, slot[SLOT_REGION] = (word)region;
    bool is_noted = watcher->watch->setup[SETUP_HAS_STREAMS] && HAS(watcher->watch, RACE) && !is_shared;
    slot[SLOT_TOUCH] = is_noted ? (word)touch_of(&watcher->watch->touches, region, access->probe[PROBE_MANNER], true) : 0;
    slot[SLOT_QUIET_HIGH] = is_noted || may_race(access, region) || may_be_unset(access, region) ? 0 : slot[SLOT_HIGH];
    return FOUND;
}

/* What is set in shared memory depends on the block. */
void end_quiet_in_shared(struct watcher *watcher) {
    for (word probe = 0; probe < watcher->watch->setup[SETUP_PROBES]; probe++)
        if (watcher->watch->probes[probe][PROBE_MEMORY] == MEMORY_SHARED)
            watcher->slots[probe][SLOT_QUIET_HIGH] = 0;
}

/* A load that cannot race needs no more calls once its variable is wholly set. */
static bool falls_quiet(const struct access *access, word *slot) {
    struct block_state *block = access->watcher->block;
    word start = slot[SLOT_LOW], look = block->shared_stores << 32 | start;
    if (block->set_start != start + 1 && block->looked_at_stores != look) {
        block->looked_at_stores = look;
        if (is_wholly_set(&block->shared, start, slot[SLOT_HIGH] - start))
            block->set_start = start + 1;
    }
    return block->set_start == start + 1 && (slot[SLOT_QUIET_HIGH] = slot[SLOT_HIGH]);
}

static word examine(const struct access *access, word *slot) {
    struct watcher *watcher = access->watcher;
    bool is_shared = access->probe[PROBE_MEMORY] == MEMORY_SHARED;
    struct region *region = is_shared ? &watcher->block->shared : (struct region *)slot[SLOT_REGION];
    if (access->remote) /* each block keeps the order of only its own threads */
        return may_be_unset(access, region) ? check_unset(access, &access->remote->shared) : 0;
    if (is_shared && watcher->block->flight_count)
        check_flights(access);
    if (is_shared && access->probe[PROBE_WRITES])
        watcher->block->shared_stores++;
    else if (is_shared && !may_race(access, region) && may_be_unset(access, region) && falls_quiet(access, slot))
        return 0;
    if (slot[SLOT_TOUCH])
        note_lanes(access, (struct touch *)slot[SLOT_TOUCH]);
    if (may_race(access, region))
        check_races(access, region);
    return may_be_unset(access, region) ? check_unset(access, region) : 0;
}

static void check_ranges(struct access *access, word *refused, word *unset) {
    word *slot = access->watcher->slots[access->number], checks = access->watcher->watch->setup[SETUP_CHECKS];
    for (word left = access->mask; (access->mask = left);) {
        if ((access->mask = lanes_within(access, slot[SLOT_LOW], slot[SLOT_HIGH]))) {
            left &= ~access->mask;
            *unset |= examine(access, slot);
            continue;
        }
        word lane = __builtin_ctzll(left), details[RECORD_COUNT] = {0};
        pthread_mutex_lock(&tool_lock);
        word failed = look_up(access, lane, slot, details);
        pthread_mutex_unlock(&tool_lock);
        if (failed == FOUND)
            continue;
        left &= left - 1;
        if (checks >> failed & 1) {
            report(access, lane, failed, details);
            *refused |= 1ull << lane;
        }
    }
}

/* Whether all lanes are aligned and within the slot's range. Then it also sorts the groups. */
static bool survey(struct access *access, const word *slot) {
    word size = access->probe[PROBE_SIZE], low = slot[SLOT_LOW], room = slot[SLOT_HIGH] - low - size;
    word low_bits = access->probe[PROBE_ALIGN] - 1, mask = access->mask, wrong = 0, consecutive = 0, alike = 0;
    group steps = IOTA * size;
    for (word lane = 0; lane < MAX_LANES && mask >> lane; lane += GROUP) {
        group addresses = GROUP_AT(access->addresses + lane), offsets = addresses - access->addresses[lane];
        word active = mask >> lane & WHOLE_GROUP;
        wrong |= (BALLOT(addresses - low > room) | BALLOT((addresses & low_bits) != 0)) & active;
        consecutive |= (BALLOT(offsets == steps) & active) == WHOLE_GROUP ? WHOLE_GROUP << lane : 0;
        alike |= (BALLOT(offsets == 0) & active) == WHOLE_GROUP ? WHOLE_GROUP << lane : 0;
    }
    if (wrong || (int64_t)room < 0)
        return false;
    access->consecutive = size % 4 || size & (size - 1) ? 0 : consecutive;
    access->alike = access->probe[PROBE_WRITES] || access->probe[PROBE_STRENGTH] ? 0 : alike;
    return true;
}

static void check_access(struct access access, word *refused, word *unset) {
    word *slot = access.watcher->slots[access.number];
    if (survey(&access, slot)) {
        *unset |= examine(&access, slot);
    } else {
        *refused |= HAS(access.watcher->watch, MISALIGNED) ? misaligned_lanes(&access) : 0;
        access.mask &= ~*refused;
        (access.probe[PROBE_MEMORY] == MEMORY_LOCAL ? check_stacks : check_ranges)(&access, refused, unset);
    }
}

/* The lanes go by the block whose shared memory they use. An address with no block is out of bounds. */
static void check_in_cluster(struct access access, word *addresses, word *refused, word *unset) {
    const struct worker *worker = access.watcher->worker;
    for (word left = access.mask; (access.mask = left); left &= ~access.mask) {
        word rank = addresses[__builtin_ctzll(left)] >> RANK_AT;
        bool is_there = rank < cluster_size(worker->launch->words);
        access.mask = lanes_holding(&access, rank << RANK_AT, RANK_AT);
        EACH_LANE (lane, is_there ? access.mask : 0)
            addresses[lane] = offset_in_block(addresses[lane]);
        access.remote = is_there && rank != worker->block->rank ? worker->block->leader->mates[rank]->tool : NULL;
        if (!is_there || !has_ended(worker, rank)) /* or else it is about to fault */
            check_access(access, refused, unset);
    }
}

EVENT(on_access) {
    struct access access = access_of(context, number, warp, mask, rows);
    const word *probe = access.probe;
    word refused = 0, unset = 0;
    atomic_store_explicit(&access.watcher->accesses, access.watcher->accesses + 1, memory_order_release);
    if (probe[PROBE_RELEASES] && HAS(access.watcher->watch, RACE))
        release(&access, probe[PROBE_STRENGTH]);
    if (probe[PROBE_MEMORY] == MEMORY_SHARED && context[CONTEXT_CLUSTER_SHAPE])
        check_in_cluster(access, rows[0], &refused, &unset);
    else
        check_access(access, &refused, &unset);
    rows[0][0] = refused, rows[0][1] = unset;
}
