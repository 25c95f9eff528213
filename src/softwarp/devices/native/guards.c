/* The slow path of kernels that test their addresses, because clamping them is not enough.

   Each place in such a kernel remembers, in a slot, the range that it was last in. It comes here
   when a lane may be outside that. Odd slots are for writes. These functions take the lock. */
#include "core.h"

/* Puts the range around the address into `range`, or returns false if the kernel may not touch it. */
static bool find_range(const struct worker *worker, word address, bool writes, word *range) {
    LOCKED;
    struct region *region = region_holding(address);
    if (region && (region->kind == KIND_REGISTERED || region->kind == KIND_MAPPED)) {
        range[0] = region->address, range[1] = region->size;
        return (writes ? region->writers : region->readers) >> worker->device & 1;
    }
    range[0] = arena.start, range[1] = arena.size; /* where what is not allocated faults by itself */
    if (!is_in_arena(address))
        return false;
    if (arena_is_uneven()) {
        struct extent *extent = extent_at(address);
        range[0] = extent ? extent->start : address, range[1] = extent ? extent->committed : 1;
    }
    return true;
}

static void require_byte(struct worker *worker, word slot, word address) {
    word *range = worker->ranges[slot];
    if (address - range[0] < range[1])
        return;
    if (slot != SHARED_SLOT && find_range(worker, address, slot % 2, range))
        return;
    worker->fault_address = address;
    fail(worker->context, slot == SHARED_SLOT ? FAULT_ILLEGAL_SHARED_ADDRESS : FAULT_ILLEGAL_ADDRESS);
}

/* An access may span several ranges, but no gap between them. */
void require_reachable(word *context, word slot, word mask, const word *addresses, word size) {
    struct worker *worker = (struct worker *)context;
    const word *range = worker->ranges[slot];
    EACH_LANE (lane, mask) {
        for (word done = 0; done < size;) {
            word address = addresses[lane] + done;
            require_byte(worker, slot, address);
            done += address - range[0] < range[1] ? range[0] + range[1] - address : 1;
        }
    }
}

/* For the services, which read strings and images on a kernel's behalf. */
void *reachable_pointer(const struct worker *worker, word address) {
    if (!is_in_arena(address))
        require_byte((struct worker *)worker, SERVICE_SLOT, address);
    return (void *)address;
}
