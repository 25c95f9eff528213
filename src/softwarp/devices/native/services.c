/* What kernels ask the runtime to do for them, one lane at a time. */
#include "runtime.h"

#include <string.h>

/* Faults like a kernel's own access, since the address is clamped in the same way. */
void *device_pointer(const struct worker *worker, word address) {
    word start = worker->context[CONTEXT_WINDOW], size = worker->context[CONTEXT_WINDOW_SIZE];
    return (void *)(start + (address - start < size ? address - start : size));
}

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
    if (in_window(address, SHARED_WINDOW))
        return thread->worker->shared[(int32_t)address];
    if (in_window(address, LOCAL_WINDOW))
        return *local_byte(thread, address);
    return *(const char *)device_pointer(thread->worker, address);
}

static void serve_lane(struct worker *worker, word service, unsigned lane, word *values) {
    switch (service) {
    case SERVICE_CLOCK:
        values[0] = now();
        break;
    case SERVICE_PRINT:
        values[0] = print(&(struct thread){worker, values[2], lane}, values[0], values[1]);
        break;
    case SERVICE_ASSERT:
        fail_assertion(&(struct thread){worker, values[5], lane}, values, values + 6);
    case SERVICE_ALLOCATE:
        values[0] = heap_allocate(values[0], 1);
        break;
    case SERVICE_ALLOCATE_ALIGNED:
        values[0] = heap_allocate(values[0], values[1]);
        break;
    case SERVICE_FREE:
        if (values[0] && !heap_free(values[0]))
            fail(worker->context, FAULT_ILLEGAL_FREE);
        break;
    default:
        serve_image(worker, service, values);
    }
}

/* Row i of `rows` has each lane's operand i, and then its result i. */
void serve(word *context, word service, word mask, word (*rows)[MAX_LANES], word operands, word results) {
    EACH_LANE (lane, mask) {
        word values[SERVICE_WORDS];
        for (word i = 0; i < operands; i++)
            values[i] = rows[i][lane];
        serve_lane((struct worker *)context, service, lane, values);
        for (word i = 0; i < results; i++)
            rows[i][lane] = values[i];
    }
}
