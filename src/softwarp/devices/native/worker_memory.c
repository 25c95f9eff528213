/* The memory of workers and of running blocks. Pages cost nothing until they are touched. */
#include "runtime.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define READ_WRITE (PROT_READ | PROT_WRITE)
#define LARGEST_KEPT_BLOCK (4 * MIB)

static char *map(size_t size, int protection) {
    void *start = mmap(NULL, size, protection, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return start == MAP_FAILED ? NULL : start;
}

/* With margins no shared address can leave the worker's area, so none needs a test. */
static word shared_reach(bool has_margins) { return has_margins ? 5 * GIB : NARROW_SHARED_REACH; }
static word native_stack_size(bool has_margins) { return (has_margins ? 512 : 64) * MIB; }

word worker_area_size(bool has_margins) {
    return 2 * shared_reach(has_margins) + STACK_GUARD + native_stack_size(has_margins);
}

/* The area is reserved. In a forked child, the parent's worker may have used it. */
bool open_worker_memory(struct worker *worker, char *area, bool has_margins) {
    size_t size = worker_area_size(has_margins), padding = round_up(PADDING, sysconf(_SC_PAGESIZE));
    worker->shared_reach = shared_reach(has_margins), worker->stack_size = native_stack_size(has_margins);
    worker->shared = area + worker->shared_reach;
    worker->open_ranks = 1;
    worker->stack = area + size - worker->stack_size;
    if (mprotect(area, size, PROT_NONE) || mprotect(worker->stack, worker->stack_size, READ_WRITE) ||
        mprotect(worker->shared - padding, padding, READ_WRITE))
        return false;
    memset(worker->shared - padding, 0, padding); /* a masked access near an absent page is very slow */
    return true;
}

/* Each block of a cluster has its shared memory at its own rank. */
bool open_ranks(struct worker *worker, word ranks) {
    EACH_LANE (rank, ranks ^ worker->open_ranks) {
        size_t padding = round_up(PADDING, sysconf(_SC_PAGESIZE));
        if (rank << RANK_AT >= worker->shared_reach ||
            mprotect(worker->shared + (rank << RANK_AT) - padding, padding + worker->shared_size, ranks >> rank & 1 ? READ_WRITE : PROT_NONE))
            return false;
        worker->open_ranks ^= 1ull << rank;
    }
    return true;
}

bool resize_shared(struct worker *worker, size_t size) {
    if (!open_ranks(worker, 1))
        return false;
    size_t old = worker->shared_size, new = round_up(size + PADDING, sysconf(_SC_PAGESIZE));
    if (new > old && mprotect(worker->shared + old, new - old, READ_WRITE))
        return false;
    if (new < old && mprotect(worker->shared + new, old - new, PROT_NONE))
        return false;
    if (new > old)
        memset(worker->shared + old, 0, new - old);
    worker->shared_size = new;
    return true;
}

/* Lays out a block for this launch, in the old one's memory if that suits. */
struct block *fit_block(struct block *block, const word *launch) {
    size_t warps = launch[LAUNCH_WARPS], parks = launch[LAUNCH_SCHEDULING] != SCHEDULING_NEVER;
    size_t shared = launch[LAUNCH_STATIC_SHARED] + launch[LAUNCH_DYNAMIC_SHARED];
    size_t warps_at = round_up(sizeof *block, 64);
    size_t frames_at = round_up(warps_at + parks * warps * sizeof(struct warp), 64);
    size_t shared_at = frames_at + warps * launch[LAUNCH_FRAME_SIZE];
    size_t scratch_at = round_up(shared_at + parks * shared + PADDING, 64);
    size_t size = scratch_at + launch[LAUNCH_SCRATCH_SIZE] + PADDING;
    if (!block || block->mapped < size || block->mapped > size + LARGEST_KEPT_BLOCK) {
        free_block(block);
        if (!(block = (struct block *)map(size, READ_WRITE)))
            return NULL;
        block->mapped = size;
    }
    char *start = (char *)block;
    block->leader = block->mates[0] = block, block->rank = 0;
    block->warps = (struct warp *)(start + warps_at);
    block->frames = start + frames_at;
    block->saved_shared = start + shared_at;
    block->scratch = start + scratch_at;
    return block;
}

void free_block(struct block *block) {
    if (!block)
        return;
    for (word rank = 1; rank < LARGEST_CLUSTER; rank++)
        free_block(block->mates[rank]);
    free_copy_queues(block), free(block->engine_state), munmap(block, block->mapped);
}
