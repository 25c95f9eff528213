/* Follows what bulk copies and tensor cores do with memory. Their work may be done long after its
   instruction, so a *cause* keeps that instruction's probes, and its thread. */
#include "tools.h"

#define PROBE_BITS 13
#define THREAD_AT (4 * PROBE_BITS)

EVENT(on_engine_called) {
    word lane = __builtin_ctzll(mask), cause = 1ull << 63 | (warp * 32 + lane) << THREAD_AT | number;
    for (int use = 1; use <= USE_WRITES_GLOBAL; use++)
        cause |= rows[use - 1][lane] << use * PROBE_BITS;
    ((struct worker *)context)->cause = rows[USE_WRITES_GLOBAL - 1][lane] >> PROBE_BITS ? 0 : cause;
}

static bool use_global(const struct access *access, word lane, word size) {
    struct watch *watch = access->watcher->watch;
    word *slot = access->watcher->slots[access->number], start = access->addresses[lane], details[RECORD_COUNT] = {0}, failed = CHECK_COUNT;
    if (start - slot[SLOT_LOW] >= slot[SLOT_HIGH] - slot[SLOT_LOW]) {
        pthread_mutex_lock(&tool_lock);
        failed = look_up(access, lane, slot, details);
        pthread_mutex_unlock(&tool_lock);
    }
    if (failed == CHECK_COUNT && size > slot[SLOT_HIGH] - start)
        failed = CHECK_OUT_OF_BOUNDS, details[RECORD_ADDRESS] = slot[SLOT_HIGH];
    if (failed != CHECK_COUNT) {
        if (watch->setup[SETUP_CHECKS] >> failed & 1)
            report(access, lane, failed, details);
        return !(watch->setup[SETUP_CHECKS] >> failed & 1);
    }
    struct region *region = (struct region *)slot[SLOT_REGION];
    if (slot[SLOT_TOUCH])
        note_run((struct touch *)slot[SLOT_TOUCH], start - region->start, start - region->start + size);
    if (access->probe[PROBE_WRITES] && HAS(watch, UNINITIALIZED) && !region->all_set)
        made_once(access->watcher, &region->set, words_of(region)), mark_bytes(region, start, size, true);
    return true;
}

static void land_in(const struct watcher *watcher, struct block_state *block, word start, word size) {
    end_flight(block, start, size);
    forget_accesses(&block->shared, start, size);
    if (HAS(watcher->watch, UNINITIALIZED))
        made_once(watcher, &block->shared.set, words_of(&block->shared)), mark_bytes(&block->shared, start, size, true);
    block->shared_stores++;
}

/* Returns whether the access may happen. */
bool use_in_bulk(struct worker *worker, word cause, word use, word address, word size) {
    struct watcher *watcher = worker->tool;
    word number = cause >> (use > USE_WRITES_GLOBAL ? 0 : use) * PROBE_BITS & ((1 << PROBE_BITS) - 1);
    word thread = (cause >> THREAD_AT) % MAX_THREADS, lane = thread % 32, addresses[32];
    struct access access = {watcher, number, thread / 32, 1ull << lane, watcher->watch->probes[number], addresses};
    addresses[lane] = address;
    if (use == USE_READS_GLOBAL || use == USE_WRITES_GLOBAL)
        return use_global(&access, lane, size);
    if (use == USE_IS_TOO_EARLY) {
        if (HAS(watcher->watch, RACE))
            report(&access, lane, CHECK_RACE, (word[RECORD_COUNT]){[RECORD_EXTENT] = EXTENT_PRODUCT});
        return true;
    }
    struct block_state *block = worker->block->leader->mates[address >> RANK_AT]->tool;
    addresses[lane] = offset_in_block(address);
    if (use == USE_LANDS)
        land_in(watcher, block, addresses[lane], size);
    else if (use == USE_WILL_LAND && HAS(watcher->watch, RACE))
        begin_flight(&access, block, thread, addresses[lane], size);
    else if (use == USE_READS_SHARED && block == watcher->block && block->flight_count && size)
        check_flights(&access);
    return true;
}
