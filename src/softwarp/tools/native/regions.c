/* The allocations, as the host tells them. All of this is under the lock. */
#include "tools.h"

#include <sys/mman.h>

#define SPARES 8
#define SMALLEST_SPARE (1024 * KIB)

unsigned running_watches;
static struct region **regions, *retired; /* by address; and those that a kernel may still look at */
static size_t region_count, region_capacity;

/* How many begin at or before it. */
static size_t regions_up_to(word address) {
    size_t low = 0, high = region_count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        regions[middle]->start <= address ? (low = middle + 1) : (high = middle);
    }
    return low;
}

struct region *region_at(word address) {
    size_t count = regions_up_to(address);
    struct region *region = count ? regions[count - 1] : NULL;
    return region && address - region->start < MAX(region->size, 1) ? region : NULL;
}

/* The one that holds the address, or else the nearest. */
struct part *part_near(const struct region *region, word address) {
    size_t low = 0, high = region->part_count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        region->parts[middle].start <= address ? (low = middle + 1) : (high = middle);
    }
    struct part *before = low ? &region->parts[low - 1] : NULL;
    struct part *after = low < region->part_count ? &region->parts[low] : NULL;
    if (!before || !after)
        return before ?: after;
    word end = before->start + before->size;
    return address < end || address - end <= after->start - address ? before : after;
}

size_t words_of(const struct region *region) { return region->size / 4 + 2; }

/* An array that NumPy shares is a new region at every launch, and fresh pages for its stamps would
   cost more than the checks. Old stamps do no harm, and the system may take these pages at any time. */
static struct spare {
    word *stamps;
    size_t size;
} spares[SPARES];

static void drop_spares(void) {
    for (struct spare *spare = spares; spare < spares + SPARES; *spare++ = (struct spare){0})
        free_zeros(spare->stamps, spare->size);
}

static size_t size_of_stamps(const struct region *region) { return 2 * words_of(region) * sizeof(word); }

/* Returns false if memory is short. */
bool make_stamps(struct region *region) {
    word *stamps = region->writes;
    size_t size = size_of_stamps(region);
    for (struct spare *spare = spares; !stamps && spare < spares + SPARES; spare++)
        if (spare->size == size)
            stamps = spare->stamps, *spare = (struct spare){0};
    if (!stamps && size >= SMALLEST_SPARE)
        drop_spares();
    __atomic_store_n(&region->writes, stamps ?: zeros(size), __ATOMIC_RELEASE);
    return region->writes;
}

static void free_stamps(struct region *region) {
    struct spare freed = {region->writes, size_of_stamps(region)}, *spare = spares;
    region->writes = NULL;
    while (spare < spares + SPARES && spare->stamps)
        spare++;
    if (freed.stamps && freed.size >= SMALLEST_SPARE && spare < spares + SPARES && !madvise(freed.stamps, freed.size, MADV_FREE))
        *spare = freed;
    else
        free_zeros(freed.stamps, freed.size);
}

void free_shadows(struct region *region) {
    free_stamps(region);
    free_zeros(region->set, words_of(region));
    region->set = NULL;
}

void drop_all_stamps(void) {
    for (size_t i = 0; i < region_count; i++)
        free_stamps(regions[i]);
    drop_spares();
}

void expect_writes(struct watch *watch) {
    const word *address = (word *)watch->setup[SETUP_WRITTEN_TABLE];
    for (word write = 0; write < watch->setup[SETUP_WRITTEN]; write++, address++) {
        bool is_placed = false;
        for (struct region *region; *address; address++)
            if ((region = region_at(*address)))
                region->writable_since = launch_time, is_placed = true;
        watch->writes_anywhere |= !is_placed;
    }
}

void free_retired_regions(void) {
    for (struct region *region; (region = retired);) {
        retired = region->next_retired;
        free_shadows(region);
        free(region->parts);
        free(region);
    }
}

static void remove_region(size_t index) {
    struct region *region = regions[index];
    if (region->exposure)
        forget_traps_in(region->start, region->size), exposed_regions--;
    memmove(regions + index, regions + index + 1, (--region_count - index) * sizeof *regions);
    region->next_retired = retired;
    retired = region;
    if (!running_watches)
        free_retired_regions();
}

/* `parts` has each one's start and size, in order, or is NULL. False if memory is short. */
EXPORT bool softwarp_add_region(word start, word size, word state, const word *parts, word part_count, word exposure) {
    static word last_serial;
    struct region *region = malloc(sizeof *region);
    struct part *copies = calloc(part_count + 1, sizeof *copies);
    pthread_mutex_lock(&tool_lock);
    struct region **grown = regions;
    if (region_count == region_capacity && (grown = realloc(regions, (2 * region_count + 64) * sizeof *regions)))
        regions = grown, region_capacity = 2 * region_count + 64;
    bool added = region && copies && grown;
    if (added) {
        for (word i = 0; i < part_count; i++)
            copies[i] = (struct part){parts[2 * i], parts[2 * i + 1]};
        *region = (struct region){start, size, copies, part_count, part_count + 1, parts || state == STATE_HEAP,
                                  state == STATE_HEAP, state == STATE_FREED, .all_set = state == STATE_SET,
                                  .was_born_set = state == STATE_SET, .serial = ++last_serial};
        region->exposure = region->is_freed ? EXPOSURE_NONE : exposure;
        exposed_regions += region->exposure != EXPOSURE_NONE;
        size_t index = regions_up_to(start);
        memmove(regions + index + 1, regions + index, (region_count++ - index) * sizeof *regions);
        regions[index] = region;
    } else {
        free(region), free(copies);
    }
    pthread_mutex_unlock(&tool_lock);
    return added;
}

EXPORT void softwarp_remove_region(word start) {
    pthread_mutex_lock(&tool_lock);
    size_t count = regions_up_to(start);
    if (count && regions[count - 1]->start == start)
        remove_region(count - 1);
    pthread_mutex_unlock(&tool_lock);
}
