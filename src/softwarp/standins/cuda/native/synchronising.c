/* How the host waits, and what it then learns: the kernels' output, and their faults. */
#include "driver.h"

#include <stdio.h>

#define PATIENCE 50000000 /* ns between two looks at the output and the timeouts */

static word status_of_fault(const struct domain *context) {
    static const word statuses[FAULT_COUNT] = {STATUSES_OF_FAULTS};
    return context->fault ? statuses[context->fault] ?: STATUS_LAUNCH_FAILED : context->error;
}

/* Through C's `stdout`, so that a kernel's lines keep their place among the host's. */
static void flush_output(struct domain *context) {
    word left = context->output.untaken;
    if (!left)
        return;
    unlock_core();
    char chunk[4 * KIB];
    flockfile(stdout);
    for (word size; left && (size = take_output(&context->output, chunk, MIN(left, sizeof chunk))); left -= size)
        fwrite(chunk, 1, size, stdout);
    fflush(stdout);
    funlockfile(stdout);
    lock_core();
}

/* Only a wait or a query makes a fault the context's error, so that the call that first gives it
   does not depend on timing. */
static word settle(struct domain *context) {
    flush_output(context);
    if (driver.watched)
        UPCALL("Collect", 0);
    if (context->fault && !context->error) {
        context->error = status_of_fault(context);
        UPCALL("Failed", (word)context);
    }
    return context->error;
}

/* Python is only asked if a signal came or a tool is on, since the caller may hold a lock for which
   the GIL's owner waits. An exception from a signal's handler, as for Ctrl-C, ends the work. */
static word outlast(struct node *node) {
    if (is_done(node))
        return 0;
    REQUIRE(!is_in_host_call(), NOT_PERMITTED);
    struct domain *context = hold(node)->domain;
    word status = 0;
    for (word outcome; !status && (outcome = await_node(node, PATIENCE)) != AWAITED_DONE;) {
        for (struct domain *each = all_domains; each; each = each->next)
            flush_output(each);
        if (outcome == AWAITED_INTERRUPTED || driver.watched)
            status = UPCALL("Collect", 0);
    }
    drop(node);
    if (status) {
        context->error = context->error ?: STATUS_LAUNCH_FAILED;
        fail_domain(context, FAULT_TRAP, NULL);
    }
    return status;
}

/* A wait that CUDA promises, so that what the host does next is ordered after the node. */
static word wait_for(struct node *node) {
    word status = outlast(hold(node));
    tell_host_of(node);
    drop(node);
    return status;
}

/* For what has been submitted so far to one context, or to all. A fault is no failure of this. */
static word finish_work(const struct domain *only) {
    word sequence = last_sequence;
    for (struct domain *context = all_domains; context; context = context->next) {
        if (only && context != only)
            continue;
        for (struct node *node; (node = unfinished_up_to(context, sequence));)
            TRY(wait_for(node));
        if (historian)
            merge_clock(&host_clock, &context->of_all);
        settle(context);
    }
    leave_signals_if_idle();
    return 0;
}

EXPORT word softwarp_cuda_finish(const struct domain *only) {
    LOCKED;
    if (historian)
        historian->lift_traps();
    return driver.is_forked ? 0 : finish_work(only);
}

/* A program can end without waiting. What its kernels have done by then is still told. */
__attribute__((destructor)) static void end_driver(void) {
    LOCKED;
    if (historian)
        historian->lift_traps();
    for (struct domain *context = all_domains; context && !driver.is_forked; context = context->next)
        settle(context);
    if (arena.is_observed && !driver.is_forked)
        UPCALL("Exit", 0);
}
