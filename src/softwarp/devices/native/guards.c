/* The slow path of kernels that test their addresses, because clamping them is not enough.

   Each place in such a kernel remembers, in a slot, the range that it was last in. It comes here
   when a lane may be outside that. Odd slots are for writes. These functions take the lock. */
#include "core.h"

/* A pool says who may use its memory. Otherwise that is up to the device that uses it. */
static bool is_foreign(word device, word peers, const struct region *region) {
    bool is_owned = region->kind == KIND_DEVICE || region->kind == KIND_VARIABLE;
    if (!is_owned || region->is_kept || region->state == STATE_FREED)
        return false;
    const struct pool *pool = (struct pool *)region->pool;
    if (pool)
        return pool->device != device && !(pool->peers >> device & 1);
    return region->device != device && !(peers >> region->device & 1);
}

/* For work that says beforehand what it touches, and holds the lock. Only ranges that the client
   has mapped or registered can adjoin. */
word range_fault(const struct domain *domain, word address, word size, bool writes) {
    for (const struct region *region = kept_region_holding(address); region;) {
        bool has_rights = region->kind == KIND_REGISTERED || region->kind == KIND_MAPPED;
        if (has_rights && !((writes ? region->writers : region->readers) >> domain->device & 1))
            break;
        if (is_foreign(domain->device, domain->peers, region))
            return FAULT_FOREIGN_ADDRESS;
        if (size <= region->address + region->size - address)
            return FAULT_NONE;
        const struct region *next = has_rights ? region_holding(region->address + region->size) : NULL;
        region = next && next->kind == region->kind ? next : NULL;
    }
    return FAULT_ILLEGAL_ADDRESS;
}

/* Puts the range around the real address into `range`, or returns why the kernel may not touch it. */
static word find_range(const struct worker *worker, word address, bool writes, word *range) {
    LOCKED;
    const struct region *region = region_placed_at(address);
    bool has_rights = region && (region->kind == KIND_REGISTERED || region->kind == KIND_MAPPED);
    if (has_rights && address - opened(region->address) < region->size) {
        range[0] = opened(region->address), range[1] = region->size;
        return (writes ? region->writers : region->readers) >> worker->device & 1 ? FAULT_NONE : FAULT_ILLEGAL_ADDRESS;
    }
    range[0] = arena.start, range[1] = arena.size; /* where what is not allocated faults by itself */
    if (!is_in_arena(address))
        return FAULT_ILLEGAL_ADDRESS;
    if (!arena_is_uneven())
        return FAULT_NONE;
    const struct extent *extent = extent_at(address);
    range[1] = !extent ? 1 : extent->slot_size ?: extent->committed;
    range[0] = !extent ? address : extent->slot_size ? address - (address - extent->start) % range[1] : extent->start;
    return region && is_foreign(worker->device, worker->peers, region) ? FAULT_FOREIGN_ADDRESS : FAULT_NONE;
}

static void require_byte(struct worker *worker, word slot, word address) {
    word *range = worker->ranges[slot];
    if (address - range[0] < range[1])
        return;
    word fault = slot == SHARED_SLOT ? FAULT_ILLEGAL_SHARED_ADDRESS : find_range(worker, address, slot % 2, range);
    if (fault) {
        worker->fault_address = address;
        fail(worker->context, fault);
    }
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
    address = opened(address);
    if (!is_in_arena(address) || worker->launch->words[LAUNCH_GUARDS])
        require_byte((struct worker *)worker, SERVICE_SLOT, address);
    return (void *)address;
}
