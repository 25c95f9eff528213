/* What the parts of the native runtime share. The numbers come from _abi.py. */
#pragma once

#include <pthread.h>
#include <setjmp.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define EXPORT __attribute__((visibility("default")))
#define EACH_LANE(lane, mask)                                                                      \
    for (uint64_t lanes_ = (mask), lane; lanes_ && (lane = __builtin_ctzll(lanes_), true);         \
         lanes_ &= lanes_ - 1)

typedef uint64_t word;

/* One warp of a scheduled block. A lane that is in none of the masks has exited. */
struct warp {
    word ready, yielded, converging, rejoining, at_barrier;
    word stalled;      /* those that yielded because nothing had changed */
    word only_arrives; /* those at a barrier that need not wait for it */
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
    uint32_t live_warps;
    struct barrier barriers[BARRIERS];
    struct warp *warps;
    char *frames, *scratch, *saved_shared;
    void *tool;
};

struct text {
    char *bytes;
    size_t size, capacity;
};

struct launch {
    struct launch *next;
    word blocks;
    /* Under the pool's lock. */
    word outcome[OUTCOME_TRACE + TRACE_DEPTH];
    struct text output;
    word started_at;
    unsigned workers;
    bool exhausted; /* no further worker may join */
    struct block *parked, *last_parked;
    word parked_count, resident_limit, fruitless_turns;
    atomic_bool finished;
    _Alignas(64) _Atomic word next_block;
    _Alignas(64) word words[LAUNCH_COUNT];
    char arguments[];
};

struct worker {
    /* First, since a kernel's context is how its calls find the worker. */
    _Alignas(64) word context[CONTEXT_COUNT];
    char arguments[MAX_ARGUMENT_SIZE];
    struct launch *launch;
    struct block *block;
    word block_index;
    char *shared, *stack, *signal_stack;
    size_t shared_size;
    struct text line, string; /* for printing.c */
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
};

static inline const struct tool *tool_of(const struct launch *launch) {
    return (const struct tool *)launch->words[LAUNCH_TOOL];
}

/* pool.c */
extern pthread_mutex_t pool_lock;
extern unsigned pool_size;
word now(void);

/* blocks.c */
void run_blocks(struct worker *worker);
void settle_sums(struct worker *worker);
void poll_stop(struct worker *worker);
void free_parked_blocks(struct launch *launch);

/* shuffle.c */
word shuffled(word index, word count, word key);

/* scheduler.c */
void start_warps(struct block *block, const word *launch);
bool run_warps(struct worker *worker);
void park_lanes(word *context, word kind, word tag, word point, word mask,
                const uint32_t (*operands)[MAX_LANES], word count);

/* services.c */
struct thread {
    struct worker *worker;
    unsigned warp, lane;
};
void serve(word *context, word service, word mask, word (*rows)[MAX_LANES], word operands, word results);
void *device_pointer(const struct worker *worker, word address);
char read_generic(const struct thread *thread, word address);

/* printing.c */
word print(const struct thread *thread, word format, word arguments);
_Noreturn void fail_assertion(const struct thread *thread, const word *details, const word *index);

/* heap.c */
word heap_allocate(word size, word alignment);
bool heap_free(word address);

/* surfaces.c */
void serve_image(struct worker *worker, word service, word *values);

/* memory.c */
#define SHARED_REACH (5 * GIB)
#define STACK_SIZE (512 * MIB)
#define STACK_GUARD (1 * MIB)
bool reserve_worker_memory(struct worker *worker);
bool resize_shared(struct worker *worker, size_t size);
struct block *fit_block(struct block *block, const word *launch);
void free_block(struct block *block);

/* faults.c */
void adopt_thread(struct worker *worker);
void install_fault_handlers(void);
void remove_fault_handlers(void);
_Noreturn void fail(word *context, word fault);
