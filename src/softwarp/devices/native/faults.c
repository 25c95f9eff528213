/* Ends a kernel early, whether it asks for that or touches a page that is not there.

   The signal handlers are installed only while kernels run, since others, such as Python's
   faulthandler, would displace handlers that were installed once. */
#include "runtime.h"

#include <signal.h>
#include <stdlib.h>
#include <unwind.h>

#define SIGNAL_STACK_SIZE (256 * KIB)

static const int signals[] = {SIGSEGV, SIGBUS};
static struct sigaction previous[2];
static bool installed;
static pthread_key_t worker_key;

static _Unwind_Reason_Code note_frame(struct _Unwind_Context *frame, void *argument) {
    struct worker *worker = argument;
    int is_exact; /* or else it is where a call returns to */
    word address = _Unwind_GetIPInfo(frame, &is_exact);
    worker->trace[worker->traced++] = address - !is_exact;
    return worker->traced < TRACE_DEPTH ? _URC_NO_REASON : _URC_END_OF_STACK;
}

_Noreturn void fail(word *context, word fault) {
    struct worker *worker = (struct worker *)context;
    worker->in_kernel = false;
    worker->fault = fault;
    if (worker->instruction)
        worker->trace[0] = (word)worker->instruction, worker->trace[1] = (word)worker->calling_instruction, worker->traced = 2;
    else if (fault != FAULT_STOPPED)
        _Unwind_Backtrace(note_frame, worker);
    _longjmp(worker->escape, 1);
}

void poll_stop(struct worker *worker) {
    if (__atomic_load_n(&worker->context[CONTEXT_STOP], __ATOMIC_RELAXED))
        fail(worker->context, FAULT_STOPPED);
}

/* The fault is the host's own. If its handler sends the signal back here, the default applies. */
static void pass_on(int number, siginfo_t *info, void *state) {
    static atomic_bool passing;
    const struct sigaction *action = &previous[number == SIGBUS];
    if (action->sa_handler == SIG_DFL || action->sa_handler == SIG_IGN ||
        atomic_exchange(&passing, true)) {
        signal(number, SIG_DFL);
        raise(number);
    } else if (action->sa_flags & SA_SIGINFO) {
        action->sa_sigaction(number, info, state);
    } else {
        action->sa_handler(number);
    }
    passing = false;
}

static void on_fault(int number, siginfo_t *info, void *state) {
    struct worker *worker = pthread_getspecific(worker_key);
    if (!worker || !worker->in_kernel || info->si_code <= 0) {
        pass_on(number, info, state);
        return;
    }
    word address = (word)info->si_addr, in_shared = address - (word)worker->shared;
    if (in_shared + worker->shared_reach < 2 * worker->shared_reach) {
        worker->fault_address = in_shared;
        word rank = in_shared >> RANK_AT;
        bool has_exited = rank < cluster_size(worker->launch->words) && has_ended(worker, rank);
        fail(worker->context, has_exited ? FAULT_EXITED_BLOCK : FAULT_ILLEGAL_SHARED_ADDRESS);
    }
    if ((word)worker->stack - address <= STACK_GUARD)
        fail(worker->context, FAULT_STACK_OVERFLOW);
    worker->fault_address = address;
    fail(worker->context, number == SIGBUS ? FAULT_MISALIGNED_ADDRESS : FAULT_ILLEGAL_ADDRESS);
}

__attribute__((constructor)) static void create_key(void) { pthread_key_create(&worker_key, NULL); }

void adopt_thread(struct worker *worker) {
    pthread_setspecific(worker_key, worker);
    worker->signal_stack = malloc(SIGNAL_STACK_SIZE); /* kept, or a leak checker would report it */
    sigaltstack(&(stack_t){.ss_sp = worker->signal_stack, .ss_size = SIGNAL_STACK_SIZE}, NULL);
}

void install_fault_handlers(bool unless_installed) {
    if (installed && unless_installed)
        return;
    struct sigaction ours = {.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER};
    for (int i = 0; i < 2; i++) {
        struct sigaction found;
        sigaction(signals[i], &ours, &found);
        if (found.sa_sigaction != on_fault)
            previous[i] = found;
    }
    installed = true;
}

void remove_fault_handlers(void) {
    for (int i = 0; installed && i < 2; i++) {
        struct sigaction found;
        sigaction(signals[i], &previous[i], &found);
        if (found.sa_sigaction != on_fault) /* the host has installed another since */
            sigaction(signals[i], &found, NULL);
    }
    installed = false;
}
