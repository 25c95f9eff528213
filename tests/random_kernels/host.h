/* Each thread of a block is a coroutine that runs from one barrier to the next. */
#include <ucontext.h>

#define KERNEL extern "C"
#define SHARED static
#define INLINE static inline
#define NOINLINE static
#define THREAD(axis) threads[current].index.axis
#define BLOCK(axis) block.axis
#define BLOCK_SIZE(axis) block_size.axis
#define SYNC() swapcontext(&threads[current].context, &scheduler)
#define UNSET = 1
#define SYNC_APART() SYNC()
#define ATOMIC_ADD(place, x) (*(place) += (x))
#define EXCHANGE_IF(place, old, x) __sync_val_compare_and_swap(place, old, x)

struct Triple {
    unsigned x, y, z;
};
static struct {
    Triple index;
    bool done;
    unsigned offered;
    ucontext_t context;
    char stack[1 << 16];
} threads[1024];
static unsigned current;
static Triple block, block_size;
static ucontext_t scheduler;
static void (*kernel)(void *, void *, void *, unsigned);
static void **buffers;
static unsigned scalar;

static unsigned SHUFFLE(unsigned x, unsigned lane) {
    threads[current].offered = x;
    SYNC();
    x = threads[current / 32 * 32 + lane % 32].offered;
    SYNC();
    return x;
}

static unsigned BALLOT(bool x) {
    unsigned votes = 0;
    threads[current].offered = x;
    SYNC();
    for (unsigned lane = 0; lane < 32; lane++)
        votes |= threads[current / 32 * 32 + lane].offered << lane;
    SYNC();
    return votes;
}

static void run_thread() {
    kernel(buffers[0], buffers[1], buffers[2], scalar);
    threads[current].done = true;
}

extern "C" void launch(decltype(kernel) entry, Triple *grid, Triple *size, void **arrays, unsigned n) {
    kernel = entry, block_size = *size, buffers = arrays, scalar = n;
    unsigned count = size->x * size->y * size->z;
    for (unsigned b = 0; b < grid->x * grid->y; b++) {
        block = {b % grid->x, b / grid->x, 0};
        for (unsigned t = 0; t < count; t++) {
            threads[t].index = {t % size->x, t / size->x % size->y, t / size->x / size->y};
            threads[t].done = false;
            getcontext(&threads[t].context);
            threads[t].context.uc_stack = {threads[t].stack, 0, sizeof threads[t].stack};
            threads[t].context.uc_link = &scheduler;
            makecontext(&threads[t].context, run_thread, 0);
        }
        for (bool busy = true; busy;) {
            busy = false;
            for (current = 0; current < count; current++)
                if (!threads[current].done)
                    swapcontext(&scheduler, &threads[current].context), busy = true;
        }
    }
}
