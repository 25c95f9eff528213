/* The threads that run launches, copies and fills. Each takes the oldest node that it can help with. */
#include "core.h"

#include <fenv.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* For how long a launch whose blocks only spin keeps a worker that other work wants. The race checks
   forget what they knew when another launch comes between, so a serial one has far longer. */
#define TIME_SLICE 500000
#define SERIAL_TIME_SLICE 50000000
#define HOLDING_TIME 20000000     /* for which shuffled work waits for more to be submitted */
#define CROWDED_TIME (2 * SECOND) /* for the host to free stuck blocks, in case they wait for it */

static pthread_cond_t work_arrived = PTHREAD_COND_INITIALIZER;
static struct worker **workers;
static unsigned worker_count, wanted_workers;
static unsigned searching, busy; /* workers: awake without a node, and with one */
static _Atomic word arrivals;
static struct node *serial_node; /* the one that is running */
static bool may_hang;
static word last_arrival, shuffled_turns;
word stream_shuffle;
unsigned waiting_hosts;
static bool handlers_are_fresh; /* nothing has let the host install its own since we last looked */

static void announce_work(struct node *node) {
    atomic_store_explicit(&arrivals, arrivals + 1, memory_order_release);
    if (stream_shuffle)
        last_arrival = now();
    if (node->launch)
        node->launch->is_queued = true;
    if (node->launch && node->launch->blocks > searching)
        (node->launch->blocks > searching + 1 ? pthread_cond_broadcast : pthread_cond_signal)(&work_arrived);
    else if (for_workers.length > searching)
        pthread_cond_signal(&work_arrived);
}

static void unqueue(struct node *node) {
    if (!node->launch || node->launch->is_queued)
        remove_node(&for_workers, node);
    if (node->launch)
        node->launch->is_queued = false;
}

static bool can_halt(const struct launch *launch) { return debugger_of(launch) && launch->words[LAUNCH_PROGRAM]; }
static bool is_serial(const struct node *node) { return node->launch && (node->launch->words[LAUNCH_SERIAL] || can_halt(node->launch)); }

static bool needs_one_worker(const struct node *node) {
    return is_serial(node) && (can_halt(node->launch) || !(tool_of(node->launch) && tool_of(node->launch)->suits_many_workers));
}

/* Work that began at once could never be overtaken. So it is held until the host waits, and then
   the key chooses among what may run. */
static struct node *shuffled_choice(void) {
    while (for_workers.first && !waiting_hosts && now() < last_arrival + HOLDING_TIME)
        unlock_core(), usleep(100), lock_core();
    struct node *node = busy ? NULL : for_workers.first;
    for (word skipped = node ? shuffled(0, for_workers.length, stream_shuffle + shuffled_turns++) : 0; skipped; skipped--)
        node = node->next;
    return node;
}

static struct node *oldest_available(void) {
    struct node *node = for_workers.first;
    if (stream_shuffle)
        return shuffled_choice();
    while (node && serial_node && is_serial(node) && node != serial_node)
        node = node->next;
    return node;
}

/* The host's own handlers are back whenever it could tell: after it has waited, or we have gone to sleep. */
void leave_signals_if_idle(void) {
    if (!busy && !for_workers.first)
        remove_fault_handlers();
}

static struct node *await_work(bool expects_more) {
    struct node *node = oldest_available();
    if (!node && !busy)
        handlers_are_fresh = false;
    for (word began = now(); !node && (searching == 1 || expects_more) && now() < began + SPIN_TIME;) {
        word seen = arrivals;
        unlock_core();
        while (arrivals == seen && now() < began + SPIN_TIME)
            relax(began);
        lock_core();
        node = oldest_available();
    }
    for (; !node; node = oldest_available()) {
        leave_signals_if_idle();
        searching--;
        pthread_cond_wait(&work_arrived, &core_lock);
        searching++;
    }
    return node;
}

static void signal_stop(const struct node *node, const struct domain *domain) {
    for (unsigned i = 0; i < worker_count; i++) {
        const struct node *running = workers[i]->node;
        if (running && (running == node || running->domain == domain))
            __atomic_store_n(&workers[i]->context[CONTEXT_STOP], 1, __ATOMIC_RELAXED);
    }
}

static void note_bystanders(struct domain *failed, const struct node *culprit) {
    size_t count = 0;
    for (struct domain *domain = all_domains; domain; domain = domain->next) {
        for (struct node *node = domain->oldest; node && count < BYSTANDERS; node = node->newer) {
            if (node->launch && node != culprit) {
                failed->bystander_table[count][0] = node->launch->words[LAUNCH_TAG];
                failed->bystander_table[count++][1] = node->started_at != 0;
            }
        }
    }
}

