/* What the parts of the checks and the profiler share. The numbers come from abi/tools.py. */
#pragma once

#include "../../devices/native/runtime.h"

#include <stdlib.h>
#include <string.h>

#define MAX_THREADS 1024
#define GROUP 8 /* lanes that are looked at together */
#define WHOLE_GROUP 0xFFull
#define HAS(watch, check) ((watch)->setup[SETUP_CHECKS] >> CHECK_##check & 1)
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define MIN(a, b) ((a) < (b) ? (a) : (b))

typedef word group __attribute__((ext_vector_type(GROUP), aligned(8)));
typedef bool opinions __attribute__((ext_vector_type(GROUP)));
typedef word (*operand_rows)[MAX_LANES];
#define BALLOT(comparison) ((word)__builtin_bit_cast(uint8_t, __builtin_convertvector(comparison, opinions)))
#define GROUP_AT(pointer) (*(group *)(pointer))
#define IOTA ((group){0, 1, 2, 3, 4, 5, 6, 7})

/* A variable, or an object of the kernels' heap. */
struct part {
    word start, size, maker, freer;
};

/* An allocation, or a block's shared memory. The shadows have an entry for each word of 4 bytes. */
struct region {
    word start, size;
    struct part *parts; /* if it has any, then only these may be touched */
    size_t part_count, part_capacity;
    bool has_parts, is_heap, is_freed, all_set;
    bool was_born_set;  /* as is memory that the host can read */
    bool has_travelled; /* a kernel has copied unset bytes to it */
    word exposure, serial;
    uint8_t *set; /* a bit for each byte */
    word *writes; /* the stamps of reads follow these */
    word writable_since; /* the time of the last launch that was expected to write to it */
    struct region *next_retired;
};

/* The bytes of one region that an operation touches in one manner. */
struct touch {
    struct touch *next;
    word serial, start, size, manner;
    word low, high; /* offsets, outside which it has none */
    word *bits;     /* one for each byte, or NULL if it has all between those */
};

/* An operation that has ended, and that later ones may yet race with. */
struct past {
    struct operation operation;
    bool releases;
    size_t bytes;
    struct past *older, *newer;
};

/* Up to which time a thread has seen what was released: in its block, and anywhere. */
struct knowledge {
    word block, device;
    word updated;  /* by an atomic with no fence after it, which serves all but plain loads */
    word observed; /* and what a fence would add */
};

struct warp_state {
    word at_barrier, at_counted, meeting; /* lanes */
    word barrier, collective; /* probes */
    word synchronised;        /* when all of its lanes last were */
    word (*pairs)[MAX_LANES]; /* and each pair, if ever only some were */
};

struct block_state {
    struct block_state *next_spare, *next;
    word index;
    word started, resumed, last_barrier; /* times */
    word barrier, barrier_thread;        /* the first to arrive: one more than its probe */
    struct region shared;
    uint32_t *flights; /* for each word that a copy has yet to land in: one more than its probe, and its thread */
    word flight_count;
    word shared_stores, looked_at_stores, set_start; /* the last is that of a part that is wholly set, plus one */
    uint8_t *stacks; /* a state for each byte of each thread's */
    struct warp_state *warps;
    bool has_learned;
    struct knowledge *threads, common, gathered;
};

/* One instrumented launch. */
struct watch {
    struct tool tool;
    word setup[SETUP_COUNT];
    const word (*probes)[PROBE_COUNT];
    struct part *shared_parts;
    struct block_state *blocks;
    struct watcher *watchers;
    struct touch *touches;
    word ordered_since;
    bool writes_anywhere;
    word (**found)[RECORD_COUNT]; /* for each probe, a record for each check */
    word **unset_at;              /* for each probe, the address that each thread last found unset */
};

/* One worker's share of it. */
struct watcher {
    struct watch *watch;
    struct worker *worker;
    struct block_state *block, *spare;
    struct watcher *next;
    word lanes, threads;
    word time, lease_end, lease; /* each worker has times of its own, and so needs no lock to tick */
    _Atomic word accesses;
    atomic_bool awaits_others;
    struct extras *extras;
    word (*slots)[SLOT_COUNT];
    word *tallies;
    struct meter *meter;
};

/* What one warp does at one probe. */
struct access {
    struct watcher *watcher;
    word number, warp, mask;
    const word *probe, *addresses;
    operand_rows values;
    struct block_state *remote; /* another block of the cluster, whose shared memory it is */
    word consecutive, alike; /* full groups of lanes: with words that follow each other, or one plain read */
};

static inline struct watcher *watcher_of(word *context) { return ((struct worker *)context)->tool; }

static inline struct access access_of(word *context, word number, word warp, word mask, operand_rows rows) {
    struct watcher *watcher = watcher_of(context);
    return (struct access){watcher, number, warp, mask, watcher->watch->probes[number], rows[0], rows + 1};
}

static inline word thread_of(const struct access *access, word lane) {
    return access->warp * access->watcher->lanes + lane;
}

