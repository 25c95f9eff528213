/* The core's lock, and what its threads have in common. */
#include "core.h"

#include <sched.h>
#include <signal.h>

#define TRIES_BEFORE_SLEEP 200
#define BUSY_TIME 2000 /* ns, after which a spinning thread lets others have its CPU */

pthread_mutex_t core_lock = PTHREAD_MUTEX_INITIALIZER;

static void pause_briefly(void) {
#ifdef __x86_64__
    __builtin_ia32_pause();
#else
    __asm__ volatile("isb");
#endif
}

/* It is held for far less time than a sleeping thread takes to wake. */
void lock_core(void) {
    for (int tries = 0; tries < TRIES_BEFORE_SLEEP; tries++) {
        if (pthread_mutex_trylock(&core_lock) == 0)
            return;
        pause_briefly();
    }
    pthread_mutex_lock(&core_lock);
}

void unlock_core(void) { pthread_mutex_unlock(&core_lock); }

void relax(word spinning_since) {
    if (now() - spinning_since < BUSY_TIME)
        pause_briefly();
    else
        sched_yield();
}

/* The host's own threads get the signals that are meant for the process. */
bool start_thread(void *(*run)(void *), void *argument, void *stack, size_t stack_size) {
    sigset_t blocked, previous;
    sigfillset(&blocked);
    sigdelset(&blocked, SIGSEGV);
    sigdelset(&blocked, SIGBUS);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    if (stack)
        pthread_attr_setstack(&attributes, stack, stack_size);
    pthread_t thread;
    pthread_sigmask(SIG_SETMASK, &blocked, &previous);
    bool started = pthread_create(&thread, &attributes, run, argument) == 0;
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    pthread_attr_destroy(&attributes);
    return started;
}
