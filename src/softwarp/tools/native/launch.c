/* The life of an instrumented launch, and of its workers' and blocks' state. */
#include "tools.h"

#include <sys/mman.h>

#define SMALLEST_MAPPED (64 * KIB)

pthread_mutex_t tool_lock = PTHREAD_MUTEX_INITIALIZER;

static EVENT((*const events[EVENT_COUNT])) = {
    [EVENT_ACCESS] = on_access,   [EVENT_TRAFFIC] = on_traffic,     [EVENT_USE] = on_use,
    [EVENT_FRAME] = on_frame,     [EVENT_ALLOCATED] = on_allocated, [EVENT_FREEING] = on_freeing,
    [EVENT_FENCE] = on_fence,     [EVENT_ARRIVE] = on_arrive,       [EVENT_DEPART] = on_depart,
    [EVENT_MEET] = on_meet,       [EVENT_PART] = on_part,           [EVENT_COPY_BEGUN] = on_copy_begun,
    [EVENT_UNAWAITED] = on_unawaited, [EVENT_STORED_UNSET] = on_stored_unset, [EVENT_MADE_NAN] = on_made_nan,
    [EVENT_ENGINE_CALLED] = on_engine_called, [EVENT_ACQUIRED_ALL] = on_acquired_all,
};

_Noreturn void give_up(const struct watcher *watcher) {
    word *context = watcher->worker->context;
    ((void (*)(word *, word))context[CONTEXT_FAIL])(context, FAULT_NO_RESOURCES);
    abort();
}

/* Large ones cost only the pages that are written. */
void *zeros(size_t size) {
    if (size < SMALLEST_MAPPED)
        return calloc(1, size + 1);
    void *start = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (start == MAP_FAILED)
        return NULL;
    madvise(start, size, MADV_NOHUGEPAGE);
    return start;
}

void *needed_zeros(const struct watcher *watcher, size_t size) {
    void *start = zeros(size);
    if (!start)
        give_up(watcher);
    return start;
}

/* `place` is a pointer, which gets zeros unless another worker has given it some. */
void *made_once(const struct watcher *watcher, void *place, size_t size) {
    void *found = __atomic_load_n((void **)place, __ATOMIC_ACQUIRE), *made = found ? NULL : needed_zeros(watcher, size);
    if (!found && __atomic_compare_exchange_n((void **)place, &found, made, false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE))
        return made;
    free_zeros(made, size);
    return found;
}

void free_zeros(void *start, size_t size) {
    if (size < SMALLEST_MAPPED)
        free(start);
    else if (start)
        munmap(start, size);
}

static void begin(struct worker *worker) {
    struct watch *watch = (struct watch *)worker->launch->words[LAUNCH_TOOL];
    const word *launch = worker->launch->words, *setup = watch->setup;
    size_t words = setup[SETUP_PROBES] * SLOT_COUNT + setup[SETUP_TALLIES];
    struct watcher *watcher = calloc(1, sizeof *watcher + words * sizeof(word));
    if (!watcher)
        give_up(&(struct watcher){.worker = worker});
    *watcher = (struct watcher){watch, worker, .lanes = launch[LAUNCH_LANES], .slots = (void *)(watcher + 1)};
    watcher->threads = launch[LAUNCH_WARPS] * watcher->lanes;
    watcher->tallies = watcher->slots[setup[SETUP_PROBES]];
    worker->tool = watcher;
    worker->context[CONTEXT_EVENTS] = (word)events;
    worker->context[CONTEXT_SLOTS] = (word)watcher->slots;
    worker->context[CONTEXT_TALLIES] = (word)watcher->tallies;
    pthread_mutex_lock(&tool_lock);
    running_watches++;
    watcher->next = watch->watchers, watch->watchers = watcher;
    watcher->extras = HAS(watch, RACE) ? take_extras() : NULL;
    /* A launch that gave way to another begins afresh, since the order of only one is kept. */
    if (HAS(watch, RACE) && (!watch->ordered_since || watch->ordered_since != launch_time)) {
        begin_order();
        watch->ordered_since = launch_time;
        expect_writes(watch);
    }
    pthread_mutex_unlock(&tool_lock);
    if (HAS(watch, RACE) && !watcher->extras)
        give_up(watcher);
}

