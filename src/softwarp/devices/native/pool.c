/* The worker threads, and the queue of launches that they run in order. */
#include "runtime.h"

#include <fenv.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define SECOND 1000000000ull
#define SPIN_TIME 100000 /* ns: longer than a host takes between two launches */

/* What pthread_atfork calls. That itself is only in glibc's development files. */
int __register_atfork(void (*prepare)(void), void (*parent)(void), void (*child)(void), void *);

pthread_mutex_t pool_lock = PTHREAD_MUTEX_INITIALIZER;
unsigned pool_size;

static pthread_cond_t work_arrived = PTHREAD_COND_INITIALIZER, work_finished;
static struct worker **workers;
static unsigned wanted_size, spinning;
static struct launch *first, *last;
static _Atomic word generation; /* changes whenever another launch is first */

word now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * SECOND + time.tv_nsec;
}

static void record_fault(struct launch *launch, word fault, word block, word address) {
    if (launch->outcome[OUTCOME_FAULT] == FAULT_NONE) {
        launch->outcome[OUTCOME_FAULT] = fault;
        launch->outcome[OUTCOME_BLOCK] = block;
        launch->outcome[OUTCOME_ADDRESS] = address;
    }
    launch->exhausted = true;
    for (unsigned i = 0; i < pool_size; i++)
        if (workers[i]->launch == launch)
            __atomic_store_n(&workers[i]->context[CONTEXT_STOP], 1, __ATOMIC_RELAXED);
}

static void announce_first(void) {
    generation++;
    if (first->blocks > 1)
        pthread_cond_broadcast(&work_arrived);
    else if (!spinning)
        pthread_cond_signal(&work_arrived);
}

static void finish(struct launch *launch) {
    struct launch **link = &first, *before = NULL;
    for (; *link != launch; link = &(*link)->next)
        before = *link;
    *link = launch->next;
    if (last == launch)
        last = before;
    free_parked_blocks(launch);
    if (!first)
        remove_fault_handlers();
    else if (!before)
        announce_first();
    launch->outcome[OUTCOME_DURATION] = launch->started_at ? now() - launch->started_at : 0;
    launch->finished = true;
    pthread_cond_broadcast(&work_finished);
}

static struct launch *await_work(void) {
    if (!first || first->exhausted) {
        word seen = generation, until = now() + SPIN_TIME;
        spinning++;
        pthread_mutex_unlock(&pool_lock);
        while (generation == seen && now() < until)
            sched_yield();
        pthread_mutex_lock(&pool_lock);
        spinning--;
    }
    while (!first || first->exhausted)
        pthread_cond_wait(&work_arrived, &pool_lock);
    return first;
}

static void *work(void *argument) {
    struct worker *worker = argument;
    fesetenv(FE_DFL_ENV); /* the host may flush subnormals */
    adopt_thread(worker);
    pthread_mutex_lock(&pool_lock);
    for (;;) {
        struct launch *launch = worker->launch = await_work();
        if (launch->workers++ == 0)
            launch->started_at = now();
        launch->exhausted = launch->words[LAUNCH_SERIAL];
        worker->context[CONTEXT_STOP] = 0;
        pthread_mutex_unlock(&pool_lock);

        worker->fault = worker->fault_address = worker->traced = 0;
        if (!_setjmp(worker->escape))
            run_blocks(worker);
        settle_sums(worker);
        if (tool_of(launch))
            tool_of(launch)->end(worker);

        pthread_mutex_lock(&pool_lock);
        worker->launch = NULL;
        launch->exhausted = true;
        if (worker->fault == FAULT_ASSERTION && !launch->outcome[OUTCOME_FAULT])
            launch->outcome[OUTCOME_MESSAGE] = (word)strdup(worker->line.bytes);
        if (!launch->outcome[OUTCOME_FAULT])
            memcpy(&launch->outcome[OUTCOME_TRACE], worker->trace, worker->traced * sizeof(word));
        if (worker->fault)
            record_fault(launch, worker->fault, worker->block_index, worker->fault_address);
        if (--launch->workers == 0)
            finish(launch);
    }
}

