/* Asynchronous copies to shared memory, which land when their threads wait for them. */
#include "runtime.h"

#include <stdlib.h>
#include <string.h>

#define COPYING_LANES 32
#define MOST_UNDER_WAY 256 /* for each warp; beyond that the oldest lands early, as it may on a GPU */

enum { WARP_ROW, ADDRESS_ROW, SIZE_ROW, LOW_ROW, HIGH_ROW, GROUPS_ROW = ADDRESS_ROW };

struct late_copy {
    word mask, size;
    word addresses[COPYING_LANES], data[2][COPYING_LANES];
    uint32_t groups[COPYING_LANES];
};

struct copy_queue {
    struct late_copy *copies;
    unsigned count, capacity;
    uint32_t committed[COPYING_LANES];
};

static struct copy_queue *queue_of(struct worker *worker, word warp) {
    struct block *block = worker->block;
    if (!block->copy_queues && !(block->copy_queues = calloc(MOST_WARPS, sizeof *block->copy_queues)))
        fail(worker->context, FAULT_NO_RESOURCES);
    for (word i = 0; !block->has_copied && i < worker->launch->words[LAUNCH_WARPS]; i++)
        block->copy_queues[i].count = 0; /* the last block may have left some */
    block->has_copied = true;
    return &block->copy_queues[warp];
}

/* The checks may have refused an address, so each is tested again. */
static void land(struct worker *worker, word warp, struct late_copy *copy, word mask) {
    EACH_LANE (lane, mask) {
        word data[] = {copy->data[0][lane], copy->data[1][lane]}, address = copy->addresses[lane];
        if (address >> RANK_AT != worker->block->rank || offset_in_block(address) + copy->size > worker->shared_size)
            mask &= ~(1ull << lane);
        else if (copy->size == sizeof data)
            memcpy(worker->shared + address, data, sizeof data);
        else
            memcpy(worker->shared + address, data, copy->size);
    }
    if (mask && tool_of(worker->launch))
        tool_of(worker->launch)->land_copy(worker, warp, mask, copy->addresses);
}

static void drop_landed(struct copy_queue *queue) {
    unsigned kept = 0;
    for (unsigned i = 0; i < queue->count; i++)
        if (queue->copies[i].mask && kept++ != i)
            queue->copies[kept - 1] = queue->copies[i];
    queue->count = kept;
}

static void begin_copy(struct worker *worker, word warp, word mask, word (*rows)[MAX_LANES]) {
    struct copy_queue *queue = queue_of(worker, warp);
    if (queue->count == MOST_UNDER_WAY) {
        land(worker, warp, queue->copies, queue->copies->mask);
        queue->copies->mask = 0;
        drop_landed(queue);
    }
    if (queue->count == queue->capacity) {
        struct late_copy *grown = realloc(queue->copies, (2 * queue->count + 8) * sizeof *grown);
        if (!grown)
            fail(worker->context, FAULT_NO_RESOURCES);
        queue->copies = grown, queue->capacity = 2 * queue->count + 8;
    }
    struct late_copy *copy = &queue->copies[queue->count++];
    copy->mask = mask, copy->size = rows[SIZE_ROW][__builtin_ctzll(mask)];
    memcpy(copy->addresses, rows[ADDRESS_ROW], sizeof copy->addresses);
    memcpy(copy->data[0], rows[LOW_ROW], sizeof *copy->data), memcpy(copy->data[1], rows[HIGH_ROW], sizeof *copy->data);
    memcpy(copy->groups, queue->committed, sizeof copy->groups);
}

static void await_copies(struct worker *worker, word warp, word mask, int64_t groups_left) {
    struct copy_queue *queue = queue_of(worker, warp);
    for (struct late_copy *copy = queue->copies; copy < queue->copies + queue->count; copy++) {
        word due = 0;
        EACH_LANE (lane, mask & copy->mask)
            due |= (word)((uint32_t)(queue->committed[lane] - copy->groups[lane]) > groups_left) << lane;
        land(worker, warp, copy, due);
        copy->mask &= ~due;
    }
    drop_landed(queue);
}

void serve_copies(struct worker *worker, word service, word mask, word (*rows)[MAX_LANES]) {
    word lane = __builtin_ctzll(mask), warp = rows[WARP_ROW][lane];
    if (service == SERVICE_COPY_LATER) {
        begin_copy(worker, warp, mask, rows);
    } else if (service == SERVICE_AWAIT_COPIES) {
        await_copies(worker, warp, mask, rows[GROUPS_ROW][lane]);
    } else {
        uint32_t *committed = queue_of(worker, warp)->committed;
        EACH_LANE (each, mask)
            committed[each]++;
    }
}

void free_copy_queues(struct block *block) {
    for (int warp = 0; block->copy_queues && warp < MOST_WARPS; warp++)
        free(block->copy_queues[warp].copies);
    free(block->copy_queues);
}