static inline word warp_of(const struct watcher *watcher, word thread) { return thread >> __builtin_ctzll(watcher->lanes); }

static inline word lanes_holding(const struct access *access, word value, unsigned ignored_bits) {
    word found = 0;
    for (word lane = 0; lane < access->watcher->lanes; lane += GROUP)
        found |= BALLOT((GROUP_AT(access->addresses + lane) ^ value) < 1ull << ignored_bits) << lane;
    return found & access->mask;
}

/* Which of a word's four bytes an access touches. */
static inline unsigned bytes_in(word word_address, word start, word size) {
    word first = MAX(start, word_address) - word_address, end = MIN(start + size - word_address, 4);
    return (1u << end) - (1u << first);
}

static inline word word_index(const struct region *region, word address) { return address / 4 - region->start / 4; }

#define EVENT(name) void name(word *context, word number, word warp, word mask, operand_rows rows)

/* launch.c */
extern pthread_mutex_t tool_lock;
_Noreturn void give_up(const struct watcher *watcher);
void *zeros(size_t size);
void *needed_zeros(const struct watcher *watcher, size_t size);
void *made_once(const struct watcher *watcher, void *place, size_t size);
void free_zeros(void *start, size_t size);

/* findings.c */
void report(const struct access *access, word lane, word check, const word *details);
bool has_reported(const struct access *access, word check);
void free_findings(struct watch *watch);

/* regions.c */
extern unsigned running_watches;
struct region *region_at(word address);
struct part *part_near(const struct region *region, word address);
size_t words_of(const struct region *region);
bool make_stamps(struct region *region);
void free_shadows(struct region *region);
void free_retired_regions(void);
void drop_all_stamps(void);
void expect_writes(struct watch *watch);

/* touches.c */
struct touch *touch_of(struct touch **list, const struct region *region, word manner, bool is_for_kernel);
void add_range(struct touch *touch, word address, word size);
void note_run(struct touch *touch, word low, word high);
void note_lanes(const struct access *access, struct touch *touch);
bool find_overlap(const struct touch *one, const struct touch *other, word *address);
bool covers(const struct touch *touch, word low, word high);
size_t compact(struct touch *list);
void free_touches(struct touch *list);

/* history.c */
extern struct past *oldest_past;
void note_clash(const word *clash);

/* traps.c */
extern word exposed_regions;
void set_traps(const struct clock *of_host), lift_traps(void), lift_traps_locked(void), spring_trap(word address, word label);
void forget_traps_in(word start, word size);
bool is_trap(word address);

/* bounds.c */
EVENT(on_access);
word look_up(const struct access *access, word lane, word *slot, word *details);
void end_quiet_in_shared(struct watcher *watcher);

/* heap_objects.c */
EVENT(on_allocated);
EVENT(on_freeing);

/* stacks.c */
EVENT(on_frame);
void unset_in_stack(const struct access *access, word lane);
void check_stacks(struct access *access, word *refused, word *unset);

/* unset.c */
EVENT(on_use);
EVENT(on_stored_unset);
bool is_wholly_set(const struct region *region, word start, word size);
word check_unset(const struct access *access, struct region *region);
void found_unset(const struct access *access, word lane);
word first_travelled(const struct region *region, const struct touch *touch);
void mark_bytes(struct region *region, word start, word size, bool is_set);

/* races.c */
void check_races(const struct access *access, struct region *region);
void forget_accesses(struct region *region, word start, word size);
void forget_all_accesses(void);
struct extras *take_extras(void);
void return_extras(struct extras *extras);

/* flights.c */
EVENT(on_copy_begun);
EVENT(on_unawaited);
void check_flights(const struct access *access);
void begin_flight(const struct access *access, struct block_state *block, word thread, word start, word size);
void end_flight(struct block_state *block, word start, word size);
void land_copy(struct worker *worker, word warp, word mask, const word *addresses);

/* engines.c */
EVENT(on_engine_called);
bool use_in_bulk(struct worker *worker, word cause, word use, word address, word size);

/* nans.c */
EVENT(on_made_nan);

/* order.c */
extern word launch_time;
void begin_order(void);
void resume_order(struct watcher *watcher, bool is_new);
void leave_order(const struct watcher *watcher);
word block_at(word time);
bool is_ordered(const struct watcher *watcher, word block, word earlier, word time, word thread, bool needs_fence);
void observe(const struct access *access, word lane, word time);
void release(const struct access *access, word strength);
void pass_barrier(struct watcher *watcher);
void pass_counted_barrier(const struct access *access);
void synchronise_lanes(const struct access *access, word members);
EVENT(on_fence);
EVENT(on_acquired_all);

/* barriers.c */
EVENT(on_arrive);
EVENT(on_depart);
EVENT(on_meet);
EVENT(on_part);
void report_stuck_block(struct watcher *watcher);

/* traffic.c */
EVENT(on_traffic);
void add_traffic(struct watcher *watcher);
