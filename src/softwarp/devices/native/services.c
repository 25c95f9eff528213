/* What kernels ask the runtime to do for them, one lane at a time. */
#include "runtime.h"

static void serve_lane(struct worker *worker, word service, unsigned lane, word *values) {
    struct heap *heap = (struct heap *)worker->launch->words[LAUNCH_HEAP];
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
        values[0] = heap_allocate(heap, values[0], 1);
        break;
    case SERVICE_ALLOCATE_ALIGNED:
        values[0] = heap_allocate(heap, values[0], values[1]);
        break;
    case SERVICE_FREE:
        if (values[0] && !heap_free(heap, values[0]))
            fail(worker->context, FAULT_ILLEGAL_FREE);
        break;
    default:
        serve_image(worker, service, values);
    }
}

/* Row i of `rows` has each lane's operand i, and then its result i. */
void serve(word *context, word service, word mask, word (*rows)[MAX_LANES], word operands, word results) {
    if (!mask)
        return;
    if (is_copy(service))
        return serve_copies((struct worker *)context, service, mask, rows);
    if (service >= SERVICE_REACH_POINT && service <= SERVICE_LEAVE_KERNEL)
        return debugger_of(((struct worker *)context)->launch)->serve((struct worker *)context, service, mask, rows);
    if (is_of_engine(service))
        return engines_of(((struct worker *)context)->launch)->serve((struct worker *)context, service, mask, rows, operands);
    if (service >= SERVICE_ARRIVE_IN_CLUSTER && service <= SERVICE_CANCEL_CLUSTER)
        return serve_cluster((struct worker *)context, service, mask, rows);
    if (service == SERVICE_SAMPLE && sample_plainly((struct worker *)context, mask, rows))
        return;
    EACH_LANE (lane, mask) {
        word values[SERVICE_WORDS];
        for (word i = 0; i < operands; i++)
            values[i] = rows[i][lane];
        serve_lane((struct worker *)context, service, lane, values);
        for (word i = 0; i < results; i++)
            rows[i][lane] = values[i];
    }
}
