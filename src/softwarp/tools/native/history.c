/* Finds races between operations: each one that ends is compared with those that it does not follow.

   An operation is kept until the host has waited for it, since all later work then follows it.
   So that memory stays flat, only so many are kept. One that is dropped can hide a race, but not make one. */
#include "tools.h"

#define MOST_PAST 1024
#define MOST_BYTES (256 * MIB)
#define MOST_CLASHES 256

struct past *oldest_past;
static struct past *newest_past;
static size_t past_count, past_bytes;
static word clashes[MOST_CLASHES][CLASH_COUNT], wanted_checks;
static _Atomic size_t clash_count;

enum relation { UNRELATED, CONFLICT, COMMUNICATE };

static bool is_plain(word manner) { return manner == MANNER_READ || manner == MANNER_WRITE; }
static bool only_reads(word manner) { return manner == MANNER_READ || manner == MANNER_POLL; }

/* Of two touches of one byte. Updates of a counter order nothing, unless a fence makes it a lock. */
static enum relation relation_of(word one, word other, bool releases) {
    if (only_reads(one) && only_reads(other))
        return UNRELATED;
    if (one == MANNER_POLL || other == MANNER_POLL)
        return COMMUNICATE;
    if (is_plain(one) || is_plain(other))
        return CONFLICT;
    return releases ? COMMUNICATE : UNRELATED;
}

void note_clash(const word *clash) {
    for (size_t i = 0; i < clash_count; i++) {
        if (clashes[i][CLASH_LABEL] == clash[CLASH_LABEL] && clashes[i][CLASH_OTHER_LABEL] == clash[CLASH_OTHER_LABEL]) {
            clashes[i][CLASH_OCCURRENCES]++;
            return;
        }
    }
    if (clash_count < MOST_CLASHES)
        memcpy(clashes[clash_count++], clash, sizeof *clashes);
}

static bool comes_before(const struct operation *operation, const struct clock *clock) {
    return clock->reached[operation->chain] >= operation->sequence;
}

/* If they communicate, they may have ordered anything. Otherwise `clash` gets a conflict, if there is one. */
static bool communicate(const struct operation *own, bool releases, const struct past *past, word *clash) {
    for (const struct touch *one = own->touches; one; one = one->next) {
        for (const struct touch *other = past->operation.touches; other; other = other->next) {
            enum relation relation = relation_of(one->manner, other->manner, releases || past->releases);
            word address;
            if (!relation || !find_overlap(one, other, &address))
                continue;
            if (relation == COMMUNICATE)
                return true;
            memcpy(clash, (word[CLASH_COUNT]){CHECK_RACE, address, 1, own->label, own->stream, one->manner,
                                              past->operation.label, past->operation.stream, other->manner}, sizeof *clashes);
        }
    }
    return false;
}

static bool is_unordered(const struct operation *own, const struct past *past) {
    return !comes_before(&past->operation, &own->clock) && !comes_before(own, &past->operation.clock);
}

/* The newest go first, since what one of them follows is then known when the older are looked at. */
static void compare_with_past(struct operation *own, bool releases) {
    for (const struct past *past = newest_past; past; past = past->older) {
        word clash[CLASH_COUNT] = {0};
        if (!is_unordered(own, past))
            continue;
        if (communicate(own, releases, past, clash))
            merge_clock(&own->clock, &past->operation.clock);
        else if (clash[CLASH_OCCURRENCES])
            note_clash(clash);
    }
}

static void forget(struct past *past) {
    *(past->older ? &past->older->newer : &oldest_past) = past->newer;
    *(past->newer ? &past->newer->older : &newest_past) = past->older;
    past_count--, past_bytes -= past->bytes;
    free_touches(past->operation.touches);
    free(past);
}

static void remember(const struct operation *own, bool releases, size_t bytes) {
    struct past *past = malloc(sizeof *past);
    if (!past)
        return free_touches(own->touches);
    *past = (struct past){*own, releases, bytes, newest_past};
    *(newest_past ? &newest_past->newer : &oldest_past) = past;
    newest_past = past, past_count++, past_bytes += bytes;
    while (past_count > MOST_PAST || (past_bytes > MOST_BYTES && past_count > 1))
        forget(oldest_past);
}

