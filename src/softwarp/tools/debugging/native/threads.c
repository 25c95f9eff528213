/* The debugger's own copy of each resident thread's calls and registers. */
#include "debugger.h"

static void *or_fail(const struct session *session, void *allocated) {
    if (!allocated)
        fail_because(session->worker, FAULT_NO_RESOURCES, " and its debugger");
    return allocated;
}

struct block_state *find_block(const struct session *session, word index) {
    struct block_state *state = session->resident;
    while (state && state->index != index)
        state = state->next;
    return state;
}

static struct block_state *add_block(struct session *session, struct block *block) {
    struct block_state *state = session->spare ?: or_fail(session, calloc(1, sizeof *state));
    session->spare = state->next;
    state->next = session->resident, session->resident = state;
    state->block = block, state->index = block->index, state->exited = 0;
    memset(state->warps, 0, sizeof state->warps);
    for (word i = 0; i < session->threads; i++)
        state->threads[i].depth = state->threads[i].has_exited = 0;
    return state;
}

static void remove_block(struct session *session, struct block_state *state) {
    struct block_state **link = &session->resident;
    while (*link != state)
        link = &(*link)->next;
    *link = state->next, state->next = session->spare, session->spare = state;
}

void note_running(struct session *session, struct worker *worker) {
    session->worker = worker, session->warp = worker->context[CONTEXT_WARP];
    if (session->running && session->running->index == worker->block->index)
        return;
    if (session->running && session->running->exited == session->threads)
        remove_block(session, session->running);
    session->running = find_block(session, worker->block->index) ?: add_block(session, worker->block);
}

#define EACH_THREAD(thread, mask)                                                                  \
    EACH_LANE (lane, mask)                                                                         \
        for (struct thread_state *thread = &session->running->threads[session->warp * session->lanes + lane]; thread; thread = NULL)

void enter_function(struct session *session, word mask, word slots, word first_point, word points) {
    word times_at = CALL_WRITTEN + (slots + 63) / 64, registers_at = times_at + points, size = registers_at + slots;
    session->running->warps[session->warp].taking_part = mask;
    EACH_THREAD (thread, mask) {
        word outer = thread->depth ? thread->call - thread->stack : 0, start = thread->depth ? outer + thread->call[CALL_SIZE] : 0;
        if (start + size > thread->capacity)
            thread->stack = or_fail(session, realloc(thread->stack, (2 * start + size) * sizeof(word))), thread->capacity = 2 * start + size;
        word *call = thread->call = memset(thread->stack + start, 0, registers_at * sizeof(word));
        call[CALL_OUTER] = outer, call[CALL_POINT] = NOBODY, call[CALL_FIRST_POINT] = first_point;
        call[CALL_TIMES_AT] = times_at, call[CALL_REGISTERS_AT] = registers_at, call[CALL_SIZE] = size;
        thread->depth++;
    }
}

void reach_point(struct session *session, word mask, word point) {
    EACH_THREAD (thread, mask) {
        word *call = thread->call;
        call[CALL_POINT] = point, call[call[CALL_TIMES_AT] + point - call[CALL_FIRST_POINT]] = ++call[CALL_TIME];
    }
}

/* 0 if it has not come there. */
word time_at(const word *call, word point) {
    word index = point - call[CALL_FIRST_POINT];
    return index < call[CALL_REGISTERS_AT] - call[CALL_TIMES_AT] ? call[call[CALL_TIMES_AT] + index] : 0;
}

void keep_register(struct session *session, word mask, word slot, const word *values) {
    EACH_THREAD (thread, mask) {
        thread->call[CALL_WRITTEN + slot / 64] |= 1ull << slot % 64;
        thread->call[thread->call[CALL_REGISTERS_AT] + slot] = values[lane];
    }
}

bool read_register(const word *call, word slot, word *value) {
    if (slot >= call[CALL_SIZE] - call[CALL_REGISTERS_AT] || !(call[CALL_WRITTEN + slot / 64] >> slot % 64 & 1))
        return false;
    *value = call[call[CALL_REGISTERS_AT] + slot];
    return true;
}

void leave_function(struct session *session, word mask) {
    EACH_THREAD (thread, mask)
        thread->call = thread->stack + thread->call[CALL_OUTER], thread->depth--;
}

void leave_kernel(struct session *session, word mask) {
    EACH_THREAD (thread, mask)
        thread->depth = 0, thread->has_exited = true, session->running->exited++;
}

/* The kernel's own has depth 1. */
const word *call_at_depth(const struct thread_state *thread, word depth) {
    const word *call = depth - 1 < thread->depth ? thread->call : NULL;
    for (; call && depth < thread->depth; depth++)
        call = thread->stack + call[CALL_OUTER];
    return call;
}

void free_blocks(struct block_state *state) {
    for (struct block_state *next; state; state = next) {
        for (word i = 0; i < MOST_THREADS; i++)
            free(state->threads[i].stack);
        next = state->next, free(state);
    }
}
