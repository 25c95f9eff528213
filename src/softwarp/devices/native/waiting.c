/* How the host waits. */
#include "core.h"

#include <errno.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

/* Returns whether a signal's handler ran. */
static bool sleep_on(struct node *node, word nanoseconds) {
    uint32_t expected = NODE_PENDING;
    atomic_compare_exchange_strong(&node->progress, &expected, NODE_AWAITED);
    struct timespec span = {nanoseconds / SECOND, nanoseconds % SECOND};
    return syscall(SYS_futex, &node->progress, FUTEX_WAIT_PRIVATE, NODE_AWAITED, &span) && errno == EINTR;
}

/* For at most `patience` ns, so that the host can look after its signals and the kernels' output.
   It drops the lock meanwhile, so the caller must hold the node. Timeouts are noticed only here. */
word await_node(struct node *node, word patience) {
    bool is_interrupted = false;
    if (!is_done(node) && patience) {
        waiting_hosts++;
        unlock_core();
        word began = now();
        while (!is_done(node) && now() < began + SPIN_TIME)
            relax(began);
        if (!is_done(node))
            is_interrupted = sleep_on(node, MIN(patience, node->work.timeout ?: patience));
        lock_core();
        waiting_hosts--;
    }
    if (is_done(node)) {
        leave_signals_if_idle();
        return AWAITED_DONE;
    }
    stop_hopeless_launches();
    return is_interrupted ? AWAITED_INTERRUPTED : AWAITED_PENDING;
}

/* The newest, if that is early enough, since waiting for it mostly covers all the others. */
struct node *unfinished_up_to(const struct domain *domain, word sequence) {
    if (!domain->oldest || domain->oldest->sequence > sequence)
        return NULL;
    return domain->newest->sequence <= sequence ? domain->newest : domain->oldest;
}
