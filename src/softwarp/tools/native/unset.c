/* Which bytes have been written. The kernel follows a value from unset ones, and tells of its use. */
#include "tools.h"

#define WHOLE_WORD 15

void mark_bytes(struct region *region, word start, word size, bool is_set) {
    for (word at = start & -4, end = start + size; size && at < end; at += 4) {
        uint8_t *set = region->set + word_index(region, at), bytes = bytes_in(at, start, size);
        if (bytes == WHOLE_WORD && end - at >= 8) {
            memset(set, is_set * WHOLE_WORD, (end - at) / 4);
            at += (end - at) / 4 * 4 - 4;
        } else {
            *set = is_set ? *set | bytes : *set & ~bytes;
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
    if (!*latest) {
        *latest = needed_zeros(access->watcher, MAX_THREADS * sizeof(word));
        for (word i = 0; i < MAX_THREADS; i++) /* for a thread that gets the value from another */
            (*latest)[i] = address;
    }
    (*latest)[thread_of(access, lane) % MAX_THREADS] = address;
}

EVENT(on_use) {
    struct access access = access_of(context, number, warp, mask, rows);
    EACH_LANE (lane, mask) {
        access.number = rows[0][lane] - 1;
        bool is_known = access.number < access.watcher->watch->setup[SETUP_PROBES];
        const word *latest = is_known ? access.watcher->watch->unset_at[access.number] : NULL;
        if (latest) {
            word address = latest[thread_of(&access, lane) % MAX_THREADS];
            word details[RECORD_COUNT] = {[RECORD_ADDRESS] = address, [RECORD_OTHER_PROBE] = number};
            report(&access, lane, CHECK_UNINITIALIZED, details);
        }
    }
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
    if (!region->set)
        region->set = needed_zeros(access->watcher, words_of(region));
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
        for (word i = 0; is_known && from->set && 4 * i < size; i++)
            region->set[word_index(region, start) + i] |= from->set[word_index(from, source) + i];
    }
    pthread_mutex_unlock(&tool_lock);
}
