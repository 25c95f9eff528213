/* Allocating, freeing and registering memory, at once or in a stream's order. */
#include "driver.h"

#include <sys/mman.h>
#include <unistd.h>

#define PITCH_ALIGNMENT 512
#define POPULATE_READ 22 /* and 23 to write, as advice from Linux 5.14 on */
#define FROM_POOLS (1 << KIND_DEVICE | 1 << KIND_MANAGED | 1 << KIND_PINNED)

static bool is_host(const struct region *region) { return region->kind == KIND_PINNED || region->kind == KIND_REGISTERED; }
static bool is_managed(const struct region *region) {
    return region->kind == KIND_MANAGED || region->kind == KIND_MANAGED_VARIABLE;
}

/* The checks hear of a call that gets an error for its address. */
static word refuse_range(const char *action, word address, word size) {
    if (mirror.add)
        UPCALL("Refused", (word)action, address, size);
    return STATUS_INVALID_VALUE;
}

/* For a call that a graph would not repeat. */
static word forbid_while_capturing(void) { return driver.captures ? UPCALL("UnsafeCall", 0) : 0; }

/* `kinds` has a bit for each. */
static word find_start(word address, word kinds, struct region **found) {
    *found = region_holding(address);
    return *found && (*found)->address == address && kinds >> (*found)->kind & 1 ? 0 : STATUS_INVALID_VALUE;
}

static word allocate_for(struct domain *context, word size, word kind, struct region **made) {
    const struct device *device = &devices[context->device];
    REQUIRE(kind != KIND_DEVICE || size <= device->capacity - device->used, OUT_OF_MEMORY);
    struct region *region = *made = allocate_region(size, kind == KIND_DEVICE ? STATE_UNSET : STATE_SET, kind, kind == KIND_DEVICE);
    REQUIRE(region, OUT_OF_MEMORY);
    region->domain = context->handle, region->device = context->device, region->is_addressed = true;
    if (kind == KIND_DEVICE)
        charge_region(region);
    leave_stale_bytes(region);
    return 0;
}

static word give_address(void **out, word address) {
    if (address && arena.is_observed)
        UPCALL("Allocated", address);
    return PUT(out, (void *)address);
}

static word give(struct caller *caller, void **out, word size, word kind, word flags) {
    struct domain *context;
    struct region *region;
    REQUIRE(out, INVALID_VALUE);
    TRY(forbid_while_capturing() ?: find_working(caller, &context));
    if (!size)
        return PUT(out, NULL);
    if (allocate_for(context, size, kind, &region)) {
        trim_pools(true);
        TRY(allocate_for(context, size, kind, &region));
    }
    region->flags = flags;
    return give_address(out, region->address);
}

ENTRY("cudaMalloc", allocate_maybe_nothing, void **out, word size) { return give(caller, out, size, KIND_DEVICE, 0); }

ENTRY("cuMemAlloc_v2", allocate_on_device, void **out, word size) {
    return give(caller, out, size, KIND_DEVICE, 0) ?: size ? 0 : STATUS_INVALID_VALUE;
}

ENTRY("cuMemAllocManaged cudaMallocManaged", allocate_managed, void **out, word size, unsigned flags) {
    REQUIRE(size && (flags == 1 || flags == 2), INVALID_VALUE);
    return give(caller, out, size, KIND_MANAGED, flags);
}

ENTRY("cuMemHostAlloc cudaHostAlloc", allocate_pinned_with_flags, void **out, word size, unsigned flags) {
    return flags < 8 ? give(caller, out, size, KIND_PINNED, flags) : STATUS_INVALID_VALUE;
}

ENTRY("cuMemAllocHost_v2 cudaMallocHost", allocate_pinned, void **out, word size) { return give(caller, out, size, KIND_PINNED, 0); }

ENTRY("cudaMallocPitch", allocate_pitched, void **out, word *pitch, word width, word height) {
    word size;
    TRY(PUT(pitch, round_up(width, PITCH_ALIGNMENT)));
    REQUIRE(*pitch >= width && !__builtin_mul_overflow(*pitch, height, &size), OUT_OF_MEMORY);
    return give(caller, out, size, KIND_DEVICE, 0);
}

ENTRY("cuMemAllocPitch_v2", allocate_for_elements, void **out, word *pitch, word width, word height, unsigned element) {
    REQUIRE(width && height && (element == 4 || element == 8 || element == 16), INVALID_VALUE);
    return allocate_pitched(caller, out, pitch, width, height);
}

/* As on a GPU, this first waits for all work that might use the memory, unless that was allocated in
   a stream's order. */
static word release(struct caller *caller, word address, word kinds) {
    struct domain *context;
    struct region *region;
    TRY(find_start(address, kinds, &region) ?: forbid_while_capturing() ?: find_start(address, kinds, &region));
    if (!region->pool && !region->is_kept)
        TRY(finish_work(region->kind == KIND_DEVICE ? object_of(A_DOMAIN, region->domain) : NULL));
    TRY(find_working(caller, &context));
    if (arena.is_observed)
        UPCALL("Freeing", address);
    TRY(find_start(address, kinds, &region));
    if (region->is_kept)
        region->is_dormant = true;
    else
        leave_pool(region), release_region(region);
    return 0;
}

