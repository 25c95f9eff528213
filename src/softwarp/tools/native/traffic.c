/* Counts each request's sectors or bank conflicts, and keeps the most wasteful one. */
#include "tools.h"

#define TRAFFIC_WORDS (TRAFFIC_ADDRESSES + MAX_LANES)
#define MOST_SEEN 1024

struct cost {
    word needed, wasted;
};

struct set {
    word count, items[MOST_SEEN + GROUP];
};

/* One worker's counts. */
struct meter {
    /* The request that is under way, which may be made of several accesses. */
    word instruction, piece, warp;
    struct set sectors;
    word bytes;
    struct gauge {
        word counts[TRAFFIC_WORDS];
        /* The last request, since the next one mostly has the same pattern. */
        word mask, offsets[MAX_LANES];
        word known; /* a bit for each alignment */
        struct cost costs[SECTOR];
    } gauges[];
};

/* Returns whether it is new. */
static bool add_to(struct set *set, word item) {
    if (set->count && set->items[set->count - 1] == item)
        return false;
    GROUP_AT(set->items + set->count) = ~item;
    for (word i = 0; i < set->count; i += GROUP)
        if (BALLOT(GROUP_AT(set->items + i) == item))
            return false;
    set->items[set->count] = item;
    set->count += set->count < MOST_SEEN;
    return true;
}

static word count_distinct(const struct access *access, unsigned ignored_bits) {
    word count = 0;
    for (word left = access->mask; left; count++)
        left &= ~lanes_holding(access, access->addresses[__builtin_ctzll(left)], ignored_bits);
    return count;
}

/* For a whole instruction in which no lane reaches into a second sector. */
static struct cost count_sectors_quickly(const struct access *access) {
    word sectors = count_distinct(access, __builtin_ctzll(SECTOR));
    word starts = sectors == (word)__builtin_popcountll(access->mask) ? sectors : count_distinct(access, 0);
    word needed = MIN((starts * access->probe[PROBE_SIZE] + SECTOR - 1) / SECTOR, sectors);
    return (struct cost){needed, sectors - needed};
}

static bool is_within_sectors(const struct access *access) {
    word beyond = 0;
    for (word lane = 0; lane < access->watcher->lanes; lane += GROUP)
        beyond |= BALLOT(GROUP_AT(access->addresses + lane) % SECTOR + access->probe[PROBE_SIZE] > SECTOR) << lane;
    return !(beyond & access->mask);
}

static struct cost count_sectors(const struct access *access, struct meter *meter) {
    word size = access->probe[PROBE_SIZE], sectors = 0, before = (meter->bytes + SECTOR - 1) / SECTOR;
    if (!access->probe[PROBE_PIECE] && is_within_sectors(access))
        return count_sectors_quickly(access);
    struct set starts;
    starts.count = 0;
    EACH_LANE (lane, access->mask) {
        word start = access->addresses[lane];
        if (!add_to(&starts, start))
            continue;
        meter->bytes += size;
        for (word i = 0; i <= (start % SECTOR + size - 1) / SECTOR; i++)
            sectors += add_to(&meter->sectors, start / SECTOR + i);
    }
    word needed = MIN((meter->bytes + SECTOR - 1) / SECTOR - before, sectors);
    return (struct cost){needed, sectors - needed};
}

/* So many lanes are served together as ask for one word from each bank. Lanes may share a word. */
static struct cost count_conflicts(const struct access *access) {
    word words = (access->probe[PROBE_SIZE] + 3) / 4, together = BANKS;
    while (together > 1 && together * words > BANKS)
        together /= 2;
    struct cost cost = {0};
    for (word first = 0; first < access->watcher->lanes; first += together) {
        uint32_t asked[BANKS][2 * BANKS];
        uint8_t counts[BANKS] = {0}, most = 0;
        EACH_LANE (lane, access->mask & ((1ull << together) - 1) << first) {
            for (word i = 0; i < MIN(words, BANKS); i++) {
                uint32_t wanted = access->addresses[lane] / 4 + i, bank = wanted % BANKS, at = 0;
                while (at < counts[bank] && asked[bank][at] != wanted)
                    at++;
                asked[bank][at] = wanted;
                counts[bank] += at == counts[bank];
                most = MAX(most, counts[bank]);
            }
        }
        cost.wasted += most - (most > 0);
    }
    return cost;
}

