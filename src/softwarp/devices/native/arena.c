/* The addresses of device memory: one reservation, in which what is not allocated faults. */
#include "core.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#define HUGE_PAGE (2 * MIB)
#define GRAIN (64 * KIB) /* no two extents share one */
#define RESERVED (MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE)
#define SMALL_MODEL (4 * GIB)
#define FAR_AWAY (1024 * GIB) /* further than a process with few addresses ever maps */
#define SMALLEST_ARENA (256 * MIB)
/* A guard costs two of the process's 65,530 mappings, so only so many extents get one. */
#define MOST_GUARDED 12000
#define ADDRESSES_PER_GUARD (8 * MIB)

struct arena arena;
char *worker_area;

static struct extent **extents; /* for each grain */
static struct hole {
    word start, end;
} *holes;
static size_t hole_count, hole_capacity, guards_left;
static bool holes_may_be_open; /* since extents without guards stay accessible when they are freed */

/* At a multiple of 4 GiB, if there is room to look for one. */
static word reserve_aligned(word size) {
    char *found = mmap(NULL, size + SMALL_MODEL, PROT_NONE, RESERVED, -1, 0);
    word slack = found == MAP_FAILED ? HUGE_PAGE : SMALL_MODEL;
    if (found == MAP_FAILED && (found = mmap(NULL, size + slack, PROT_NONE, RESERVED, -1, 0)) == MAP_FAILED)
        return 0;
    char *start = (char *)round_up((word)found, slack);
    munmap(found, start - found);
    munmap(start + size, found + slack - start);
    return (word)start;
}

/* With margins, the closed addresses are reserved too, and serve as the upper margin. */
static bool reserve_with(word size, bool has_margins, unsigned threads) {
    word offset = 1ull << (64 - __builtin_clzll(size + 2 * REACH));
    word below = has_margins ? 2 * REACH : 0, above = has_margins ? offset + REACH : 0;
    word start = reserve_aligned(below + HUGE_PAGE + size + above + threads * worker_area_size(has_margins));
    if (!start)
        return false;
    if (!has_margins)
        offset = start > 2 * FAR_AWAY ? -FAR_AWAY : FAR_AWAY;
    arena = (struct arena){start + below + HUGE_PAGE, size, start + below, has_margins, offset};
    worker_area = (char *)(arena.start + size + above);
    return true;
}

/* Where the large reservation is refused, a small one without margins leaves the program half of
   the addresses that it may have. Then kernels test each address, and the capacity may be less. */
bool reserve_arena(word capacity, unsigned threads) {
    struct rlimit limit;
    getrlimit(RLIMIT_AS, &limit);
    capacity = MIN(capacity, 1ull << 43);
    word size = round_up(2 * capacity + 64 * GIB, HUGE_PAGE);
    if (!reserve_with(size, true, threads)) {
        size = MIN(MIN(capacity + capacity / 4 + GIB, 32 * GIB), limit.rlim_cur / 2);
        while (!reserve_with(size -= size % HUGE_PAGE, false, threads))
            if ((size /= 2) < SMALLEST_ARENA)
                return false;
    }
    arena.capacity = MIN(capacity, size - size / 5);
    arena.guards = arena.has_margins ? GUARDS_NONE : GUARDS_ALL;
    guards_left = MIN(MOST_GUARDED, size / ADDRESSES_PER_GUARD / (arena.has_margins ? 1 : 4));
    extents = mmap(NULL, size / GRAIN * sizeof *extents, PROT_READ | PROT_WRITE, RESERVED, -1, 0);
    if (extents == MAP_FAILED || !(holes = malloc(sizeof *holes)))
        return false;
    holes[0] = (struct hole){arena.start, arena.start + size};
    hole_count = hole_capacity = 1;
    return true;
}

/* If the host's memory is short, the addresses are lost. */
static void insert_hole(size_t i, struct hole hole) {
    if (hole_count == hole_capacity) {
        struct hole *grown = realloc(holes, 2 * hole_count * sizeof *holes);
        if (!grown)
            return;
        holes = grown, hole_capacity *= 2;
    }
    memmove(holes + i + 1, holes + i, (hole_count++ - i) * sizeof *holes);
    holes[i] = hole;
}

static void remove_hole(size_t i) { memmove(holes + i, holes + i + 1, (--hole_count - i) * sizeof *holes); }

static word take_addresses(word length, word alignment) {
    for (size_t i = 0; i < hole_count; i++) {
        struct hole hole = holes[i];
        word start = round_up(hole.start, alignment);
        if (start > hole.end || hole.end - start < length)
            continue;
        if ((holes[i].start = start + length) == hole.end)
            remove_hole(i);
        if (start > hole.start)
            insert_hole(i, (struct hole){hole.start, start});
        return start;
    }
    return 0;
}

