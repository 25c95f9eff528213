/* The threads for work that cannot give way: the host's functions, libraries' routines, and waits
   for a value in memory. There are as many as are busy, so that none waits for another. */
#include "core.h"

#include <unistd.h>

#define POLL_INTERVAL 50 /* microseconds */

word (*status_of_domain)(const struct domain *domain);

static pthread_cond_t call_arrived = PTHREAD_COND_INITIALIZER;
static unsigned free_callers;
static pthread_key_t is_caller, nests; /* the second is only a value for the first */

static bool passes(const struct work *work) {
    word unused = 64 - 8 * work->value_size, wanted = work->value << unused;
    void *place = (void *)opened(work->source);
    word found = (work->value_size == sizeof(word) ? __atomic_load_n((word *)place, __ATOMIC_ACQUIRE)
                                                   : __atomic_load_n((uint32_t *)place, __ATOMIC_ACQUIRE));
    found <<= unused;
    switch (work->test) {
    case TEST_AT_LEAST:
        return (int64_t)(found - wanted) >= 0;
    case TEST_EQUAL:
        return found == wanted;
    case TEST_ANY_BIT:
        return found & wanted;
    }
    return ~(found | wanted) >> unused;
}

static void poll_value(struct node *node) {
    node->started_at = now();
    while (!node->domain->fault) {
        if (!region_holding(node->work.source))
            return fail_domain(node->domain, FAULT_ILLEGAL_ADDRESS, node);
        if (passes(&node->work))
            return;
        if (node->work.timeout && now() - node->started_at >= node->work.timeout)
            return fail_domain(node->domain, FAULT_STOPPED, node);
        unlock_core();
        usleep(POLL_INTERVAL);
        lock_core();
    }
}

static void call_host(struct node *node) {
    const struct work *work = &node->work;
    if (work->task != TASK_NOTIFY && node->domain->fault)
        return;
    word status = work->task == TASK_NOTIFY ? status_of_domain(node->domain) : 0;
    tell_host_of(node); /* the function may well tell the program's other threads */
    pthread_setspecific(is_caller, work->task == TASK_NESTED ? &nests : &is_caller);
    unlock_core();
    if (work->task == TASK_NOTIFY)
        ((void (*)(word, int, word))work->function)(work->source, status, work->value);
    else
        ((void (*)(word))work->function)(work->value);
    lock_core();
    pthread_setspecific(is_caller, &is_caller);
    if (work->task == TASK_NESTED)
        follow_everything(node);
}

static void *serve_calls(void *unused);

static void find_caller(struct node *node) {
    if (free_callers)
        pthread_cond_signal(&call_arrived);
    else if (start_thread(serve_calls, NULL, NULL, 0))
        free_callers++;
}

/* If so, a wait for work could be a wait for this very thread. */
bool is_in_host_call(void) { return pthread_getspecific(is_caller) == &is_caller; }
bool is_nesting(void) { return pthread_getspecific(is_caller) == &nests; }

static void *serve_calls(void *unused) {
    pthread_setspecific(is_caller, &is_caller);
    lock_core();
    for (;;) {
        while (!for_callers.first)
            pthread_cond_wait(&call_arrived, &core_lock);
        struct node *node = for_callers.first;
        remove_node(&for_callers, node);
        free_callers--;
        if (for_callers.first)
            find_caller(for_callers.first);
        if (node->work.task == TASK_POLL)
            poll_value(node);
        else if (node->work.task == TASK_ROUTINE)
            run_routine(node);
        else
            call_host(node);
        free_callers++;
        complete(node);
    }
    return NULL;
}

/* Also in a forked child, which has none of the threads. */
void set_up_callers(void) {
    pthread_cond_init(&call_arrived, NULL);
    for_callers = (struct queue){.announce = find_caller};
    free_callers = 0;
    pthread_key_create(&is_caller, NULL);
}
