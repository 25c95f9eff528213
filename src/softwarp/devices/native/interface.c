/* What Python calls. Each function takes the lock, and its parameters and result are words. */
#include "core.h"

#include <stdlib.h>
#include <string.h>

/* The child keeps its copy of the memory, but none of the work, and starts threads when it needs them. */
static void begin_child(void) {
    pthread_mutex_init(&core_lock, NULL);
    forget_workers();
    set_up_callers();
    for (struct domain *domain = all_domains; domain; domain = domain->next) {
        for (struct node *node = domain->oldest; node; node = node->newer)
            node->progress = NODE_DONE;
        domain->oldest = domain->newest = NULL, domain->unfinished = 0;
        domain->output = (struct output){PTHREAD_MUTEX_INITIALIZER};
    }
}

EXPORT struct arena *softwarp_start(word capacity, word threads, word shuffle) {
    LOCKED;
    stream_shuffle = shuffle;
    if (!reserve_arena(capacity, threads) || !set_up_workers(threads))
        return NULL;
    set_up_callers();
    return __register_atfork(lock_core, unlock_core, begin_child, NULL) ? NULL : &arena;
}

EXPORT struct device *softwarp_device(word number) { return &devices[number]; }

EXPORT struct region *softwarp_allocate(word size, word state, word is_closed) {
    LOCKED;
    return allocate_region(size, state, KIND_INTERNAL, is_closed);
}

EXPORT struct region *softwarp_adopt(word address, word size, word kind) {
    LOCKED;
    return adopt_region(address, size, kind);
}

EXPORT void softwarp_release(struct region *region) {
    LOCKED;
    release_region(region);
}

/* It becomes an ordinary region, unless it has been freed. */
EXPORT void softwarp_stop_keeping(struct region *region) {
    LOCKED;
    region->is_kept = false;
    if (region->is_dormant)
        release_region(region);
}

/* `parts` has the start and size of each, in order, or is NULL. Then only those may be touched. */
EXPORT word softwarp_describe(struct region *region, word state, const word *parts, word count) {
    LOCKED;
    word *copy = parts ? calloc(2 * count + 1, sizeof *copy) : NULL;
    if (parts && !copy)
        return false;
    free(region->parts);
    region->parts = parts ? memcpy(copy, parts, 2 * count * sizeof *copy) : NULL;
    region->part_count = count, region->state = state;
    refresh_region(region);
    return true;
}

EXPORT void softwarp_set_access(struct region *region, word readers, word writers, word device_count) {
    LOCKED;
    set_access(region, readers, writers, device_count);
}

EXPORT struct region *softwarp_region_holding(word address) {
    LOCKED;
    return region_holding(address);
}

/* Copies the records of up to `room` regions, freed ones too, and returns how many there are. */
EXPORT word softwarp_list_regions(char *records, word room) {
    LOCKED;
    word count = 0, size = offsetof(struct region, extent);
    for (struct region *region = all_regions; region; region = region->next, count++)
        if (count < room)
            memcpy(records + count * size, region, size);
    return count;
}

/* Copies the record of the region that holds the address or is nearest to it, if there is any. */
EXPORT word softwarp_nearest_region(word address, void *record) {
    LOCKED;
    word least = ~0ull;
    for (struct region *region = all_regions; region && least; region = region->next) {
        word end = region->address + region->size;
        word distance = address < region->address ? region->address - address : address < end ? 0 : address - end + 1;
        if (distance < least)
            least = distance, memcpy(record, region, offsetof(struct region, extent));
    }
    return least != ~0ull;
}

EXPORT void softwarp_mirror_to(void *add, void *remove, void *written) {
    LOCKED;
    mirror_to((struct mirror){add, remove, written});
}

EXPORT void softwarp_appoint_historian(const struct historian *wanted) {
    LOCKED;
    appoint_historian(wanted);
}

EXPORT word softwarp_reserve(word size) {
    LOCKED;
    return reserve_addresses(size);
}

EXPORT void softwarp_unreserve(word start, word size) {
    LOCKED;
    unreserve_addresses(start, size);
}

/* `place` gets a file that holds the region from now on, and its offset there. */
EXPORT word softwarp_share(struct region *region, word *place) {
    LOCKED;
    bool is_shared = share_extent(region->extent);
    place[0] = region->extent->file, place[1] = opened(region->address) - region->extent->start;
    return is_shared;
}

EXPORT struct pool *softwarp_create_pool(word kind) {
    LOCKED;
    return create_pool(kind);
}

EXPORT void softwarp_trim_pool(struct pool *pool, word kept) {
    LOCKED;
    trim_pool(pool, kept);
}

EXPORT struct domain *softwarp_create_domain(word device, word is_sticky) {
    LOCKED;
    return create_domain(device, is_sticky);
}

/* Its work must be done. Its memory, streams and events go, and so does its fault. */
void clear_domain(struct domain *domain) {
    trim_pools(true);
    struct region *doomed = NULL; /* releasing one region can free another's struct */
    for (struct region *region = all_regions; region; region = region->next) {
        bool is_clients = region->kind >= KIND_DEVICE && region->kind <= KIND_REGISTERED;
        if (region->domain != domain->handle || !is_clients || region->state == STATE_FREED)
            continue;
        if (!region->is_kept && !region->is_dormant)
            region->next_spare = doomed, doomed = region;
        region->is_dormant = true;
    }
    for (struct region *region; (region = doomed); release_region(region))
        doomed = region->next_spare, leave_pool(region);
    size_t position = 0;
    for (struct stream *stream; (stream = next_object(A_STREAM, &position));)
        if (stream->owner == domain && stream != domain->hub)
            destroy_stream(stream);
    position = 0;
    for (struct event *event; (event = next_object(AN_EVENT, &position));)
        if (event->domain == domain->handle)
            destroy_event(event);
    devices[domain->device].spent = 0;
    drop(domain->failed);
    domain->failed = NULL, domain->fault = domain->culprit = domain->outcome = 0;
    memset(domain->bystander_table, 0, sizeof domain->bystander_table);
}

EXPORT void softwarp_fail_domain(struct domain *domain, word fault, struct node *culprit) {
    LOCKED;
    fail_domain(domain, fault, culprit);
}

/* Queues a launch in the domain's hub. The caller must drop the node. */
EXPORT struct node *softwarp_launch(struct domain *domain, const word *launch, word timeout) {
    LOCKED;
    return hold(submit(domain->hub, &(struct work){TASK_LAUNCH, .timeout = timeout, .launch = (word)launch}));
}

/* The launch's outcome, or NULL if it goes on. */
EXPORT const word *softwarp_wait(struct node *node, word patience) {
    LOCKED;
    return await_node(node, patience) == AWAITED_DONE ? node->launch->outcome : NULL;
}

/* A launch that goes on is stopped. Either way, no worker is in it afterwards. */
EXPORT void softwarp_drop(struct node *node) {
    LOCKED;
    stop_launch(node);
    while (!is_done(node) && node->launch->workers)
        await_node(node, SECOND / 100);
    drop(node);
}

EXPORT word softwarp_last_sequence(void) {
    LOCKED;
    return last_sequence;
}

/* All work up to this sequence number is done. */
EXPORT word softwarp_done_up_to(void) {
    LOCKED;
    word sequence = last_sequence;
    for (struct domain *domain = all_domains; domain; domain = domain->next)
        if (domain->oldest)
            sequence = MIN(sequence, domain->oldest->sequence - 1);
    return sequence;
}

EXPORT word softwarp_take_output(struct domain *domain, char *into, word room) {
    return take_output(&domain->output, into, room);
}
