/* The worker's end of the socket. */
#include "debugger.h"

#include <errno.h>
#include <sys/socket.h>
#include <unistd.h>

#define KILLED 137

/* Once the debugger has gone, nobody could let the program go on. */
static void move(const struct session *session, void *bytes, size_t size, bool sends) {
    for (ssize_t moved; size; bytes += moved, size -= moved) {
        moved = sends ? send(session->socket, bytes, size, MSG_NOSIGNAL) : recv(session->socket, bytes, size, 0);
        if (moved < 0 && errno == EINTR)
            moved = 0;
        else if (moved <= 0)
            _exit(KILLED);
    }
}

static void send_words(const struct session *session, const word *words, word count) { move(session, (void *)words, count * sizeof(word), true); }

static void answer(const struct session *session, const word *words, word count) {
    send_words(session, &count, 1);
    send_words(session, words, count);
}

static word *receive(const struct session *session, word *count) {
    move(session, count, sizeof *count, false);
    word *words = malloc(*count * sizeof(word));
    if (!words)
        _exit(KILLED);
    move(session, words, *count * sizeof(word), false);
    return words;
}

bool is_interrupted(const struct session *session) {
    word count;
    if (recv(session->socket, &count, 1, MSG_PEEK | MSG_DONTWAIT) < 0)
        return false;
    free(receive(session, &count));
    return true;
}

static void tell_calls(struct viewer viewer) {
    const struct thread_state *thread = viewer.block ? &viewer.block->threads[viewer.thread] : NULL;
    word depth = thread ? thread->depth : 0, *points = malloc(depth * sizeof(word) + 1);
    const word *call = depth ? thread->call : NULL;
    for (word i = depth; points && i--; call = thread->stack + call[CALL_OUTER])
        points[i] = call[CALL_POINT];
    answer(viewer.session, points, points ? depth : 0);
    free(points);
}

static void tell_threads(const struct session *session) {
    word count = 1, standings[MOST_THREADS];
    for (const struct block_state *block = session->resident; block; block = block->next)
        count += 1 + session->threads;
    send_words(session, (word[]){count, session->worker->launch->next_block * cluster_size(session->worker->launch->words)}, 2);
    for (const struct block_state *block = session->resident; block; block = block->next) {
        for (word i = 0; i < session->threads; i++) {
            const struct thread_state *thread = &block->threads[i];
            bool is_somewhere = thread->depth && thread->call[CALL_POINT] != NOBODY;
            standings[i] = is_somewhere ? thread->call[CALL_POINT] : thread->has_exited ? STANDING_EXITED : STANDING_NOT_STARTED;
        }
        send_words(session, &block->index, 1);
        send_words(session, standings, session->threads);
    }
}

static void tell_of_thread(struct session *session, word ask, const word *given) {
    struct viewer viewer = {session, given[1] < session->threads ? find_block(session, given[0]) : NULL, given[1]};
    word words[WRITER_COUNT] = {0};
    if (ask == ASK_CALLS)
        tell_calls(viewer);
    else if (ask == ASK_WRITER)
        answer(session, words, find_writer(viewer, given[2], words) * WRITER_COUNT);
    else
        words[0] = evaluate(viewer, given[2], given + 3, &words[1]), answer(session, words, 2);
}

static void set_goal(struct session *session, const word *goal) {
    memcpy(session->goal, goal, sizeof session->goal);
    session->hooks.may_compile = goal[GOAL_MAY_COMPILE], session->vain_holds = 0;
    struct block_state *block = goal[GOAL_THREAD] != NOBODY ? find_block(session, goal[GOAL_BLOCK]) : NULL;
    struct warp_state *warp = block ? &block->warps[goal[GOAL_THREAD] / session->lanes] : NULL;
    if (warp && warp->pinned_in && block->block->warps[warp - block->warps].is_held) /* the user has seen where it is */
        warp->reported = warp->taking_part;
}

/* Tells the debugger, and answers it until it lets the launch go on. */
void halt(struct session *session, word reason, word block, word thread, const word *details, word count) {
    session->halts++;
    send_words(session, (word[]){HALT_DETAILS + count, reason, block, thread}, 1 + HALT_DETAILS);
    send_words(session, details, count);
    for (word ask = ASK_INTERRUPT; ask != ASK_RESUME;) {
        word *words = receive(session, &count);
        forget_pages();
        if ((ask = words[0]) == ASK_MARK) {
            free(session->marks);
            session->marks = memmove(words, words + 1, (count - 1) * sizeof(word)), words = NULL;
        } else if (ask == ASK_WATCH) {
            session->watchpoint_count = (count - 1) * sizeof(word) / sizeof(struct watchpoint);
            memcpy(session->watchpoints, words + 1, (count - 1) * sizeof(word));
        } else if (ask == ASK_RESUME) {
            set_goal(session, words + 1);
        } else if (ask == ASK_THREADS) {
            tell_threads(session);
        } else if (ask != ASK_INTERRUPT) {
            tell_of_thread(session, ask, words + 1);
        }
        free(words);
    }
    session->halts++;
}