ENTRY("cuMemFree_v2 cudaFree", free_on_device, word address) {
    struct domain *context;
    TRY(find_working(caller, &context));
    if (address && !region_holding(address))
        return refuse_range("free", address, 0);
    return address ? release(caller, address, 1 << KIND_DEVICE | 1 << KIND_MANAGED) : 0;
}

ENTRY("cuMemFreeHost cudaFreeHost", free_pinned, word address) {
    struct domain *context;
    return find_working(caller, &context) ?: address ? release(caller, address, 1 << KIND_PINNED) : 0;
}

/* An older Linux can only tell whether the pages are mapped at all. */
static bool can_be_pinned(word address, word size, bool for_writing) {
    word slack = address % getpagesize();
    void *start = (void *)(address - slack);
    if (madvise(start, 0, POPULATE_READ))
        return !msync(start, slack + size, MS_ASYNC);
    return !madvise(start, slack + size, POPULATE_READ + for_writing);
}

ENTRY("cuMemHostRegister cuMemHostRegister_v2 cudaHostRegister", register_memory, word address, word size, unsigned flags) {
    const unsigned read_only = 8;
    struct domain *context;
    TRY(forbid_while_capturing() ?: find_working(caller, &context));
    REQUIRE(address && address + size > address && flags < 16, INVALID_VALUE);
    REQUIRE(!region_holding(address) && !overlaps_host_region(address, size), HOST_MEMORY_ALREADY_REGISTERED);
    REQUIRE(opened(address) >= arena.start + arena.size || opened(address) + size <= arena.start, INVALID_VALUE);
    REQUIRE(can_be_pinned(address, size, !(flags & read_only)), INVALID_VALUE);
    struct region *region = adopt_region(address, size, KIND_REGISTERED);
    REQUIRE(region, OUT_OF_MEMORY);
    region->domain = context->handle, region->device = context->device, region->flags = flags;
    set_access(region, ~0ull, flags & read_only ? 0 : ~0ull, driver.device_count);
    return 0;
}

ENTRY("cuMemHostUnregister cudaHostUnregister", unregister_memory, word address) {
    struct region *region;
    REQUIRE(!find_start(address, 1 << KIND_REGISTERED, &region), HOST_MEMORY_NOT_REGISTERED);
    return release(caller, address, 1 << KIND_REGISTERED);
}

ENTRY("cuMemGetInfo_v2 cudaMemGetInfo", get_usage, word *unused, word *total) {
    struct domain *context;
    TRY(find_working(caller, &context));
    const struct device *device = &devices[context->device];
    PUT_IF_WANTED(unused, device->capacity - device->used), PUT_IF_WANTED(total, device->capacity);
    return 0;
}

/* If memory is short, it waits for the frees that are still queued. */
ENTRY("cuMemAllocFromPoolAsync cudaMallocFromPoolAsync", allocate_from_pool, void **out, word size, word from, word in) {
    struct stream *stream;
    word label = label_of_call(caller);
    TRY(enter_stream(caller, in, &stream));
    struct pool *pool = object_of(A_POOL, from);
    REQUIRE(pool && out, INVALID_VALUE);
    if (stream->is_capturing)
        return IN_PYTHON;
    word handle = stream->handle;
    *out = NULL;
    REQUIRE(!pool->most || (size <= pool->most && pool->used <= pool->most - size), OUT_OF_MEMORY);
    struct region *region = size ? reuse_from_pool(pool, size, stream) : NULL;
    if (size && !region) {
        struct domain *context = stream->owner;
        for (int attempt = 0; allocate_for(context, size, pool->kind, &region); attempt++) {
            REQUIRE(attempt < 2 && size <= arena.capacity, OUT_OF_MEMORY);
            if (attempt)
                TRY(finish_work(context));
            trim_pools(true);
        }
        add_to_pool(pool, region);
    }
    if (region && label && (stream = object_of(A_STREAM, handle))) /* so that a use before this point is seen */
        submit(stream, &(struct work){TASK_MARK, .source = region->address, .width = size, .label = label});
    return give_address(out, region ? region->address : 0);
}

ENTRY("cuMemAllocAsync cudaMallocAsync", allocate_in_stream, void **out, word size, word in) {
    struct stream *stream;
    return find_stream(caller, in, &stream) ?: allocate_from_pool(caller, out, size, gpus[stream->owner->device].pool, in);
}

ENTRY("cuMemFreeAsync cudaFreeAsync", free_in_order, word address, word in) {
    struct stream *stream;
    struct region *region;
    if (address && arena.is_observed)
        UPCALL("Freeing", address);
    word label = label_of_call(caller);
    TRY(enter_stream(caller, in, &stream));
    if (!address || stream->is_capturing)
        return address ? IN_PYTHON : 0;
    TRY(find_start(address, FROM_POOLS, &region));
    REQUIRE(region->kind != KIND_PINNED || region->pool, INVALID_VALUE);
    return free_in_stream(region, stream, label) ? 0 : STATUS_OUT_OF_MEMORY;
}

/* Memory that Python frees: that of an array, or of a graph. */
EXPORT word softwarp_cuda_allocate(struct domain *context, word size, word kind, struct region **made) {
    LOCKED;
    trim_pools(true);
    TRY(allocate_for(context, size, kind, made));
    (*made)->is_kept = true;
    return 0;
}

EXPORT word softwarp_cuda_range_fault(const struct domain *context, word address, word size, word writes) {
    LOCKED;
    return range_fault(context, address, size, writes);
}