/* What is running in it stops, and what is queued never starts. */
void fail_domain(struct domain *domain, word fault, struct node *culprit) {
    if (domain->fault)
        return;
    domain->failed = hold(culprit);
    if (culprit && culprit->launch)
        domain->culprit = (word)culprit->launch->words, domain->outcome = (word)culprit->launch->outcome;
    if (fault == FAULT_STOPPED)
        note_bystanders(domain, culprit);
    __atomic_store_n(&domain->fault, fault, __ATOMIC_RELEASE);
    signal_stop(NULL, domain);
}

static void fail_launch(struct node *node, word fault, word block, word address) {
    word *outcome = node->launch->outcome;
    if (outcome[OUTCOME_FAULT])
        return;
    outcome[OUTCOME_FAULT] = fault, outcome[OUTCOME_BLOCK] = block, outcome[OUTCOME_ADDRESS] = address;
    signal_stop(node, NULL);
    bool is_stuck = fault == FAULT_DEADLOCK || fault == FAULT_ILLEGAL_BARRIER;
    if (node->domain->is_sticky && !(is_stuck && node->launch->words[LAUNCH_MAY_GET_STUCK]))
        fail_domain(node->domain, fault, node);
}

static void end_launch(struct node *node, word fault, word detail) {
    word block = 0;
    for (unsigned i = 0; i < worker_count; i++)
        if (workers[i]->node == node)
            block = __atomic_load_n(&workers[i]->block_index, __ATOMIC_RELAXED);
    if (!is_done(node))
        fail_launch(node, fault, block, detail);
}

/* If it has not started, it never will. */
void stop_launch(struct node *node) { end_launch(node, FAULT_STOPPED, 0); }

static void stop_if_hopeless(struct node *node, word time) {
    if (!node || !node->launch || !node->started_at)
        return;
    word stuck_since = node->launch->stuck_since;
    if (node->work.timeout && time >= timed_from(node->launch, node->started_at) + node->work.timeout)
        stop_launch(node);
    else if (stuck_since && time > stuck_since + CROWDED_TIME)
        end_launch(node, FAULT_CROWDED, most_resident(node->launch->words));
}

/* Those that are overdue, or that wait for blocks which can never start. */
void stop_hopeless_launches(void) {
    if (!may_hang)
        return;
    word time = now();
    for (unsigned i = 0; i < worker_count; i++)
        stop_if_hopeless(workers[i]->node, time);
    for (struct node *node = for_workers.first; node; node = node->next)
        stop_if_hopeless(node, time);
}

static bool should_give_way(const struct worker *worker) {
    const struct launch *launch = worker->launch;
    word slice = launch->words[LAUNCH_SERIAL] ? SERIAL_TIME_SLICE : TIME_SLICE;
    return for_workers.length > launch->is_queued && now() - worker->joined_at > slice;
}

static void prepare_guards(struct worker *worker) {
    bool is_guarded = worker->launch->words[LAUNCH_GUARDS];
    memset(worker->ranges[is_guarded ? 0 : SERVICE_SLOT], 0, is_guarded ? sizeof worker->ranges : sizeof *worker->ranges);
    worker->ranges[SHARED_SLOT][0] = -(NARROW_SHARED_REACH / 2), worker->ranges[SHARED_SLOT][1] = NARROW_SHARED_REACH;
}

static void help_with_launch(struct worker *worker, struct node *node) {
    struct launch *launch = worker->launch = node->launch;
    if (!launch->workers && can_promote(launch))
        promote(launch);
    worker->charged_at = worker->joined_at = now(), worker->context[CONTEXT_STOP] = 0;
    worker->device = node->domain->device, worker->peers = node->domain->peers;
    node->started_at = node->started_at ?: worker->joined_at;
    may_hang |= node->work.timeout || launch->words[LAUNCH_SCHEDULING];
    if (is_serial(node))
        serial_node = node;
    if (++launch->workers >= launch->blocks || needs_one_worker(node))
        unqueue(node);
    unsigned peers = needs_one_worker(node) ? 1 : worker_count;
    unlock_core();

    prepare_guards(worker);
    if (!_setjmp(worker->escape))
        run_blocks(worker, peers);
    else if (debugger_of(launch) && worker->fault > FAULT_STOPPED)
        debugger_of(launch)->fail(worker);
    worker->instruction = worker->calling_instruction = NULL;
    settle_sums(worker);
    if (tool_of(launch))
        tool_of(launch)->end(worker);

    lock_core();
    if (!--launch->workers && node == serial_node)
        serial_node = NULL;
    if (worker->fault && !launch->outcome[OUTCOME_FAULT]) {
        launch->outcome[OUTCOME_MESSAGE] = (word)strdup(worker->fault == FAULT_ASSERTION ? worker->line.bytes : worker->reason);
        memcpy(&launch->outcome[OUTCOME_TRACE], worker->trace, worker->traced * sizeof(word));
        fail_launch(node, worker->fault, worker->block_index, worker->fault_address);
    }
}