/* The host may be polling for it. */
static bool signals_host(const struct operation *own, bool releases) {
    for (const struct touch *touch = own->touches; touch; touch = touch->next) {
        const struct region *region = region_at(touch->start);
        if (region && region->was_born_set && (touch->manner == MANNER_SIGNAL || (touch->manner == MANNER_UPDATE && releases)))
            return true;
    }
    return false;
}

/* A copy whose target is none of the device's own allocations. */
static void check_arrival_at_host(const struct operation *own) {
    const struct touch *source = NULL;
    for (const struct touch *touch = own->touches; touch; touch = touch->next) {
        const struct region *region = region_at(touch->start);
        if (touch->manner == MANNER_READ)
            source = touch;
        else if (region && !region->was_born_set)
            return;
    }
    const struct region *region = source ? region_at(source->start) : NULL;
    word address = region && region->has_travelled ? first_travelled(region, source) : 0;
    if (address)
        note_clash((word[CLASH_COUNT]){CHECK_UNINITIALIZED, address, 1, own->label, own->stream});
}

static bool take_touches(struct operation *own, struct watch *watch) {
    bool releases = false;
    own->touches = watch->touches, watch->touches = NULL;
    for (word probe = 0; probe < watch->setup[SETUP_PROBES]; probe++)
        releases |= watch->probes[probe][PROBE_RELEASES] && watch->probes[probe][PROBE_STRENGTH] == STRENGTH_DEVICE;
    return releases;
}

static void finish(struct operation *own, const struct tool *tool, struct clock *of_host) {
    pthread_mutex_lock(&tool_lock);
    bool releases = tool && take_touches(own, (struct watch *)tool);
    size_t bytes = compact(own->touches);
    if (!tool)
        check_arrival_at_host(own);
    if (own->touches && wanted_checks >> CHECK_RACE & 1) {
        compare_with_past(own, releases);
        if (signals_host(own, releases))
            merge_clock(of_host, &own->clock);
        remember(own, releases, bytes);
    } else {
        free_touches(own->touches);
    }
    own->touches = NULL;
    pthread_mutex_unlock(&tool_lock);
}

/* Only when no work is left, since what is under way may have been submitted before the host's wait. */
static void forget_awaited(const struct clock *of_host) {
    pthread_mutex_lock(&tool_lock);
    for (struct past *past = oldest_past, *next; past; past = next) {
        next = past->newer;
        if (comes_before(&past->operation, of_host))
            forget(past);
    }
    pthread_mutex_unlock(&tool_lock);
}

static void touch(struct operation *own, word address, word width, word pitch, word height, word manner) {
    pthread_mutex_lock(&tool_lock);
    const struct region *region = region_at(address);
    struct touch *found = region ? touch_of(&own->touches, region, manner, false) : NULL;
    for (word row = 0; found && row < height && address + row * pitch - region->start < region->size; row++)
        add_range(found, address + row * pitch, width);
    pthread_mutex_unlock(&tool_lock);
}

static bool has_exposed_memory(void) { return exposed_regions && wanted_checks >> CHECK_RACE & 1; }
static bool has_findings(void) { return clash_count; }

EXPORT const struct historian *softwarp_historian(word checks) {
    static const struct historian historian = {
        touch, finish, forget_awaited, has_exposed_memory, set_traps, lift_traps, is_trap, spring_trap, has_findings,
    };
    wanted_checks = checks;
    return &historian;
}

EXPORT word softwarp_take_clash(word *taken) {
    pthread_mutex_lock(&tool_lock);
    bool is_any = clash_count;
    if (is_any) {
        memcpy(taken, clashes[0], sizeof *clashes);
        memmove(clashes[0], clashes[1], --clash_count * sizeof *clashes);
    }
    pthread_mutex_unlock(&tool_lock);
    return is_any;
}
