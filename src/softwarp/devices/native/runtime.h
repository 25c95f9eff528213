/* What runs a kernel on one worker, below the core and without its lock. The numbers come from
   abi/kernels.py. The files depend on each other in the order of their sections. */
#pragma once

#include <pthread.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <time.h>

#define EXPORT __attribute__((visibility("default")))
#define EACH_LANE(lane, mask)                                                                      \
    for (uint64_t lanes_ = (mask), lane; lanes_ && (lane = __builtin_ctzll(lanes_), true);         \
         lanes_ &= lanes_ - 1)

typedef uint64_t word;

static inline word round_up(word size, word unit) { return (size + unit - 1) / unit * unit; }

static inline word now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000000ull + time.tv_nsec;
}

#define MOST_WARPS 32

/* One warp of a scheduled block. A lane that is in none of the masks has exited. */
struct warp {
    word ready, yielded, converging, rejoining, at_barrier;
    word stalled;      /* those that yielded because nothing had changed */
    word only_arrives; /* those at a barrier that need not wait for it */
    bool is_whole;     /* it is at a plain barrier, which its frame names, and lane 0 stands for all */
    bool is_held;      /* by the debugger */
    int barrier;       /* the one that the whole warp waits for, or -1 */
    word result;
    uint32_t point[MAX_LANES], tag[MAX_LANES];
    uint32_t brought[WAIT_WORDS][MAX_LANES];
    uint32_t received[WAIT_WORDS][MAX_LANES];
    uint32_t words; /* the rows of `brought` that are in use */
};

struct barrier {
    uint32_t warps, needed; /* `needed` is 0 for all that have not exited */
    uint32_t in_favour, voters;
};

/* A block that has started. All of it is here, so that it can be parked and moved. */
struct block {
    struct block *next;
    size_t mapped;
    word index, rounds;
    word fingerprint; /* of its state, when it was last parked in a crowded launch */
    uint32_t live_warps;
    bool is_in_step; /* all of those are whole and ready, so the kernel can go round them itself */
    /* Without clusters, it is one by itself. Only the first block of each knows the others. */
    struct block *leader, *mates[LARGEST_CLUSTER];
    uint32_t rank, cluster_arrivals[MOST_WARPS];
    word vain_lanes;  /* of the running warp: those that have found an mbarrier or the cluster not ready */
    word vain_rounds; /* in a row, in which its warps have done nothing else */
    bool uses_engines;
    struct engine_state *engine_state;
    bool has_copied;
    struct copy_queue *copy_queues;
    bool has_effects; /* outside itself; only the interpreter says so */
    struct barrier barriers[BARRIERS];
    struct warp *warps;
    char *frames, *scratch, *saved_shared;
    void *tool;
};

struct text {
    char *bytes;
    size_t size, capacity;
};

/* What kernels have printed, until the host takes it. */
struct output {
    pthread_mutex_t lock;
    struct text text;
    _Atomic word untaken;
};

struct launch {
    word blocks; /* or clusters, if it has any; likewise in all its counts */
    struct output *output;
    /* Under the core's lock. */
    word outcome[OUTCOME_TRACE + TRACE_DEPTH];
    unsigned workers;
    atomic_bool is_queued;
    /* Under its own. */
    pthread_mutex_t lock;
    struct block *parked, *last_parked;
    struct block *_Atomic abandoned; /* by the interpreter, so they must start again */
    word resident_limit, quiet_turns;
    _Atomic word parked_count, fruitless_turns, finished_blocks;
    _Atomic word stuck_since; /* when all that fit on the device were first seen to go round in circles, or 0 */
    _Alignas(64) _Atomic word next_block;
    _Alignas(64) word words[LAUNCH_COUNT];
    char arguments[];
};

struct worker {
    /* First, since a kernel's context is how its calls find the worker. */
    _Alignas(64) word context[CONTEXT_COUNT];
    char arguments[MAX_ARGUMENT_SIZE];
    struct node *node; /* under the core's lock */
    struct launch *launch;
    struct block *block;
    word block_index, device, peers, joined_at;
    /* For the interpreter. */
    const void *instruction, *calling_instruction;
    word polls, charged_at;
    void (*reconsider_tier)(struct worker *worker);
    bool (*should_give_way)(const struct worker *worker);
    void *(*reachable_pointer)(const struct worker *worker, word address); /* or else it faults */
    bool (*is_in_arena)(word address);
    word ranges[RANGE_SLOTS][2];
    char *shared, *stack, *signal_stack;
    size_t shared_size, shared_reach, stack_size;
    struct text line, string; /* for printing.c */
    word open_ranks;          /* a bit for each block of the cluster whose shared memory is there */
    word cause;               /* by which the checks know the instruction that calls an engine, or 0 */
    word finder;              /* 1 more than the thread in which the checks have found something new, or 0 */
    char reason[256];         /* for a fault */
    jmp_buf escape;
    volatile bool in_kernel;
    volatile word fault, fault_address;
    word trace[TRACE_DEPTH], traced;
    void *tool;
    struct {
        word entries[DEFERRED_SUMS][2], size;
    } sums;
};

