/* Says why the host crashes when it touches memory that only the device may use, and tells the
   checks when it touches what work in a stream uses. */
#include "driver.h"

#include <signal.h>
#include <stdio.h>
#include <unistd.h>

static struct sigaction displaced;

/* A signal's own stack is too small. */
static bool has_room_for_python(void) {
    stack_t stack;
    return !sigaltstack(NULL, &stack) && !(stack.ss_flags & SS_ONSTACK);
}

/* No lock is taken, since this thread may hold any, and the program is about to end. */
static void explain_touch(word address) {
    const struct region *region = region_placed_at(address);
    char where[128] = "in no allocation", message[512];
    if (region && address - region->address < region->size) {
        const char *format = region->state == STATE_FREED ? "at offset %lu of the freed %lu-byte allocation at %#lx"
                                                          : "at offset %lu of the %lu-byte allocation at %#lx";
        snprintf(where, sizeof where, format, address - region->address, region->size, region->address);
    }
    int length = snprintf(message, sizeof message,
                          "softwarp: the host touched device memory at %#lx, %s\n"
                          "  This crashes with a GPU too. Copy the data with cudaMemcpy, or allocate it with"
                          " cudaMallocManaged\n",
                          address, where);
    static struct function tell = {"softwarpTouched"};
    if (write(STDERR_FILENO, message, length) >= 0 && arena.is_observed && has_room_for_python())
        softwarp_call(&tell, &address, 1);
}

/* The checks have closed the page, and the program goes on once they have opened it again. */
static void note_race(const struct historian *checks, word address) {
    static struct function label = {"softwarpLabel"}, collect = {"softwarpCollect"};
    word no_function = 0;
    checks->spring_trap(address, has_room_for_python() ? softwarp_call(&label, &no_function, 1) : 0);
    if (has_room_for_python())
        softwarp_call(&collect, &no_function, 1);
}

/* An instruction that faulted does so again, and then meets the handler that was there before. */
static void on_host_fault(int number, siginfo_t *info, void *state) {
    const struct historian *checks = historian;
    if (checks && info->si_code > 0 && checks->is_trap((word)info->si_addr))
        return note_race(checks, (word)info->si_addr);
    sigaction(SIGSEGV, &displaced, NULL);
    if (info->si_code <= 0)
        raise(number);
    else if (is_closed((word)info->si_addr))
        explain_touch((word)info->si_addr);
}

static bool handles_host_faults(void) {
    struct sigaction found;
    return !sigaction(SIGSEGV, NULL, &found) && found.sa_sigaction == on_host_fault;
}

/* A handler that is the program's own stays where it is. */
EXPORT void softwarp_cuda_explain_host_faults(word even_over_a_handler) {
    struct sigaction ours = {.sa_sigaction = on_host_fault, .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER};
    sigaction(SIGSEGV, NULL, &displaced);
    if (displaced.sa_handler == SIG_DFL || even_over_a_handler)
        sigaction(SIGSEGV, &ours, NULL);
}