static struct block_state *new_block(struct watcher *watcher) {
    struct watch *watch = watcher->watch;
    const word *launch = watcher->worker->launch->words;
    size_t warps = launch[LAUNCH_WARPS] * sizeof(struct warp_state);
    struct block_state *block = calloc(1, sizeof *block + warps + watcher->threads * sizeof(struct knowledge));
    if (!block)
        give_up(watcher);
    block->warps = (struct warp_state *)(block + 1);
    block->threads = (struct knowledge *)((char *)block->warps + warps);
    block->shared = (struct region){0, launch[LAUNCH_STATIC_SHARED] + launch[LAUNCH_DYNAMIC_SHARED],
                                    watch->shared_parts, watch->setup[SETUP_SHARED_PARTS], .has_parts = true};
    pthread_mutex_lock(&tool_lock);
    block->next = watch->blocks;
    watch->blocks = block;
    pthread_mutex_unlock(&tool_lock);
    return block;
}

static void follow_block(struct worker *worker, bool is_new) {
    struct watcher *watcher = worker->tool;
    if (is_new) {
        struct block_state *block = worker->block->tool = watcher->spare ?: new_block(watcher);
        watcher->spare = block->next_spare;
        block->index = worker->block_index;
        for (size_t i = 0; block->shared.set && i < block->shared.part_count; i++)
            mark_bytes(&block->shared, block->shared.parts[i].start, block->shared.parts[i].size, false);
        if (block->flight_count)
            memset(block->flights, 0, words_of(&block->shared) * sizeof *block->flights);
        block->flight_count = block->set_start = 0, block->shared_stores++;
    }
    watcher->block = worker->block->tool;
    if (HAS(watcher->watch, UNINITIALIZED))
        end_quiet_in_shared(watcher);
    if (HAS(watcher->watch, RACE))
        resume_order(watcher, is_new);
}

static void finish_block(struct worker *worker) {
    struct watcher *watcher = worker->tool;
    watcher->block->next_spare = watcher->spare;
    watcher->spare = watcher->block;
}

static void end(struct worker *worker) {
    struct watcher *watcher = worker->tool;
    if (!watcher)
        return;
    const word *setup = watcher->watch->setup;
    if (worker->fault == FAULT_DEADLOCK || worker->fault == FAULT_ILLEGAL_BARRIER)
        report_stuck_block(watcher);
    pthread_mutex_lock(&tool_lock);
    for (word i = 0; i < setup[SETUP_TALLIES]; i++)
        ((word *)setup[SETUP_TALLY_TABLE])[i] += watcher->tallies[i];
    add_traffic(watcher);
    struct watcher **link = &watcher->watch->watchers;
    while (*link != watcher)
        link = &(*link)->next;
    *link = watcher->next;
    if (watcher->extras)
        leave_order(watcher), return_extras(watcher->extras);
    if (--running_watches == 0)
        free_retired_regions();
    pthread_mutex_unlock(&tool_lock);
    free(watcher);
    worker->tool = NULL;
}

/* The tables that `setup` points to must last until softwarp_unwatch. */
EXPORT struct watch *softwarp_watch(const word *setup) {
    size_t parts = setup[SETUP_SHARED_PARTS], probes = setup[SETUP_PROBES];
    struct watch *watch = calloc(1, sizeof *watch + parts * sizeof(struct part) + 2 * probes * sizeof(void *));
    if (!watch)
        return NULL;
    watch->tool = (struct tool){begin, follow_block, finish_block, end, land_copy, use_in_bulk, setup[SETUP_SUITS_MANY_WORKERS]};
    memcpy(watch->setup, setup, sizeof watch->setup);
    watch->probes = (void *)setup[SETUP_PROBE_TABLE];
    watch->shared_parts = (struct part *)(watch + 1);
    watch->found = (void *)(watch->shared_parts + parts);
    watch->unset_at = (void *)(watch->found + probes);
    const word *listed = (word *)setup[SETUP_SHARED_TABLE];
    for (size_t i = 0; i < parts; i++)
        watch->shared_parts[i] = (struct part){listed[2 * i], listed[2 * i + 1]};
    return watch;
}

EXPORT void softwarp_unwatch(struct watch *watch, word warps, word stack_bytes) {
    for (struct block_state *block = watch->blocks, *next; block; block = next) {
        next = block->next;
        free_shadows(&block->shared);
        free_zeros(block->flights, words_of(&block->shared) * sizeof *block->flights);
        free_zeros(block->stacks, stack_bytes);
        for (word i = 0; i < warps; i++)
            free(block->warps[i].pairs);
        free(block);
    }
    free_touches(watch->touches);
    free_findings(watch);
    free(watch);
}
