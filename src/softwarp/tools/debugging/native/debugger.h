/* Follows the threads of interpreted launches, stops them, and answers the debugger meanwhile. Only one such launch
   runs at a time, on one worker. The numbers come from abi/debugging.py. */
#pragma once

#include "../../../devices/native/runtime.h"

#include <stdlib.h>
#include <string.h>

#define MOST_THREADS (MOST_WARPS * 32)

/* A call has these words, then a bit for each register that has been written, then the time at which it last came to each
   point, and then the registers. */
enum { CALL_OUTER, CALL_POINT, CALL_TIME, CALL_FIRST_POINT, CALL_TIMES_AT, CALL_REGISTERS_AT, CALL_SIZE, CALL_WRITTEN };

struct thread_state {
    word *stack, *call; /* the innermost */
    size_t capacity;
    uint32_t depth;
    bool has_exited;
};

struct warp_state {
    word taking_part;         /* in the instruction that it is at */
    word reported;            /* the lanes that have stopped there already */
    word pinned_in;           /* it waits there while this is the session's `generation`, and another thread has a goal */
};

struct block_state {
    struct block_state *next;
    struct block *block;
    word index, exited;
    struct warp_state warps[MOST_WARPS];
    struct thread_state threads[MOST_THREADS];
};

/* The latest access of the latest instruction. */
struct access {
    word mask, size, writes, addresses[MAX_LANES];
    word watched, old[MOST_WATCHPOINTS], writers[MOST_WATCHPOINTS]; /* a bit, a value and a thread for each watchpoint that it touches */
};

struct watchpoint { word address, size, block, thread; };

struct session {
    struct debugger hooks;
    int socket;
    _Atomic word halts; /* odd while it is stopped */
    _Atomic bool has_begun, has_failed;
    word number, lanes, threads;
    struct worker *worker;
    struct block_state *resident, *spare, *running;
    word warp; /* that is running */
    struct access access;
    word *marks, goal[GOAL_COUNT], generation, vain_holds, points_passed;
    struct watchpoint watchpoints[MOST_WATCHPOINTS];
    word watchpoint_count;
};

/* A thread, whose memory is to be read. */
struct viewer {
    struct session *session;
    struct block_state *block;
    word thread;
};

static inline struct session *session_of(const struct worker *worker) { return (struct session *)debugger_of(worker->launch); }
static inline struct viewer running_lane(struct session *session, word lane) {
    return (struct viewer){session, session->running, session->warp * session->lanes + lane};
}
static inline bool is_in(word window, word address) { return address - window + (1u << 31) < 1ull << 32; }

/* threads.c */
void note_running(struct session *session, struct worker *worker);
struct block_state *find_block(const struct session *session, word index);
void enter_function(struct session *session, word mask, word slots, word first_point, word points);
void reach_point(struct session *session, word mask, word point);
word time_at(const word *call, word point);
void keep_register(struct session *session, word mask, word slot, const word *values);
void leave_function(struct session *session, word mask);
void leave_kernel(struct session *session, word mask);
const word *call_at_depth(const struct thread_state *thread, word depth);
bool read_register(const word *call, word slot, word *value);
void free_blocks(struct block_state *first);

/* memory.c */
word real_address(const struct session *session, word address);
void forget_pages(void);
bool peek(struct viewer viewer, word address, word size, word *value);

/* writers.c */
extern _Atomic word last_compiled_launch;
void note_writer(struct viewer writer, word address, word size);
bool find_writer(struct viewer viewer, word address, word *answer);

/* formulas.c */
word evaluate(struct viewer viewer, word depth, const word *formula, word *value);

/* requests.c */
void halt(struct session *session, word reason, word block, word thread, const word *details, word count);
bool is_interrupted(const struct session *session);
