/* The memory of workers and of running blocks. Pages cost nothing until they are touched. */
#include "runtime.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define READ_WRITE (PROT_READ | PROT_WRITE)
#define LARGEST_KEPT_BLOCK (4 * MIB)

static char *map(size_t size, int protection) {
    void *start = mmap(NULL, size, protection, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return start == MAP_FAILED ? NULL : start;
}

static size_t round_up(size_t size, size_t unit) { return (size + unit - 1) / unit * unit; }

/* No shared address can leave the reservation, so none needs a test. */
bool reserve_worker_memory(struct worker *worker) {
    size_t size = 2 * SHARED_REACH + STACK_GUARD + STACK_SIZE, page = sysconf(_SC_PAGESIZE);
    char *start = map(size, PROT_NONE);
    if (!start)
        return false;
    worker->shared = start + SHARED_REACH;
    worker->stack = start + size - STACK_SIZE;
    size_t padding = round_up(PADDING, page);
    if (mprotect(worker->stack, STACK_SIZE, READ_WRITE) == 0 &&
        mprotect(worker->shared - padding, padding, READ_WRITE) == 0) {
        memset(worker->shared - padding, 0, padding); /* a masked access near an absent page is very slow */
        return true;
    }
    munmap(start, size);
    return false;
}

bool resize_shared(struct worker *worker, size_t size) {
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
    size_t warps = launch[LAUNCH_WARPS], parks = launch[LAUNCH_SCHEDULED];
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
    block->warps = (struct warp *)(start + warps_at);
    block->frames = start + frames_at;
    block->saved_shared = start + shared_at;
    block->scratch = start + scratch_at;
    return block;
}

void free_block(struct block *block) {
    if (block)
        munmap(block, block->mapped);
}
