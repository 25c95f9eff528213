/* Memory that is freed in a stream's order. Later work in that stream may reuse it at once, and any
   other work may once the stream has come that far. */
#include "core.h"

#include <stdlib.h>

#define MOST_CANDIDATES 16

static struct pool *all_pools;

/* Pools are never freed, since their regions may outlive them. */
struct pool *create_pool(word kind) {
    struct pool *pool = calloc(1, sizeof *pool);
    if (!pool || !(pool->handle = new_handle(A_POOL, pool))) {
        free(pool);
        return NULL;
    }
    pool->kind = kind, pool->next = all_pools;
    return all_pools = pool;
}

static struct region **idle_like(struct pool *pool, word size) { return &pool->idle[63 - __builtin_clzll(size)]; }

static struct region *take_idle(struct region **link) {
    struct region *region = *link;
    *link = region->next_spare;
    drop(region->freed_by);
    region->freed_by = NULL, region->is_dormant = false;
    return region;
}

static void count_use(struct pool *pool, const struct region *region) {
    pool->used += region->size;
    pool->used_peak = MAX(pool->used_peak, pool->used);
}

struct region *reuse_from_pool(struct pool *pool, word size, const struct stream *stream) {
    word room = round_up(size, ALIGNMENT);
    struct region **link = room >= size && !mirror.add ? idle_like(pool, room) : NULL;
    for (int seen = 0; link && *link && seen < MOST_CANDIDATES; seen++, link = &(*link)->next_spare) {
        struct region *region = *link;
        bool is_free = region->freed_in == stream->handle || is_done(region->freed_by);
        if (is_free && region->room >= room && region->domain == stream->domain) {
            take_idle(link)->size = size;
            count_use(pool, region);
            return region;
        }
    }
    return NULL;
}

void add_to_pool(struct pool *pool, struct region *region) {
    region->pool = (word)pool;
    pool->reserved += region->room;
    pool->reserved_peak = MAX(pool->reserved_peak, pool->reserved);
    count_use(pool, region);
}

/* Before a region that is in use is released. */
void leave_pool(struct region *region) {
    struct pool *pool = (struct pool *)region->pool;
    if (pool)
        pool->used -= region->size, pool->reserved -= region->room;
    region->pool = 0;
}

/* Under the checks nothing is reused, so that a later use is seen. False if memory is short. */
bool free_in_stream(struct region *region, struct stream *stream, word label) {
    struct pool *pool = mirror.add ? NULL : (struct pool *)region->pool;
    struct work work = {pool || region->is_kept ? TASK_MARK : TASK_RELEASE, (word)region,
                        .source = region->address, .width = region->size, .label = label};
    struct node *node = append_node(stream, &work);
    if (!node)
        return false;
    region->is_dormant = true;
    if (pool) {
        pool->used -= region->size;
        region->freed_by = hold(node), region->freed_in = stream->handle;
        region->next_spare = *idle_like(pool, region->room);
        *idle_like(pool, region->room) = region;
    } else {
        leave_pool(region);
    }
    let_run(node);
    return true;
}

void trim_pool(struct pool *pool, word kept) {
    for (int bits = 0; pool->reserved > MAX(kept, pool->used) && bits < 64; bits++) {
        for (struct region **link = &pool->idle[bits]; *link && pool->reserved > kept;) {
            if (is_done((*link)->freed_by)) {
                pool->reserved -= (*link)->room;
                release_region(take_idle(link));
            } else {
                link = &(*link)->next_spare;
            }
        }
    }
}

void trim_pools(bool wholly) {
    for (struct pool *pool = all_pools; pool; pool = pool->next)
        trim_pool(pool, wholly ? 0 : pool->threshold);
}
