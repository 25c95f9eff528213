/* Finds races between the host and work that it has not waited for, by closing the pages concerned.

   Only a page in which every byte would be a race is closed. So any fault there is one, and a correct
   program is never disturbed, not even in a system call. */
#include "tools.h"

#include <sys/mman.h>
#include <unistd.h>

#define MOST_TRAPS 256

word exposed_regions;
static struct trap {
    word start, end, label, stream, manner;
    bool is_set;
} traps[MOST_TRAPS];
static _Atomic size_t trap_count;
static atomic_bool are_any_set;

static void add_trap(const struct operation *operation, const struct touch *touch, word start, word end) {
    /* An operation that is repeated needs only one. */
    for (size_t i = 0; i < trap_count; i++)
        if (traps[i].start == start && traps[i].end == end && traps[i].manner == touch->manner)
            return;
    if (start < end && trap_count < MOST_TRAPS) {
        traps[trap_count] = (struct trap){start, end, operation->label, operation->stream, touch->manner, true};
        trap_count++, are_any_set = true;
        mprotect((void *)start, end - start, touch->manner == MANNER_READ ? PROT_READ : PROT_NONE);
    }
}

static void trap_pages(const struct operation *operation, const struct touch *touch, word exposure) {
    word page = getpagesize(), end = touch->start + touch->size, run = (touch->start + touch->low) / page * page, at = run;
    for (; at < touch->start + touch->high; at += page) {
        bool is_whole = exposure == EXPOSURE_OWN_PAGES || (at >= touch->start && at + page <= end);
        if (!is_whole || !covers(touch, MAX(at, touch->start) - touch->start, MIN(at + page, end) - touch->start)) {
            add_trap(operation, touch, run, at);
            run = at + page;
        }
    }
    add_trap(operation, touch, run, at);
}

/* Registered memory that has only been read may be read-only, and must then not be opened for writing. */
static bool can_be_trapped(const struct touch *touch, const struct region *region) {
    bool is_same = region && region->serial == touch->serial && !region->is_freed;
    return is_same && region->exposure > (touch->manner == MANNER_READ ? EXPOSURE_AMONG_OTHERS : EXPOSURE_NONE);
}

/* What was only read comes first, since a page that is also written must end up closed. */
void set_traps(const struct clock *of_host) {
    static const word manners[] = {MANNER_READ, MANNER_WRITE, MANNER_UPDATE};
    pthread_mutex_lock(&tool_lock);
    lift_traps_locked();
    trap_count = 0;
    for (int i = 0; i < 3; i++) {
        for (const struct past *past = oldest_past; past; past = past->newer) {
            const struct operation *operation = &past->operation;
            bool is_awaited = of_host->reached[operation->chain] >= operation->sequence;
            for (const struct touch *touch = is_awaited ? NULL : operation->touches; touch; touch = touch->next)
                if (touch->manner == manners[i] && touch->high && can_be_trapped(touch, region_at(touch->start)))
                    trap_pages(operation, touch, region_at(touch->start)->exposure);
        }
    }
    pthread_mutex_unlock(&tool_lock);
}

static void lift(struct trap *trap) {
    if (trap->is_set)
        mprotect((void *)trap->start, trap->end - trap->start, PROT_READ | PROT_WRITE);
    trap->is_set = false;
}

/* They stay listed, since another thread may have just met one. */
void lift_traps_locked(void) {
    for (size_t i = 0; are_any_set && i < trap_count; i++)
        lift(&traps[i]);
    are_any_set = false;
}

void lift_traps(void) {
    if (are_any_set) {
        pthread_mutex_lock(&tool_lock);
        lift_traps_locked();
        pthread_mutex_unlock(&tool_lock);
    }
}

/* Before the memory goes, after which a fault there is a real one. */
void forget_traps_in(word start, word size) {
    lift_traps_locked();
    for (size_t i = 0; i < trap_count; i++)
        if (traps[i].start < start + size && start < traps[i].end)
            traps[i].end = traps[i].start;
}

static bool holds(const struct trap *trap, word address) { return address - trap->start < trap->end - trap->start; }

bool is_trap(word address) {
    for (size_t i = 0; i < trap_count; i++)
        if (holds(&traps[i], address))
            return true;
    return false;
}

/* The last that was set decides how the page is closed. */
void spring_trap(word address, word label) {
    pthread_mutex_lock(&tool_lock);
    bool is_told = false;
    for (size_t i = trap_count; i--;) {
        struct trap *trap = &traps[i];
        if (!trap->is_set || !holds(trap, address))
            continue;
        word manner = trap->manner == MANNER_READ ? MANNER_WRITE : MANNER_UPDATE;
        if (!is_told)
            note_clash((word[CLASH_COUNT]){CHECK_RACE, address, 1, label, 0, manner, trap->label, trap->stream, trap->manner});
        is_told = true;
        lift(trap);
    }
    pthread_mutex_unlock(&tool_lock);
}
