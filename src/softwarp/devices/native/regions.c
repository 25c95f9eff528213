/* Every range of memory that kernels may use, and those that were freed lately. */
#include "core.h"

#include <stdlib.h>
#include <string.h>

#define LARGEST_IN_SLAB (128 * KIB)
#define SLAB (2 * MIB)
#define GAP KIB /* at least, after each region in a slab, so that the checks can see an overrun */
/* So many freed regions keep their addresses: usually, and while the checks are on. */
#define QUARANTINED 32
#define QUARANTINED_FOR_CHECKS 4096
#define QUARANTINED_BYTES MIN(GIB, arena.size / 16)
#define STALE_BYTE 0xCD /* far from zero as an integer and as a float */
#define STALE_EDGE MIB  /* of a large region, only so much at each end is made stale */

struct device devices[MAX_DEVICES];
struct mirror mirror;
struct region *all_regions;

static struct slab_class {
    struct region *spare;
    struct extent *slab; /* the one whose slots from `taken` on have never been used */
    word taken;
} slab_classes[64];
static struct {
    struct region *first, *last;
    word count, bytes;
} quarantine;
static struct region **host_regions; /* by address */
static size_t host_region_count, host_region_capacity, uneven_regions;
static word last_identity, devices_in_use;

static bool is_exposed(word kind) { return kind == KIND_PINNED || kind == KIND_MANAGED; }

static word exposure_of(const struct region *region) {
    if (is_exposed(region->kind))
        return region->extent->slot_size ? EXPOSURE_NONE : EXPOSURE_OWN_PAGES;
    return region->kind == KIND_REGISTERED ? EXPOSURE_AMONG_OTHERS : EXPOSURE_NONE;
}

static void add_to_mirror(const struct region *region) {
    if (mirror.add)
        mirror.add(region->address, region->size, region->state, region->parts, region->part_count, exposure_of(region));
}

static void remove_from_mirror(const struct region *region) {
    if (mirror.remove)
        mirror.remove(region->address);
}

/* After its size, state or parts have changed. */
void refresh_region(struct region *region) {
    remove_from_mirror(region);
    add_to_mirror(region);
}

void mirror_to(struct mirror wanted) {
    struct region *last = NULL;
    for (struct region *region = all_regions; region; last = region, region = region->next) {
        remove_from_mirror(region);
        if (region->state == STATE_UNSET && region->is_addressed)
            region->state = STATE_SET;
    }
    mirror = wanted;
    for (; last; last = last->previous) /* oldest first, which is mostly by address */
        add_to_mirror(last);
}

static struct region *list_region(struct region *region, word size, word state, word kind) {
    *region = (struct region){region->address, size, ++last_identity, state, .readers = ~0ull, .writers = ~0ull,
                              .kind = kind, .extent = region->extent, .next = all_regions};
    if (all_regions)
        all_regions->previous = region;
    add_to_mirror(all_regions = region);
    return region;
}

static void unlist_region(struct region *region) {
    remove_from_mirror(region);
    *(region->previous ? &region->previous->next : &all_regions) = region->next;
    if (region->next)
        region->next->previous = region->previous;
}

static unsigned slab_class_of(word room) { return 64 - __builtin_clzll(room + GAP - 1); }

static struct region *take_slot(word room) {
    word slot_size = 1ull << slab_class_of(room);
    struct slab_class *class = &slab_classes[slab_class_of(room)];
    struct region *region = class->spare;
    if (region) {
        class->spare = region->next_spare;
        region->address = opened(region->address);
    } else {
        if (!class->slab || class->taken == SLAB / slot_size)
            class->slab = commit_extent(SLAB, slot_size), class->taken = 0;
        if (!class->slab || !(region = malloc(sizeof *region)))
            return NULL;
        region->address = class->slab->start + class->taken * slot_size, region->extent = class->slab;
        class->slab->regions[class->taken++] = region;
    }
    memset((void *)region->address, 0, room);
    return region;
}

/* The region ends where its pages do, so that running off its end faults. */
static struct region *take_pages(word room) {
    struct region *region = malloc(sizeof *region);
    if (!region || !(region->extent = commit_extent(room, 0))) {
        free(region);
        return NULL;
    }
    region->address = region->extent->start + region->extent->committed - room;
    return region->extent->regions[0] = region;
}

static void end_oldest_quarantine(void) {
    struct region *region = quarantine.first;
    quarantine.first = region->next_spare;
    quarantine.count--, quarantine.bytes -= region->room;
    unlist_region(region);
    if (region->extent->slot_size) {
        region->next_spare = slab_classes[slab_class_of(region->room)].spare;
        slab_classes[slab_class_of(region->room)].spare = region;
    } else {
        free_extent(region->extent);
        free(region);
    }
}

/* Its bytes are zeros. NULL if memory, addresses or mappings are short. */
struct region *allocate_region(word size, word state, word kind, bool is_closed) {
    word room = round_up(MAX(size, 1), ALIGNMENT);
    if (size > arena.capacity || room > arena.capacity - arena.used)
        return NULL;
    struct region *region;
    /* The checks can watch the host only through whole pages. */
    bool shares_slab = room <= LARGEST_IN_SLAB && !(historian && is_exposed(kind));
    while (!(region = shares_slab ? take_slot(room) : take_pages(room)) && quarantine.count)
        end_oldest_quarantine();
    if (!region)
        return NULL;
    region->address += is_closed ? arena.closed_offset : 0;
    list_region(region, size, state, kind)->room = room;
    arena.used += room;
    arena.peak = MAX(arena.peak, arena.used);
    return region;
}