static struct cost cost_of(const struct access *access, struct meter *meter, struct gauge *gauge) {
    bool is_global = access->probe[PROBE_MEMORY] == MEMORY_GLOBAL;
    if (is_global && access->probe[PROBE_PIECE])
        return count_sectors(access, meter);
    word first = __builtin_ctzll(access->mask), start = access->addresses[first], changed = 0, apart = 0;
    for (word lane = 0; lane < access->watcher->lanes; lane += GROUP) {
        group offsets = GROUP_AT(access->addresses + lane) - start;
        changed |= BALLOT(offsets != GROUP_AT(gauge->offsets + lane)) << lane;
        apart |= BALLOT(offsets > 4 * BANKS - 4 - start % 4) << lane;
        GROUP_AT(gauge->offsets + lane) = offsets;
    }
    if (changed & access->mask || gauge->mask != access->mask)
        gauge->known = 0, gauge->mask = access->mask;
    /* No two words of so short a stretch share a bank. */
    if (!is_global && !(apart & access->mask) && access->probe[PROBE_SIZE] <= 4)
        return (struct cost){0};
    word alignment = start & (is_global ? SECTOR - 1 : 3);
    if (!(gauge->known >> alignment & 1))
        gauge->costs[alignment] = is_global ? count_sectors(access, meter) : count_conflicts(access);
    gauge->known |= 1ull << alignment;
    return gauge->costs[alignment];
}

static bool is_worse(word worst, word block, const word *counts) {
    return worst > counts[TRAFFIC_WORST] || (worst == counts[TRAFFIC_WORST] && block < counts[TRAFFIC_BLOCK]);
}

static size_t meter_size(const struct watcher *watcher) {
    return sizeof(struct meter) + watcher->watch->setup[SETUP_PROBES] * sizeof(struct gauge);
}

EVENT(on_traffic) {
    struct access access = access_of(context, number, warp, mask, rows);
    struct watcher *watcher = access.watcher;
    struct meter *meter = watcher->meter ?: (watcher->meter = needed_zeros(watcher, meter_size(watcher)));
    struct gauge *gauge = &meter->gauges[number];
    word *counts = gauge->counts, memory = access.probe[PROBE_MEMORY], piece = access.probe[PROBE_PIECE];
    if (piece <= meter->piece || access.probe[PROBE_GROUP] != meter->instruction || warp != meter->warp) {
        counts[TRAFFIC_REQUESTS]++;
        meter->sectors.count = meter->bytes = 0;
    }
    meter->instruction = access.probe[PROBE_GROUP], meter->piece = piece, meter->warp = warp;
    counts[TRAFFIC_BYTES] += __builtin_popcountll(mask) * access.probe[PROBE_SIZE];
    if (memory == MEMORY_LOCAL)
        return;
    struct cost cost = cost_of(&access, meter, gauge);
    counts[TRAFFIC_NEEDED] += cost.needed, counts[TRAFFIC_WASTED] += cost.wasted;
    if (is_worse(cost.wasted + 1, watcher->block->index, counts)) {
        counts[TRAFFIC_WORST] = cost.wasted + 1, counts[TRAFFIC_BLOCK] = watcher->block->index;
        counts[TRAFFIC_WARP] = warp, counts[TRAFFIC_MASK] = mask;
        memcpy(counts + TRAFFIC_ADDRESSES, rows[0], watcher->lanes * sizeof(word));
    }
}

void add_traffic(struct watcher *watcher) {
    word(*totals)[TRAFFIC_WORDS] = (void *)watcher->watch->setup[SETUP_TRAFFIC_TABLE];
    for (word i = 0; watcher->meter && i < watcher->watch->setup[SETUP_PROBES]; i++) {
        const word *counts = watcher->meter->gauges[i].counts;
        for (word sum = 0; sum < TRAFFIC_WORST; sum++)
            totals[i][sum] += counts[sum];
        if (is_worse(counts[TRAFFIC_WORST], counts[TRAFFIC_BLOCK], totals[i]))
            memcpy(totals[i] + TRAFFIC_WORST, counts + TRAFFIC_WORST, (TRAFFIC_WORDS - TRAFFIC_WORST) * sizeof(word));
    }
    free_zeros(watcher->meter, meter_size(watcher));
}
