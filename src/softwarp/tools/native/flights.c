/* Finds the use of what an asynchronous copy or a wave's load has yet to bring. */
#include "tools.h"

EVENT(on_copy_begun) {
    struct access access = access_of(context, number, warp, mask, rows);
    struct block_state *block = access.watcher->block;
    word size = access.probe[PROBE_SIZE];
    made_once(access.watcher, &block->flights, words_of(&block->shared) * sizeof *block->flights);
    EACH_LANE (lane, mask) {
        for (word at = rows[0][lane]; at < rows[0][lane] + size && at < block->shared.size; at += 4) {
            block->flight_count += !block->flights[at / 4];
            block->flights[at / 4] = (number + 1) * MAX_THREADS + thread_of(&access, lane);
        }
    }
}

void check_flights(const struct access *access) {
    const struct block_state *block = access->watcher->block;
    EACH_LANE (lane, access->mask) {
        word start = access->addresses[lane], flight = 0;
        for (word at = start & -4; at < start + access->probe[PROBE_SIZE]; at += 4)
            flight |= flight ? 0 : block->flights[at / 4];
        if (flight)
            report(access, lane, CHECK_RACE, (word[RECORD_COUNT]){
                [RECORD_ADDRESS] = start, [RECORD_OTHER_PROBE] = flight / MAX_THREADS - 1, [RECORD_EXTENT] = EXTENT_COPY,
                [RECORD_OTHER_BLOCK] = block->index, [RECORD_OTHER_THREAD] = flight % MAX_THREADS});
    }
}

/* Only now is it written, so other threads need a barrier after the wait. */
void land_copy(struct worker *worker, word warp, word mask, const word *addresses) {
    struct watcher *watcher = worker->tool;
    struct block_state *block = watcher->block;
    word flight = 0, landed = 0;
    EACH_LANE (lane, block->flight_count ? mask : 0) {
        word start = addresses[lane], own = start < block->shared.size ? block->flights[start / 4] : 0;
        word end = own ? start + watcher->watch->probes[own / MAX_THREADS - 1][PROBE_SIZE] : 0;
        for (word at = start; at < MIN(end, block->shared.size); at += 4)
            block->flight_count -= block->flights[at / 4] != 0, block->flights[at / 4] = 0;
        if (own && end <= block->shared.size && (!flight || own / MAX_THREADS == flight / MAX_THREADS))
            flight = own, landed |= 1ull << lane;
    }
    word number = flight / MAX_THREADS - 1;
    if (landed)
        check_races(&(struct access){watcher, number, warp, landed, watcher->watch->probes[number], addresses}, &block->shared);
}

EVENT(on_unawaited) {
    struct access access = access_of(context, number, warp, mask, rows);
    report(&access, __builtin_ctzll(mask), CHECK_RACE, (word[RECORD_COUNT]){[RECORD_EXTENT] = EXTENT_LOAD});
}