static bool start_worker(void) {
    struct worker *worker = aligned_alloc(_Alignof(struct worker), sizeof *worker);
    if (!worker || !reserve_worker_memory(memset(worker, 0, sizeof *worker))) {
        free(worker);
        return false;
    }
    /* The host's threads get the signals that are meant for the process. */
    sigset_t blocked, previous;
    sigfillset(&blocked);
    sigdelset(&blocked, SIGSEGV);
    sigdelset(&blocked, SIGBUS);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstack(&attributes, worker->stack, STACK_SIZE);
    pthread_t thread;
    pthread_sigmask(SIG_SETMASK, &blocked, &previous);
    bool started = pthread_create(&thread, &attributes, work, worker) == 0;
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    pthread_attr_destroy(&attributes);
    if (started)
        workers[pool_size++] = worker;
    return started;
}

static void reset(void) {
    pthread_condattr_t monotonic;
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_cond_init(&work_finished, &monotonic);
    pthread_cond_init(&work_arrived, NULL);
    pthread_mutex_init(&pool_lock, NULL);
    remove_fault_handlers();
    first = last = NULL;
    pool_size = spinning = 0;
}

EXPORT bool softwarp_initialise(unsigned threads) {
    reset();
    wanted_size = threads;
    workers = calloc(threads, sizeof *workers);
    /* A forked child has no threads, and starts its own at its first launch. */
    return workers && __register_atfork(NULL, NULL, reset, NULL) == 0;
}

/* Queues a launch, which the caller must end with softwarp_release. NULL if resources are short. */
EXPORT struct launch *softwarp_submit(const word *words) {
    size_t described = LAUNCH_COUNT * sizeof(word) + words[LAUNCH_ARGUMENT_SIZE];
    struct launch *launch = aligned_alloc(64, (sizeof *launch + described + 63) & -64);
    if (!launch)
        return NULL;
    memset(launch, 0, sizeof *launch);
    memcpy((char *)launch + offsetof(struct launch, words), words, described);
    launch->blocks = words[LAUNCH_GRID_X] * words[LAUNCH_GRID_Y] * words[LAUNCH_GRID_Z];

    pthread_mutex_lock(&pool_lock);
    while (pool_size < wanted_size && start_worker()) {
    }
    if (!pool_size) {
        free(launch);
        launch = NULL;
    } else if (last) {
        last = last->next = launch;
    } else {
        first = last = launch;
        install_fault_handlers();
        announce_first();
    }
    pthread_mutex_unlock(&pool_lock);
    return launch;
}

static void stop(struct launch *launch) {
    record_fault(launch, FAULT_STOPPED, 0, 0);
    for (unsigned i = 0; i < pool_size; i++)
        if (workers[i]->launch == launch && launch->outcome[OUTCOME_FAULT] == FAULT_STOPPED)
            launch->outcome[OUTCOME_BLOCK] = workers[i]->block_index;
    if (!launch->workers)
        finish(launch);
    while (!launch->finished)
        pthread_cond_wait(&work_finished, &pool_lock);
}

/* Waits for at most `patience` ns, so that the host can handle its signals. Returns the outcome,
   or NULL if the launch goes on. */
EXPORT const word *softwarp_wait(struct launch *launch, word patience) {
    word began = now(), timeout = launch->words[LAUNCH_TIMEOUT];
    while (patience && !launch->finished && now() < began + SPIN_TIME)
        sched_yield();
    if (launch->finished || !(patience || timeout))
        return launch->finished ? launch->outcome : NULL;

    pthread_mutex_lock(&pool_lock);
    word until = began + (timeout && timeout < patience ? timeout : patience);
    struct timespec deadline = {until / SECOND, until % SECOND};
    while (!launch->finished && !pthread_cond_timedwait(&work_finished, &pool_lock, &deadline)) {
    }
    if (!launch->finished && timeout && launch->started_at && now() - launch->started_at >= timeout)
        stop(launch);
    pthread_mutex_unlock(&pool_lock);
    return launch->finished ? launch->outcome : NULL;
}

/* Stops the launch if it is still queued or running. */
EXPORT void softwarp_release(struct launch *launch) {
    if (!launch->finished) {
        pthread_mutex_lock(&pool_lock);
        if (!launch->finished)
            stop(launch);
        pthread_mutex_unlock(&pool_lock);
    }
    free(launch->output.bytes);
    free((char *)launch->outcome[OUTCOME_MESSAGE]);
    free(launch);
}