/* How the checks and the profiler, which are a library of their own, follow each worker. */
struct tool {
    void (*begin)(struct worker *worker);
    void (*enter_block)(struct worker *worker, bool is_new);
    void (*finish_block)(struct worker *worker);
    void (*end)(struct worker *worker); /* also after a fault */
    void (*land_copy)(struct worker *worker, word warp, word mask, const word *addresses);
    bool (*use_in_bulk)(struct worker *worker, word cause, word use, word address, word size);
    bool suits_many_workers; /* though the launch is serial */
};

static inline const struct tool *tool_of(const struct launch *launch) {
    return (const struct tool *)launch->words[LAUNCH_TOOL];
}

/* How the debugger, which is a library of its own, follows a launch. */
struct debugger {
    void (*begin)(struct worker *worker), (*fail)(struct worker *worker);
    bool (*holds)(struct worker *worker, word point, word mask); /* or else the lanes go on */
    void (*serve)(struct worker *worker, word service, word mask, word (*rows)[MAX_LANES]);
    _Atomic bool may_compile;
};

static inline struct debugger *debugger_of(const struct launch *launch) { return (struct debugger *)launch->words[LAUNCH_DEBUGGER]; }

/* The library for bulk copies and tensor cores, which is built only for kernels that need it. */
struct engines {
    void (*serve)(struct worker *worker, word service, word mask, word (*rows)[MAX_LANES], word operands);
    void (*finish_block)(struct worker *worker);
};

static inline const struct engines *engines_of(const struct launch *launch) { return (const struct engines *)launch->words[LAUNCH_ENGINES]; }
static inline bool is_of_engine(word service) { return service >= SERVICE_POLL_BARRIER; }

static inline _Noreturn void fail_because(struct worker *worker, word fault, const char *format, ...) {
    va_list values;
    va_start(values, format);
    vsnprintf(worker->reason, sizeof worker->reason, format, values);
    va_end(values);
    ((void (*)(word *, word))worker->context[CONTEXT_FAIL])(worker->context, fault);
    __builtin_unreachable();
}

static inline size_t shared_size(const struct launch *launch) { return launch->words[LAUNCH_STATIC_SHARED] + launch->words[LAUNCH_DYNAMIC_SHARED]; }
static inline word cluster_side(const word *launch, int axis) { return launch[LAUNCH_CLUSTER_SHAPE] >> 8 * axis & 0xFF ?: 1; }
static inline word cluster_size(const word *launch) { return cluster_side(launch, 0) * cluster_side(launch, 1) * cluster_side(launch, 2); }
static inline uint32_t offset_in_block(uint32_t address) { return address & ((1u << RANK_AT) - 1); }
static inline uint32_t in_block(uint32_t address, uint32_t rank) { return offset_in_block(address) | rank << RANK_AT; }
static inline bool has_ended(const struct worker *worker, word rank) { return !(worker->open_ranks >> rank & 1); }

static inline void note_poll(struct block *block, word lanes, bool is_ready) {
    if (is_ready)
        block->vain_rounds = 0;
    else
        block->vain_lanes |= lanes;
}

/* Whether all of the cluster's warps have long waited for what only they could do. A wait may give up
   after some tries, so one round does not prove that. */
static inline bool is_stuck(const struct worker *worker, word patience) {
    EACH_LANE (rank, worker->open_ranks)
        if (worker->block->leader->mates[rank]->vain_rounds < patience * 50000)
            return false;
    return true;
}

/* The order that CUDA promises. Work is dealt to chains, in each of which all is ordered. A clock has
   the sequence number of the last node of each chain that is known to come before. */
#define CHAINS 64
struct clock { word reached[CHAINS]; };

static inline void merge_clock(struct clock *clock, const struct clock *more) {
    for (int chain = 0; chain < CHAINS; chain++)
        clock->reached[chain] = clock->reached[chain] > more->reached[chain] ? clock->reached[chain] : more->reached[chain];
}

