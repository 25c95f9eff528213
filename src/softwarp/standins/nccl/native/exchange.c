/* Moves a round of messages between ranks, all at once, so that none waits for another's turn. */
#include "../../routines/native/formats.h"

#include <errno.h>
#include <poll.h>
#include <stdatomic.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

#define INVALID_USAGE 5
#define REMOTE_ERROR 6
#define GRACE 2000 /* ms that a program has to abort a failed communicator, and keep its context */

/* communicators.py has the same fields. */
struct health {
    _Atomic long error, is_aborted;
    const char *reason;
    long timeout; /* in ns, or 0 */
    long socket_count;
    int sockets[];
};
struct header { long signature, size; };
struct message {
    long socket, is_sent, done;
    char *data;
    struct header own, passed;
};

EXPORT void softwarp_post(struct message *message, long socket, long is_sent, char *data, long size, long signature) {
    *message = (struct message){socket, is_sent, 0, data, {signature, size}, {signature, size}};
}

static long now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000000 + time.tv_nsec;
}

/* Closing the sockets passes the failure on to the ranks that wait for this one. */
static void fail(struct health *health, long error, const char *reason) {
    if (!health->error)
        health->reason = reason, health->error = error;
    for (long i = 0; i < health->socket_count; i++)
        shutdown(health->sockets[i], SHUT_RDWR);
}

EXPORT void softwarp_abort(struct health *health) {
    health->is_aborted = 1;
    fail(health, INVALID_USAGE, "the communicator has been aborted");
}

/* As far as the socket allows. Returns whether the message is complete. */
static int advance(struct message *m, struct health *health) {
    for (long head = sizeof m->passed; m->done < head + m->own.size;) {
        char *next = m->done < head ? (char *)&m->passed + m->done : m->data + m->done - head;
        long left = (m->done < head ? head : head + m->own.size) - m->done;
        long moved = m->is_sent ? send(m->socket, next, left, MSG_DONTWAIT | MSG_NOSIGNAL) : recv(m->socket, next, left, MSG_DONTWAIT);
        if (moved < 0 && (errno == EAGAIN || errno == EINTR))
            return 0;
        if (moved <= 0)
            return fail(health, REMOTE_ERROR, "another rank has ended, failed or aborted"), 0;
        if ((m->done += moved) == head && memcmp(&m->own, &m->passed, head))
            return fail(health, INVALID_USAGE, "the ranks disagree on the operation, its size, its type or its root"), 0;
    }
    return 1;
}

/* Messages that go the same way through one socket keep their order. `waits` has room for all. */
EXPORT const char *softwarp_exchange(struct message *messages, long count, struct pollfd *waits, struct health *health) {
    for (long began = now(); !health->error;) {
        long waiting = 0;
        for (struct message *m = messages; m < messages + count && !health->error; m++) {
            struct pollfd own = {m->socket, m->is_sent ? POLLOUT : POLLIN};
            long earlier = 0;
            while (earlier < waiting && (waits[earlier].fd != own.fd || waits[earlier].events != own.events))
                earlier++;
            if (earlier == waiting && !advance(m, health))
                waits[waiting++] = own;
        }
        if (!waiting && !health->error)
            return NULL;
        if (!health->error && !poll(waits, waiting, 50) && health->timeout && now() - began > health->timeout)
            fail(health, REMOTE_ERROR, "the other ranks did not come before the timeout");
    }
    for (int waited = 0; waited < GRACE && !health->is_aborted; waited += 10)
        usleep(10000);
    return health->is_aborted ? NULL : health->reason;
}
