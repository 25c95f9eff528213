/* How the engines signal an mbarrier, and what a wait for one sets off. */
#include "engines.h"

static word *barrier_at(struct worker *worker, u32 address) {
    if (address % sizeof(word))
        fail_because(worker, FAULT_MISALIGNED_ADDRESS, "");
    return (word *)shared_bytes(worker, address, sizeof(word));
}

static word arrivals_due(word state) { return FIELD(state, 0, MBARRIER_COUNT_BITS); }
static int bytes_due(word state) { return (int64_t)state >> MBARRIER_BYTES_AT; }

/* As in ptx/instructions/mbarriers.py. */
void signal_barrier(struct worker *worker, u32 address, word arrivals, word bytes) {
    word *barrier = barrier_at(worker, address), state = *barrier - arrivals - (bytes << MBARRIER_BYTES_AT);
    if (!arrivals_due(state) && !bytes_due(state))
        state = (state | FIELD(state, MBARRIER_COUNT_BITS, MBARRIER_COUNT_BITS)) ^ 1ull << MBARRIER_PHASE_AT;
    *barrier = state;
}

/* A wrong count of bytes also stalls those who wait further on, so it is the first to be blamed. */
static void report_if_stuck(struct worker *worker, u32 address, word state) {
    int bytes = bytes_due(state), offset = offset_in_block(address);
    if (!is_stuck(worker, bytes && !arrivals_due(state) ? 1 : 2))
        return;
    if (bytes && !arrivals_due(state))
        fail_because(worker, FAULT_STUCK_BARRIER, "the mbarrier at offset %d %s %d bytes %s. Make the count of `expect_tx` that of its copies",
                     offset, bytes > 0 ? "expects" : "has had", abs(bytes), bytes > 0 ? "that no copy brings" : "more than it expects");
    fail_because(worker, FAULT_STUCK_BARRIER, "the mbarrier at offset %d lacks %d of its %d arrivals", offset, (int)arrivals_due(state),
                 (int)FIELD(state, MBARRIER_COUNT_BITS, MBARRIER_COUNT_BITS));
}

/* On a GPU the work takes time, in which all that wait see the phase before it. Kernels count on that.
   So the poll that sets work off fails, and the other warps have a turn first. */
bool poll_barrier(struct worker *worker, u32 address, bool parity, word lanes) {
    bool has_worked = perform_for_barrier(worker, address);
    word state = *barrier_at(worker, address);
    bool is_complete = !has_worked && FIELD(state, MBARRIER_PHASE_AT, 1) != parity;
    note_poll(worker->block, lanes, is_complete);
    if (!is_complete && !has_worked)
        report_if_stuck(worker, address, state);
    return is_complete;
}