/* A GPU hands freed memory out again at once, with what was left in it. Here it keeps its addresses
   for a while, so that a late use is seen. So new memory takes its place, and must not look cleared. */
void leave_stale_bytes(struct region *region) {
    struct device *device = &devices[region->device];
    char *start = (char *)opened(region->address);
    word edge = MIN(region->size, STALE_EDGE);
    if (!device->spent)
        return;
    device->spent -= MIN(device->spent, region->room);
    memset(start, STALE_BYTE, edge);
    if (region->size > edge)
        memset(start + region->size - edge, STALE_BYTE, edge);
}

/* Counts it against its device, if that has the room. */
bool charge_region(struct region *region) {
    struct device *device = &devices[region->device];
    if (region->size > device->capacity - device->used)
        return false;
    device->used += region->charged = region->size;
    return true;
}

bool arena_is_uneven(void) { return uneven_regions || __builtin_popcountll(devices_in_use) > 1; }

static void choose_guards(void) {
    if (arena.has_margins)
        __atomic_store_n(&arena.guards, host_region_count || arena_is_uneven() ? GUARDS_GLOBAL : GUARDS_NONE, __ATOMIC_RELAXED);
}

/* From the second on, kernels must test whose memory they touch. */
void note_device_in_use(word device) {
    devices_in_use |= 1ull << device;
    choose_guards();
}

/* How many begin at or before it. */
static size_t host_regions_up_to(word address) {
    size_t low = 0, high = host_region_count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        host_regions[middle]->address <= address ? (low = middle + 1) : (high = middle);
    }
    return low;
}

bool overlaps_host_region(word address, word size) {
    size_t count = host_regions_up_to(address + size - 1);
    return count && host_regions[count - 1]->address + host_regions[count - 1]->size > address;
}

static bool insert_host_region(struct region *region) {
    if (host_region_count == host_region_capacity) {
        struct region **grown = realloc(host_regions, (2 * host_region_count + 8) * sizeof *grown);
        if (!grown)
            return false;
        host_regions = grown, host_region_capacity = 2 * host_region_count + 8;
    }
    size_t i = host_regions_up_to(region->address);
    memmove(host_regions + i + 1, host_regions + i, (host_region_count++ - i) * sizeof *host_regions);
    host_regions[i] = region;
    choose_guards();
    return true;
}

/* For memory that is not allocated here: the host's own, or a client's mapping within the arena. */
struct region *adopt_region(word address, word size, word kind) {
    struct region *region = calloc(1, sizeof *region);
    if (!region)
        return NULL;
    region->address = address;
    if (kind != KIND_REGISTERED && (region->extent = adopt_extent(address, size)))
        region->extent->regions[0] = region;
    if (region->extent || (kind == KIND_REGISTERED && insert_host_region(region)))
        return list_region(region, size, STATE_SET, kind);
    free(region);
    return NULL;
}

static bool is_uneven(word devices_allowed) { return devices_allowed && ~devices_allowed; }

/* Pages can only say what every device may do. If devices differ, kernels must test for themselves. */
void set_access(struct region *region, word readers, word writers, word device_count) {
    word all = ~0ull >> (MAX_DEVICES - device_count);
    uneven_regions -= is_uneven(region->readers) || is_uneven(region->writers);
    region->readers = (readers & all) == all ? ~0ull : readers;
    region->writers = (writers & all) == all ? ~0ull : writers;
    uneven_regions += is_uneven(region->readers) || is_uneven(region->writers);
    choose_guards();
}

static void disown_region(struct region *region) {
    unlist_region(region);
    if (region->extent) {
        free_extent(region->extent);
    } else {
        size_t i = host_regions_up_to(region->address) - 1;
        memmove(host_regions + i, host_regions + i + 1, (--host_region_count - i) * sizeof *host_regions);
    }
    set_access(region, 0, 0, MAX_DEVICES);
    free(region);
}

void release_region(struct region *region) {
    if (!region->room)
        return disown_region(region);
    free(region->parts);
    region->state = STATE_FREED, region->parts = NULL, region->part_count = 0, region->next_spare = NULL;
    refresh_region(region);
    if (!region->extent->slot_size)
        clear_extent(region->extent);
    arena.used -= region->room, devices[region->device].used -= region->charged;
    if (region->kind != KIND_INTERNAL)
        devices[region->device].spent += region->room;
    *(quarantine.count++ ? &quarantine.last->next_spare : &quarantine.first) = region;
    quarantine.last = region, quarantine.bytes += region->room;
    word most = mirror.add ? QUARANTINED_FOR_CHECKS : QUARANTINED;
    while (quarantine.count > (quarantine.bytes > QUARANTINED_BYTES ? 1 : most))
        end_oldest_quarantine();
}

/* The one whose slot or pages hold the address, or the host's last one before it. */
struct region *region_placed_at(word address) {
    struct extent *extent = extent_at(address);
    if (extent)
        return extent->regions[extent->slot_size ? (opened(address) - extent->start) / extent->slot_size : 0];
    size_t count = host_regions_up_to(address);
    return count ? host_regions[count - 1] : NULL;
}

/* Only one that clients may name, now or once it is woken. */
struct region *kept_region_holding(word address) {
    struct region *region = region_placed_at(address);
    bool is_named = region && region->state != STATE_FREED && region->kind != KIND_INTERNAL;
    return is_named && (region->is_kept || !region->is_dormant) && address - region->address < region->size ? region : NULL;
}

struct region *region_holding(word address) {
    struct region *region = kept_region_holding(address);
    return region && !region->is_dormant ? region : NULL;
}