static void note_usage(const struct node *node) {
    struct usage *usage = (struct usage *)node->launch->words[LAUNCH_USAGE];
    if (!usage || !node->started_at)
        return;
    __atomic_add_fetch(&usage->times, 1, __ATOMIC_RELAXED);
    __atomic_add_fetch(&usage->interpreted, node->launch->words[LAUNCH_PROGRAM] != 0, __ATOMIC_RELAXED);
    __atomic_add_fetch(&usage->nanoseconds, now() - node->started_at, __ATOMIC_RELAXED);
}

static void run_launch(struct worker *worker, struct node *node) {
    struct launch *launch = node->launch;
    if (node->domain->fault && !launch->outcome[OUTCOME_FAULT])
        fail_launch(node, FAULT_STOPPED, 0, 0);
    if (!launch->outcome[OUTCOME_FAULT])
        help_with_launch(worker, node);
    unqueue(node);
    searching++;
    bool is_promoted = can_promote(launch);
    if (is_promoted && launch->workers)
        return; /* the last to leave the interpreter queues it again */
    if (!launch->outcome[OUTCOME_FAULT] && has_blocks_left(launch)) {
        push_node(&for_workers, node); /* behind the work that it may be waiting for */
        launch->is_queued = true;
        if (is_promoted)
            announce_work(node);
    } else if (!launch->workers) {
        free_parked_blocks(launch);
        note_usage(node);
        complete(node);
    }
}

static void run_transfer(struct worker *worker, struct node *node) {
    unqueue(node);
    if (!node->domain->fault) {
        struct mirror observer = mirror;
        unlock_core();
        worker->in_kernel = true; /* a program can free what a queued copy needs */
        if (!_setjmp(worker->escape))
            transfer(&node->work, observer);
        worker->in_kernel = false;
        lock_core();
    }
    if (worker->fault)
        fail_domain(node->domain, FAULT_ILLEGAL_ADDRESS, node);
    searching++;
    complete(node);
}

static void *work(void *argument) {
    struct worker *worker = argument;
    fesetenv(FE_DFL_ENV); /* the host may flush subnormals */
    adopt_thread(worker);
    lock_core();
    searching++;
    for (bool was_shared = false;;) {
        struct node *node = worker->node = await_work(was_shared);
        was_shared = node->launch && node->launch->blocks > 1;
        searching--, busy++;
        install_fault_handlers(handlers_are_fresh);
        handlers_are_fresh = true;
        worker->fault = worker->fault_address = worker->traced = worker->cause = *worker->reason = 0;
        (node->launch ? run_launch : run_transfer)(worker, node);
        worker->node = NULL, busy--;
    }
    return NULL;
}

static bool start_worker(void) {
    struct worker *worker = aligned_alloc(_Alignof(struct worker), sizeof *worker);
    if (!worker)
        return false;
    memset(worker, 0, sizeof *worker);
    worker->should_give_way = should_give_way, worker->reachable_pointer = reachable_pointer;
    worker->is_in_arena = is_in_arena, worker->reconsider_tier = reconsider_tier;
    worker->context[CONTEXT_WINDOW] = arena.start - REACH, worker->context[CONTEXT_WINDOW_SIZE] = arena.size + 2 * REACH;
    worker->context[CONTEXT_CLOSED_OFFSET] = arena.closed_offset;
    worker->context[CONTEXT_RANGES] = (word)worker->ranges;
    worker->context[CONTEXT_REQUIRE_REACHABLE] = (word)require_reachable;
    char *area = worker_area + worker_count * worker_area_size(arena.has_margins);
    if (!open_worker_memory(worker, area, arena.has_margins) || !start_thread(work, worker, worker->stack, worker->stack_size)) {
        free(worker);
        return false;
    }
    workers[worker_count++] = worker;
    return true;
}

/* They start with the first work that needs them. */
bool have_workers(void) {
    while (worker_count < wanted_workers && start_worker()) {
    }
    return worker_count;
}

bool set_up_workers(unsigned threads) {
    for_workers.announce = announce_work;
    return (workers = calloc(wanted_workers = threads, sizeof *workers));
}

/* In a forked child, which has none of the threads. */
void forget_workers(void) {
    pthread_cond_init(&work_arrived, NULL);
    for_workers.first = for_workers.last = NULL, for_workers.length = 0;
    worker_count = searching = busy = 0;
    serial_node = NULL, waiting_hosts = 0;
    remove_fault_handlers();
}
