/* Follows threads through barriers and collectives, and finds those that do not match. */
#include "tools.h"

static void report_flaw(const struct access *access, word lane, word flaw, word members, word other, word other_thread) {
    if (HAS(access->watcher->watch, BARRIER))
        report(access, lane, CHECK_BARRIER, (word[RECORD_COUNT]){
            [RECORD_ADDRESS] = members, [RECORD_FLAW] = flaw, [RECORD_OTHER_PROBE] = other,
            [RECORD_OTHER_BLOCK] = access->watcher->block->index, [RECORD_OTHER_THREAD] = other_thread});
}

EVENT(on_arrive) {
    struct access access = access_of(context, number, warp, mask, rows);
    struct block_state *block = access.watcher->block;
    word lane = __builtin_ctzll(mask);
    block->warps[warp].barrier = number;
    if (rows[0][lane]) {
        block->warps[warp].at_counted |= mask;
        if (HAS(access.watcher->watch, RACE))
            release(&access, STRENGTH_BLOCK);
        return;
    }
    block->warps[warp].at_barrier |= mask;
    if (!block->barrier)
        block->barrier = number + 1, block->barrier_thread = thread_of(&access, lane);
    word own = access.probe[PROBE_GROUP], first = access.watcher->watch->probes[block->barrier - 1][PROBE_GROUP];
    EACH_LANE (each, own && first && own != first ? mask : 0)
        report_flaw(&access, each, FLAW_DIFFERENT_BARRIERS, 0, block->barrier - 1, block->barrier_thread);
}

/* The first thread to go on shows that the barrier has opened. */
EVENT(on_depart) {
    struct access access = access_of(context, number, warp, mask, rows);
    struct watcher *watcher = access.watcher;
    bool is_counted = rows[0][__builtin_ctzll(mask)];
    watcher->block->warps[warp].at_counted &= ~mask;
    if (!is_counted && !(watcher->block->warps[warp].at_barrier & mask))
        return;
    if (HAS(watcher->watch, RACE))
        is_counted ? pass_counted_barrier(&access) : pass_barrier(watcher);
    for (word i = 0; !is_counted && i < warp_of(watcher, watcher->threads); i++)
        watcher->block->warps[i].at_barrier = watcher->block->barrier = 0;
}

EVENT(on_meet) {
    struct access access = access_of(context, number, warp, mask, rows);
    struct warp_state *state = &access.watcher->block->warps[warp];
    state->meeting |= mask, state->collective = number;
    for (word left = mask, alike; left; left &= ~alike) {
        word members = rows[0][__builtin_ctzll(left)];
        alike = lanes_holding(&access, members, 0);
        EACH_LANE (lane, alike & ~members)
            report_flaw(&access, lane, FLAW_NO_MEMBER, members, ~0ull, 0);
        word others = members & mask & ~alike;
        EACH_LANE (lane, others ? alike & members : 0)
            report_flaw(&access, lane, FLAW_DIFFERENT_MEMBERS, members, number, thread_of(&access, __builtin_ctzll(others)));
    }
}

EVENT(on_part) {
    struct access access = access_of(context, number, warp, mask, rows);
    access.watcher->block->warps[warp].meeting &= ~mask;
    for (word left = access.probe[PROBE_RELEASES] && HAS(access.watcher->watch, RACE) ? mask : 0; left;) {
        word members = rows[0][__builtin_ctzll(left)];
        synchronise_lanes(&access, members);
        left &= ~lanes_holding(&access, members, 0);
    }
}

/* Lanes that wait at a collective are the likelier cause. */
void report_stuck_block(struct watcher *watcher) {
    word flaw = watcher->worker->fault == FAULT_DEADLOCK ? FLAW_DEADLOCK : FLAW_ILLEGAL;
    word warps = watcher->threads / watcher->lanes, current = watcher->worker->context[CONTEXT_WARP];
    for (word i = 0; i < 2 * warps; i++) {
        word warp = (current + i) % warps;
        const struct warp_state *state = &watcher->block->warps[warp];
        word lanes = i < warps ? state->meeting : state->at_barrier | state->at_counted;
        struct access access = {watcher, i < warps ? state->collective : state->barrier, warp};
        if (lanes) {
            report_flaw(&access, __builtin_ctzll(lanes), flaw, 0, ~0ull, 0);
            return;
        }
    }
}