/* A node as the checks see it. */
struct operation {
    const struct historian *historian;
    word label, stream, chain, sequence;
    struct clock clock;
    struct touch *touches;
};

/* How the checks look for races between operations. The core calls these under its lock. */
struct historian {
    void (*touch)(struct operation *, word address, word width, word pitch, word height, word manner);
    void (*finish)(struct operation *, const struct tool *, struct clock *of_host);
    void (*forget_awaited)(const struct clock *of_host);
    bool (*has_exposed_memory)(void);
    /* Until they are lifted, the host faults where it would race with finished work. */
    void (*set_traps)(const struct clock *of_host), (*lift_traps)(void);
    bool (*is_trap)(word address); /* these two come from a signal's handler */
    void (*spring_trap)(word address, word label);
    bool (*has_findings)(void);
};

/* faults.c */
#define STACK_GUARD (1 * MIB)
void adopt_thread(struct worker *worker);
void install_fault_handlers(bool unless_installed);
void remove_fault_handlers(void);
_Noreturn void fail(word *context, word fault);
void poll_stop(struct worker *worker);

/* worker_memory.c */
#define NARROW_SHARED_REACH (2 * MIB)
word worker_area_size(bool has_margins);
bool open_worker_memory(struct worker *worker, char *area, bool has_margins);
bool resize_shared(struct worker *worker, size_t size);
bool open_ranks(struct worker *worker, word ranks);
struct block *fit_block(struct block *block, const word *launch);
void free_block(struct block *block);

/* shuffle.c */
word shuffled(word index, word count, word key);

/* scheduler.c */
void start_warps(struct block *block, const word *launch);
bool run_warps(struct worker *worker);
bool is_live(const struct worker *worker, const struct block *block, word warp);
void park_lanes(word *context, word warp, word kind, word tag, word point, word mask,
                const uint32_t (*operands)[MAX_LANES], word count);

/* addresses.c */
struct thread {
    struct worker *worker;
    unsigned warp, lane;
};
char read_generic(const struct thread *thread, word address);

/* printing.c */
word print(const struct thread *thread, word format, word arguments);
_Noreturn void fail_assertion(const struct thread *thread, const word *details, const word *index);
word take_output(struct output *output, char *into, word room);

/* heap.c */
struct heap;
word heap_allocate(struct heap *heap, word size, word alignment);
bool heap_free(struct heap *heap, word address);

/* surfaces.c */
void serve_image(struct worker *worker, word service, word *values);

/* plain_sampling.c */
bool sample_plainly(struct worker *worker, word mask, word (*rows)[MAX_LANES]);

/* late_copies.c */
void serve_copies(struct worker *worker, word service, word mask, word (*rows)[MAX_LANES]);
void free_copy_queues(struct block *block);
static inline bool is_copy(word service) { return service >= SERVICE_COPY_LATER && service <= SERVICE_AWAIT_COPIES; }

/* clusters.c */
void enter_block(struct worker *worker, word index);
void start_cluster(struct worker *worker, word cluster);
bool run_cluster(struct worker *worker);
void swap_shared(struct worker *worker, bool saves);
bool has_stood_still(struct block *leader, const word *launch);
void serve_cluster(struct worker *worker, word service, word mask, word (*rows)[MAX_LANES]);

/* services.c */
void serve(word *context, word service, word mask, word (*rows)[MAX_LANES], word operands, word results);

/* blocks.c */
void run_blocks(struct worker *worker, unsigned peers);
bool cancel_cluster(struct launch *launch, word *cluster);
word most_resident(const word *launch);
bool has_blocks_left(const struct launch *launch);
void settle_sums(struct worker *worker);
_Noreturn void abandon_block(struct worker *worker);
void free_parked_blocks(struct launch *launch);

/* contests.c */
struct contest;
word next_entrant(const struct contest *contest);
word entry_of(const struct launch *launch, word entrant);
void note_batch(struct contest *contest, word entrant, word blocks, word time);
bool is_decided(const struct contest *contest);

/* promotion.c */
#define CODE_WORDS LAUNCH_STATIC_SHARED
#define READ(field) __atomic_load_n(&(field), __ATOMIC_ACQUIRE)
struct promotion {
    PROMOTION_FIELDS;
    word code[CODE_WORDS];
};
void want(struct promotion *promotion, word time);
bool can_promote(const struct launch *launch);
void promote(struct launch *launch);
bool leaves_for_compiled_code(struct worker *worker);
void reconsider_tier(struct worker *worker);
word timed_from(const struct launch *launch, word started_at);
