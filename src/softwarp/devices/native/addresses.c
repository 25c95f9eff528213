/* Reads a thread's memory through a generic address, as the kernel would. */
#include "runtime.h"

static bool in_window(word address, word window) { return address - window + (1u << 31) < 1ull << 32; }

/* Local memory has the lanes interleaved word by word. */
static const char *local_byte(const struct thread *thread, uint32_t offset) {
    const word *launch = thread->worker->launch->words;
    word lanes = launch[LAUNCH_LANES], size = launch[LAUNCH_STACK_SIZE];
    if (offset >= size)
        fail(thread->worker->context, FAULT_ILLEGAL_LOCAL_ADDRESS);
    word stack = thread->warp * size * lanes % launch[LAUNCH_SCRATCH_SIZE];
    return thread->worker->block->scratch + stack + (offset & ~3u) * lanes + 4 * thread->lane + offset % 4;
}

char read_generic(const struct thread *thread, word address) {
    struct worker *worker = thread->worker;
    if (in_window(address, SHARED_WINDOW)) {
        if (offset_in_block(address) >= worker->shared_size || (uint32_t)address >> RANK_AT >= cluster_size(worker->launch->words)) {
            worker->fault_address = (int32_t)address;
            fail(worker->context, FAULT_ILLEGAL_SHARED_ADDRESS);
        }
        return worker->shared[(uint32_t)address];
    }
    if (in_window(address, LOCAL_WINDOW))
        return *local_byte(thread, address);
    return *(const char *)worker->reachable_pointer(worker, address);
}
