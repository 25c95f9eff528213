/* Which bytes have been written. The kernel follows a value from unset ones, and tells of its use. */
#include "tools.h"

#define WHOLE_WORD 15
#define TRAVELLED_AT 4 /* the upper half of a word's byte says which of its bytes a kernel has copied while unset */

void mark_bytes(struct region *region, word start, word size, bool is_set) {
    for (word at = start & -4, end = start + size; size && at < end; at += 4) {
        uint8_t *set = region->set + word_index(region, at), bytes = bytes_in(at, start, size);
        if (bytes == WHOLE_WORD && end - at >= 8) {
            memset(set, is_set * WHOLE_WORD, (end - at) / 4);
            at += (end - at) / 4 * 4 - 4;
        } else {
            /* Another worker may be marking the word's other bytes. */
            uint8_t old = *set, kept = ~(bytes | bytes << TRAVELLED_AT);
            if (bytes == WHOLE_WORD)
                *set = is_set * WHOLE_WORD;
            else
                while (!__atomic_compare_exchange_n(set, &old, (old & kept) | is_set * bytes, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
                }
        }
    }
}

/* An atomic update uses the value at once. */
void found_unset(const struct access *access, word lane) {
    word address = access->addresses[lane], **latest = &access->watcher->watch->unset_at[access->number];
    if (access->probe[PROBE_WRITES]) {
        word details[RECORD_COUNT] = {[RECORD_ADDRESS] = address, [RECORD_OTHER_PROBE] = access->number};
        report(access, lane, CHECK_UNINITIALIZED, details);
        return;
    }
    made_once(access->watcher, latest, MAX_THREADS * sizeof(word));
    for (word i = 0; i < MAX_THREADS && !(*latest)[MAX_THREADS - 1]; i++) /* for a thread that gets the value from another */
        (*latest)[i] = address + 1;
    (*latest)[thread_of(access, lane) % MAX_THREADS] = address + 1;
}

/* `origin` is one more than the probe of the load that found the value unset. */
static void report_use(struct access use, word lane, word origin) {
    const struct watch *watch = use.watcher->watch;
    const word *latest = origin - 1 < watch->setup[SETUP_PROBES] ? watch->unset_at[origin - 1] : NULL;
    if (latest) {
        word details[RECORD_COUNT] = {[RECORD_ADDRESS] = latest[thread_of(&use, lane) % MAX_THREADS] - 1, [RECORD_OTHER_PROBE] = use.number};
        use.number = origin - 1;
        report(&use, lane, CHECK_UNINITIALIZED, details);
    }
}

EVENT(on_use) {
    EACH_LANE (lane, mask)
        report_use(access_of(context, number, warp, mask, rows), lane, rows[0][lane]);
}

static void mark_travelled(const struct access *access, struct region *region, word start, word size) {
    if (region->all_set) { /* others may be reading it, so the map is complete before it counts */
        memset(made_once(access->watcher, &region->set, words_of(region)), WHOLE_WORD, words_of(region));
        __atomic_store_n(&region->all_set, false, __ATOMIC_RELEASE);
    }
    made_once(access->watcher, &region->set, words_of(region));
    mark_bytes(region, start, size, false);
    for (word at = start & -4; at < start + size; at += 4)
        __atomic_fetch_or(region->set + word_index(region, at), bytes_in(at, start, size) << TRAVELLED_AT, __ATOMIC_RELAXED);
    region->has_travelled = true;
}

/* A copy is no use, unless it lands where the host can read it. */
EVENT(on_stored_unset) {
    struct access access = access_of(context, number, warp, mask, rows);
    struct block_state *block = access.watcher->block;
    word size = access.probe[PROBE_SIZE], memory = access.probe[PROBE_MEMORY];
    EACH_LANE (lane, mask) {
        word start = rows[0][lane];
        if (memory == MEMORY_LOCAL) {
            unset_in_stack(&access, lane);
            continue;
        }
        if (memory == MEMORY_SHARED) /* in another block, the bytes count as set */
            start -= in_block(0, access.watcher->worker->block->rank);
        pthread_mutex_lock(&tool_lock);
        struct region *region = memory == MEMORY_SHARED ? &block->shared : region_at(start);
        pthread_mutex_unlock(&tool_lock);
        if (region && (region->was_born_set || (memory == MEMORY_GLOBAL && !access.watcher->watch->setup[SETUP_HAS_STREAMS])))
            report_use(access, lane, rows[1][lane]);
        else if (region && start - region->start < region->size && start - region->start + size <= region->size)
            mark_travelled(&access, region, start, size);
    }
    if (memory == MEMORY_SHARED)
        block->set_start = 0, end_quiet_in_shared(access.watcher);
}

word first_travelled(const struct region *region, const struct touch *touch) {
    for (word offset = touch->low; !region->all_set && region->set && offset < touch->high; offset++)
        if (region->set[word_index(region, touch->start + offset)] >> (TRAVELLED_AT + (touch->start + offset) % 4) & 1 &&
            covers(touch, offset, offset + 1))
            return touch->start + offset;
    return 0;
}

bool is_wholly_set(const struct region *region, word start, word size) {
    if (!region->set || (start | size) % 4)
        return false;
    uint8_t common = WHOLE_WORD;
    for (const uint8_t *set = region->set + word_index(region, start), *end = set + size / 4; set < end; set++)
        common &= *set;
    return common == WHOLE_WORD;
}

static bool is_any_set(const struct region *region, word start, word size) {
    for (word at = start & -4; at < start + size; at += 4)
        if (region->set[word_index(region, at)] & bytes_in(at, start, size))
            return true;
    return false;
}

/* The groups that read set bytes, or write whole words, and so need no closer look. */
static word passed_at_once(const struct access *access, struct region *region) {
    word size = access->probe[PROBE_SIZE], passed = 0, whole = WHOLE_WORD * (~0ull / 255), found;
    bool reads = access->probe[PROBE_READS];
    EACH_LANE (lane, (access->consecutive | access->alike) & ~0ull / WHOLE_GROUP) {
        uint8_t *set = region->set + word_index(region, access->addresses[lane]);
        bool is_whole = access->alike >> lane & 1 ? *set == WHOLE_WORD : access->addresses[lane] % 4 == 0;
        for (word i = 0; is_whole && access->consecutive >> lane & 1 && i < size / 4; i++) {
            memcpy(&found, set + GROUP * i, GROUP);
            if (reads)
                is_whole = found == whole;
            else
                memcpy(set + GROUP * i, &whole, GROUP);
        }
        passed |= is_whole * WHOLE_GROUP << lane;
    }
    return passed;
}

word check_unset(const struct access *access, struct region *region) {
    word size = access->probe[PROBE_SIZE], unset = 0;
    made_once(access->watcher, &region->set, words_of(region));
    EACH_LANE (lane, access->mask & ~passed_at_once(access, region)) {
        word start = access->addresses[lane];
        if (region->set[word_index(region, start)] == WHOLE_WORD && start % 4 + size <= 4)
            continue;
        if (access->probe[PROBE_READS] && !is_any_set(region, start, size)) {
            found_unset(access, lane);
            unset |= 1ull << lane;
        }
        if (access->probe[PROBE_WRITES])
            mark_bytes(region, start, size, true);
    }
    return unset;
}

/* The host has written here, or with the largest size, may write anywhere in the region.
   A copy from an allocation also copies which bytes are unset. */
EXPORT void softwarp_written(word start, word size, word source) {
    pthread_mutex_lock(&tool_lock);
    struct region *region = region_at(start), *from = region_at(source);
    bool is_known = from && !from->all_set && from != region && (start | source) % 4 == 0;
    if (region) {
        region->all_set |= size == ~0ull;
        size = MIN(size, region->start + region->size - start);
        is_known = is_known && source + size <= from->start + from->size;
        region->all_set |= size == region->size && !is_known;
        if (!region->all_set && !region->set)
            region->all_set = !(region->set = zeros(words_of(region)));
    }
    if (region && !region->all_set) {
        mark_bytes(region, start, size, !is_known);
        region->has_travelled |= is_known && from->has_travelled;
        for (word i = 0; is_known && from->set && 4 * i < size; i++)
            region->set[word_index(region, start) + i] |= from->set[word_index(from, source) + i];
    }
    pthread_mutex_unlock(&tool_lock);
}
