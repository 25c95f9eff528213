/* Finds the use of what an asynchronous copy or a wave's load has yet to bring. */
#include "tools.h"

void begin_flight(const struct access *access, struct block_state *block, word thread, word start, word size) {
    made_once(access->watcher, &block->flights, words_of(&block->shared) * sizeof *block->flights);
    for (word at = start; at < MIN(start + size, block->shared.size); at += 4) {
        block->flight_count += !block->flights[at / 4];
        block->flights[at / 4] = (access->number + 1) * MAX_THREADS + thread;
    }
}

void end_flight(struct block_state *block, word start, word size) {
    for (word at = start; block->flight_count && at < MIN(start + size, block->shared.size); at += 4)
        block->flight_count -= block->flights[at / 4] != 0, block->flights[at / 4] = 0;
}

EVENT(on_copy_begun) {
    struct access access = access_of(context, number, warp, mask, rows);
    EACH_LANE (lane, mask)
        begin_flight(&access, access.watcher->block, thread_of(&access, lane), offset_in_block(rows[0][lane]), access.probe[PROBE_SIZE]);
}

void check_flights(const struct access *access) {
    const struct block_state *block = access->watcher->block;
    EACH_LANE (lane, access->mask) {
        word start = access->addresses[lane], flight = 0;
        for (word at = start & -4; at < start + access->probe[PROBE_SIZE]; at += 4)
            flight |= flight ? 0 : block->flights[at / 4];
        word extent = flight ? access->watcher->watch->probes[flight / MAX_THREADS - 1][PROBE_GROUP] ?: EXTENT_COPY : 0;
        if (flight)
            report(access, lane, CHECK_RACE, (word[RECORD_COUNT]){
                [RECORD_ADDRESS] = start, [RECORD_OTHER_PROBE] = flight / MAX_THREADS - 1, [RECORD_EXTENT] = extent,
                [RECORD_OTHER_BLOCK] = block->index, [RECORD_OTHER_THREAD] = flight % MAX_THREADS});
    }
}

/* Only now is it written, so other threads need a barrier after the wait. */
void land_copy(struct worker *worker, word warp, word mask, const word *addresses) {
    struct watcher *watcher = worker->tool;
    struct block_state *block = watcher->block;
    word flight = 0, landed = 0, offsets[MAX_LANES] = {0};
    EACH_LANE (lane, block->flight_count ? mask : 0) {
        word start = offsets[lane] = offset_in_block(addresses[lane]), own = start < block->shared.size ? block->flights[start / 4] : 0;
        word end = own ? start + watcher->watch->probes[own / MAX_THREADS - 1][PROBE_SIZE] : 0;
        end_flight(block, start, own ? end - start : 0);
        if (own && end <= block->shared.size && (!flight || own / MAX_THREADS == flight / MAX_THREADS))
            flight = own, landed |= 1ull << lane;
    }
    word number = flight / MAX_THREADS - 1;
    if (landed)
        check_races(&(struct access){watcher, number, warp, landed, watcher->watch->probes[number], offsets}, &block->shared);
}

EVENT(on_unawaited) {
    struct access access = access_of(context, number, warp, mask, rows);
    report(&access, __builtin_ctzll(mask), CHECK_RACE, (word[RECORD_COUNT]){[RECORD_EXTENT] = access.probe[PROBE_GROUP] ?: EXTENT_LOAD});
}
