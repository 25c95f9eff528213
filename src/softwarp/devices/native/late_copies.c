/* Asynchronous copies to shared memory, which land when their threads wait for them. */
#include "runtime.h"

#include <stdlib.h>
#include <string.h>

#define COPYING_LANES 32
#define MOST_UNDER_WAY 256 /* for each warp; beyond that the oldest lands early, as it may on a GPU */

enum { WARP_ROW, ADDRESS_ROW, SIZE_ROW, LOW_ROW, HIGH_ROW, GROUPS_ROW = ADDRESS_ROW };

/* How many groups each lane has committed. Mostly all commit together, which is counted apart. */
struct groups {
    uint32_t of_all;
    bool has_own;
    uint32_t own[COPYING_LANES];
};

struct late_copy {
    word mask, size;
    struct groups before;
    word addresses[COPYING_LANES], data[2][COPYING_LANES];
};

/* A ring. */
struct copy_queue {
    struct late_copy *copies;
    unsigned first, count, capacity;
    struct groups committed;
};

static struct late_copy *nth(const struct copy_queue *queue, unsigned i) { return &queue->copies[(queue->first + i) & (queue->capacity - 1)]; }

static struct copy_queue *queue_of(struct worker *worker, word warp) {
    struct block *block = worker->block;
    if (!block->copy_queues && !(block->copy_queues = calloc(MOST_WARPS, sizeof *block->copy_queues)))
        fail(worker->context, FAULT_NO_RESOURCES);
    for (word i = 0; !block->has_copied && i < worker->launch->words[LAUNCH_WARPS]; i++)
        block->copy_queues[i].count = 0, block->copy_queues[i].committed = (struct groups){0}; /* the last block's */
    block->has_copied = true;
    return &block->copy_queues[warp];
}

/* The checks may have refused an address, so each is tested again. */
static void land(struct worker *worker, word warp, struct late_copy *copy, word mask) {
    word start = in_block(0, worker->block->rank), size = copy->size, room = worker->shared_size;
    char *shared = worker->shared;
    copy->mask &= ~mask;
    EACH_LANE (lane, mask) {
        word data[] = {copy->data[0][lane], copy->data[1][lane]}, address = copy->addresses[lane];
        if (address - start >= room || address - start + size > room)
            mask &= ~(1ull << lane);
        else if (size == sizeof data)
            memcpy(shared + address, data, sizeof data);
        else
            memcpy(shared + address, data, size);
    }
    if (mask && tool_of(worker->launch))
        tool_of(worker->launch)->land_copy(worker, warp, mask, copy->addresses);
}

static void drop_landed(struct copy_queue *queue) {
    while (queue->count && !nth(queue, 0)->mask)
        queue->first++, queue->count--;
}

static void grow(struct worker *worker, struct copy_queue *queue) {
    unsigned capacity = 2 * queue->capacity ?: 8;
    struct late_copy *grown = malloc(capacity * sizeof *grown);
    if (!grown)
        fail(worker->context, FAULT_NO_RESOURCES);
    for (unsigned i = 0; i < queue->count; i++)
        grown[i] = *nth(queue, i);
    free(queue->copies);
    queue->copies = grown, queue->capacity = capacity, queue->first = 0;
}

static void begin_copy(struct worker *worker, word warp, word mask, word (*rows)[MAX_LANES]) {
    struct copy_queue *queue = queue_of(worker, warp);
    if (queue->count == MOST_UNDER_WAY) {
        land(worker, warp, nth(queue, 0), nth(queue, 0)->mask);
        drop_landed(queue);
    }
    if (queue->count == queue->capacity)
        grow(worker, queue);
    struct late_copy *copy = nth(queue, queue->count++);
    copy->mask = mask, copy->size = rows[SIZE_ROW][__builtin_ctzll(mask)], copy->before = queue->committed;
    memcpy(copy->addresses, rows[ADDRESS_ROW], sizeof copy->addresses);
    memcpy(copy->data[0], rows[LOW_ROW], sizeof *copy->data), memcpy(copy->data[1], rows[HIGH_ROW], sizeof *copy->data);
}

static void await_copies(struct worker *worker, word warp, word mask, int64_t groups_left) {
    struct copy_queue *queue = queue_of(worker, warp);
    const struct groups *committed = &queue->committed;
    for (unsigned i = 0; i < queue->count; i++) {
        struct late_copy *copy = nth(queue, i);
        uint32_t since = committed->of_all - copy->before.of_all;
        word due = since > groups_left ? mask : 0;
        if (!due && !committed->has_own)
            break;
        EACH_LANE (lane, mask & ~due)
            due |= (word)(since + committed->own[lane] - copy->before.own[lane] > groups_left) << lane;
        land(worker, warp, copy, due & copy->mask);
    }
    drop_landed(queue);
}

static void commit_copies(struct groups *committed, word mask) {
    committed->of_all += mask == UINT32_MAX;
    EACH_LANE (lane, mask == UINT32_MAX ? 0 : mask)
        committed->own[lane]++, committed->has_own = true;
}

void serve_copies(struct worker *worker, word service, word mask, word (*rows)[MAX_LANES]) {
    word lane = __builtin_ctzll(mask), warp = rows[WARP_ROW][lane];
    if (service == SERVICE_COPY_LATER) {
        begin_copy(worker, warp, mask, rows);
    } else if (service == SERVICE_AWAIT_COPIES) {
        await_copies(worker, warp, mask, rows[GROUPS_ROW][lane]);
    } else {
        commit_copies(&queue_of(worker, warp)->committed, mask);
    }
}

void free_copy_queues(struct block *block) {
    for (int warp = 0; block->copy_queues && warp < MOST_WARPS; warp++)
        free(block->copy_queues[warp].copies);
    free(block->copy_queues);
}
