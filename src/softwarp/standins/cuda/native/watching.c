/* What happens around each call while the checks are on. */
#include "driver.h"

#define LINGERING (SECOND / 2)

static unsigned calls_under_way;

/* The number by which the checks know this call's name and place. It drops the lock. */
static word label_of_call(const struct caller *caller) { return historian ? UPCALL("Label", (word)caller->function) : 0; }

/* Gives the work time to end. What takes longer may be waiting for the host, and is not waited for again. */
static bool await_idleness(void) {
    static word in_vain_up_to;
    for (struct domain *context = all_domains; context; context = context->next)
        if (context->oldest && context->oldest->sequence <= in_vain_up_to)
            return false;
    word deadline = now() + LINGERING, time;
    for (struct domain *context = all_domains; context;) {
        if (!context->newest) {
            context = context->next;
        } else if ((time = now()) >= deadline || is_in_host_call()) {
            in_vain_up_to = last_sequence;
            return false;
        } else {
            struct node *node = hold(context->newest);
            await_node(node, deadline - time);
            drop(node);
            context = all_domains;
        }
    }
    return true;
}

/* Kernels share the host's pages, so those can be closed only while no work is left. */
static void watch_host(void) {
    if (historian)
        historian->lift_traps();
    if (historian && historian->has_exposed_memory() && await_idleness() && historian && !calls_under_way) {
        remove_fault_handlers();
        if (handles_host_faults())
            historian->set_traps(&host_clock);
    }
    if (historian && historian->has_findings())
        UPCALL("Collect", 0);
}

static void begin_watched_call(void) {
    LOCKED;
    calls_under_way++;
    if (historian)
        historian->lift_traps();
}

static bool gives_status(const struct function *function) {
    return function->details & OF_RUNTIME || (function->name[0] == 'c' && function->name[2] >= 'A' && function->name[2] <= 'Z');
}

/* A context's own error has been told when it arose. */
static void end_watched_call(struct caller *caller, const struct function *function, word status) {
    LOCKED;
    calls_under_way--;
    if (caller->function) /* softwarp itself has made this call, within another */
        return;
    bool is_known = caller->context && ((struct domain *)caller->context)->error;
    if (status && status != STATUS_NOT_READY && !is_known && gives_status(function)) {
        caller->has_unread_error = true;
        UPCALL("CallFailed", (word)function->name, status);
    }
    watch_host();
}

static void note_error_read(struct caller *caller) {
    if (caller->has_unread_error) {
        caller->has_unread_error = false;
        UPCALL("ErrorRead", 0);
    }
}
