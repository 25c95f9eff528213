/* Local memory. Each byte of a thread's stack is outside any frame, unset, or set. */
#include "tools.h"

enum { OUTSIDE, UNSET, SET };

static word stack_size(const struct watcher *watcher) { return watcher->worker->launch->words[LAUNCH_STACK_SIZE]; }

static uint8_t *stack_of(const struct access *access, word lane) {
    struct watcher *watcher = access->watcher;
    if (!watcher->block->stacks)
        watcher->block->stacks = needed_zeros(watcher, watcher->threads * stack_size(watcher));
    return watcher->block->stacks + thread_of(access, lane) * stack_size(watcher);
}

EVENT(on_frame) {
    struct access access = access_of(context, number, warp, mask, rows);
    word limit = stack_size(access.watcher);
    EACH_LANE (lane, mask) {
        word start = MIN(rows[0][lane], limit), size = MIN(rows[1][lane], limit - start);
        memset(stack_of(&access, lane) + start, UNSET, size);
        memset(stack_of(&access, lane) + start + size, OUTSIDE, MIN(access.probe[PROBE_SIZE], limit - start - size));
    }
}

/* The frame that holds the address, or else the last one before it. */
static void describe_frame(const uint8_t *stack, word limit, word address, word *details) {
    word start = (int64_t)address < 0 ? 0 : MIN(address, limit - 1), end;
    while (start && stack[start] == OUTSIDE)
        start--;
    for (end = start; end < limit && stack[end] != OUTSIDE;)
        end++;
    while (start && stack[start - 1] != OUTSIDE)
        start--;
    details[RECORD_OBJECT] = start, details[RECORD_OBJECT_SIZE] = end - start;
}

void check_stacks(struct access *access, word *refused, word *unset) {
    const struct watch *watch = access->watcher->watch;
    word size = access->probe[PROBE_SIZE], limit = stack_size(access->watcher);
    EACH_LANE (lane, access->mask) {
        word address = access->addresses[lane];
        uint8_t *stack = stack_of(access, lane), least = address < limit && size <= limit - address ? SET : OUTSIDE;
        uint8_t most = OUTSIDE;
        for (word i = 0; i < size && least != OUTSIDE; i++)
            least = MIN(least, stack[address + i]), most = MAX(most, stack[address + i]);
        if (least == OUTSIDE && HAS(watch, OUT_OF_BOUNDS)) {
            word details[RECORD_COUNT] = {[RECORD_ADDRESS] = address};
            if (limit)
                describe_frame(stack, limit, address, details);
            report(access, lane, CHECK_OUT_OF_BOUNDS, details);
            *refused |= 1ull << lane;
        } else if (least == UNSET && HAS(watch, UNINITIALIZED)) {
            if (most == UNSET && access->probe[PROBE_READS]) {
                found_unset(access, lane);
                *unset |= 1ull << lane;
            }
            if (access->probe[PROBE_WRITES])
                memset(stack + address, SET, size);
        }
    }
}

void unset_in_stack(const struct access *access, word lane) {
    word address = access->addresses[lane], limit = stack_size(access->watcher);
    for (word i = 0; address < limit && i < MIN(access->probe[PROBE_SIZE], limit - address); i++)
        stack_of(access, lane)[address + i] = MIN(stack_of(access, lane)[address + i], UNSET);
}