static void give_addresses(word start, word length) {
    size_t low = 0, high = hole_count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        holes[middle].start < start ? (low = middle + 1) : (high = middle);
    }
    struct hole hole = {start, start + length};
    if (low < hole_count && holes[low].start == hole.end)
        hole.end = holes[low].end, remove_hole(low);
    if (low && holes[low - 1].end == start)
        holes[low - 1].end = hole.end;
    else
        insert_hole(low, hole);
}

/* The pages are zeros when they are opened again. */
static bool close_pages(word start, word length) {
    return mmap((void *)start, length, PROT_NONE, RESERVED | MAP_FIXED, -1, 0) != MAP_FAILED;
}

static word with_guard(word size) { return round_up(size, HUGE_PAGE) + HUGE_PAGE; }

/* Addresses that fault, with a guard after them. 0 if there are none. */
word reserve_addresses(word size) {
    word start = size <= arena.size ? take_addresses(with_guard(size), HUGE_PAGE) : 0;
    if (!start || !holes_may_be_open || close_pages(start, with_guard(size)))
        return start;
    give_addresses(start, with_guard(size));
    return 0;
}

void unreserve_addresses(word start, word size) {
    close_pages(start, with_guard(size));
    give_addresses(start, with_guard(size));
}

static void index_extent(const struct extent *extent, struct extent *entry) {
    word first = (extent->start - arena.start) / GRAIN;
    for (word i = 0; i * GRAIN < extent->committed; i++)
        extents[first + i] = entry;
}

static struct extent *new_extent(word committed, word slot_size) {
    struct extent *extent = calloc(1, sizeof *extent + (slot_size ? committed / slot_size : 1) * sizeof(struct region *));
    if (extent)
        extent->committed = committed, extent->slot_size = slot_size, extent->file = -1;
    return extent;
}

static bool open_pages(word start, word length) { return mprotect((void *)start, length, PROT_READ | PROT_WRITE) == 0; }

static bool place_guarded(struct extent *extent) {
    if (!guards_left || !(extent->start = reserve_addresses(extent->committed)))
        return false;
    if (!open_pages(extent->start, extent->committed)) {
        unreserve_addresses(extent->start, extent->committed);
        return false;
    }
    madvise((void *)extent->start, extent->committed, MADV_HUGEPAGE); /* only a wish */
    extent->length = with_guard(extent->committed), guards_left--;
    return extent->is_guarded = true;
}

/* Its gap is accessible too, so that neighbours become one mapping. */
static bool place_unguarded(struct extent *extent) {
    extent->length = round_up(extent->committed, GRAIN) + GRAIN;
    if (!(extent->start = take_addresses(extent->length, GRAIN)))
        return false;
    holes_may_be_open = true;
    if (open_pages(extent->start, extent->length))
        return true;
    give_addresses(extent->start, extent->length);
    return false;
}

/* Pages of zeros, for one region unless there is a slot size. NULL if resources are short. */
struct extent *commit_extent(word size, word slot_size) {
    struct extent *extent = new_extent(round_up(size, sysconf(_SC_PAGESIZE)), slot_size);
    if (!extent || !(place_guarded(extent) || place_unguarded(extent))) {
        free(extent);
        return NULL;
    }
    index_extent(extent, extent);
    return extent;
}

/* For pages that a client has mapped itself, at addresses that it has reserved. */
struct extent *adopt_extent(word address, word size) {
    address = opened(address);
    struct extent *extent = new_extent(address % GRAIN + size, 0);
    if (extent) {
        extent->start = address - address % GRAIN, extent->is_adopted = true;
        index_extent(extent, extent);
    }
    return extent;
}

struct extent *extent_at(word address) {
    return is_in_arena(opened(address)) ? extents[(opened(address) - arena.start) / GRAIN] : NULL;
}

/* Gives its memory back, but keeps its addresses. */
void clear_extent(struct extent *extent) {
    if (extent->is_adopted)
        return;
    if (!(extent->is_guarded || extent->file >= 0) || !close_pages(extent->start, extent->length))
        madvise((void *)extent->start, extent->length, MADV_DONTNEED);
    if (extent->file >= 0)
        close(extent->file);
    extent->file = -1;
}

/* It must have been cleared. */
void free_extent(struct extent *extent) {
    index_extent(extent, NULL);
    if (!extent->is_adopted)
        give_addresses(extent->start, extent->length);
    guards_left += extent->is_guarded;
    free(extent);
}

/* Moves its contents into a file. Nothing may be using them meanwhile. */
bool share_extent(struct extent *extent) {
    if (extent->file >= 0)
        return true;
    int file = syscall(SYS_memfd_create, "softwarp", MFD_CLOEXEC);
    word done = 0;
    for (ssize_t written = 0; file >= 0 && written >= 0 && (done += written) < extent->committed;)
        written = write(file, (char *)extent->start + done, extent->committed - done);
    if (done == extent->committed &&
        mmap((void *)extent->start, done, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, file, 0) != MAP_FAILED)
        extent->file = file;
    else if (file >= 0)
        close(file);
    return extent->file >= 0;
}
