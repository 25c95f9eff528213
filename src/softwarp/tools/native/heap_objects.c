/* The objects that kernels allocate. A freed one is remembered until its place is used again. */
#include "tools.h"

static word maker_of(const struct access *access) { return access->watcher->watch->setup[SETUP_CODE] | access->number; }

/* No slot may keep the range of an object that has ended. Such launches have one worker. */
static void clear_slots(const struct watcher *watcher) {
    memset(watcher->slots, 0, watcher->watch->setup[SETUP_PROBES] * sizeof *watcher->slots);
}

static bool add_object(struct region *heap, struct part object) {
    if (heap->part_count == heap->part_capacity) {
        struct part *grown = realloc(heap->parts, 2 * heap->part_capacity * sizeof object);
        if (!grown)
            return false;
        heap->parts = grown, heap->part_capacity *= 2;
    }
    struct part *first = part_near(heap, object.start) ?: heap->parts, *end = heap->parts + heap->part_count;
    first += first < end && first->start + MAX(first->size, 1) <= object.start;
    struct part *after = first;
    while (after < end && after->start < object.start + object.size + HEAP_GAP)
        after++;
    memmove(first + 1, after, (end - after) * sizeof object);
    heap->part_count += 1 - (after - first);
    *first = object;
    return true;
}

EVENT(on_allocated) {
    struct access access = access_of(context, number, warp, mask, rows);
    bool added = true;
    pthread_mutex_lock(&tool_lock);
    EACH_LANE (lane, mask) {
        struct region *heap = region_at(rows[0][lane]);
        if (heap && heap->is_heap)
            added &= add_object(heap, (struct part){rows[0][lane], rows[1][lane], maker_of(&access)});
        if (heap && heap->set)
            mark_bytes(heap, rows[0][lane], rows[1][lane], false);
        if (heap)
            forget_accesses(heap, rows[0][lane], rows[1][lane]);
    }
    pthread_mutex_unlock(&tool_lock);
    if (!added)
        give_up(access.watcher);
}

EVENT(on_freeing) {
    struct access access = access_of(context, number, warp, mask, rows);
    word refused = 0;
    EACH_LANE (lane, mask) {
        word address = rows[0][lane], details[RECORD_COUNT] = {[RECORD_ADDRESS] = address};
        pthread_mutex_lock(&tool_lock);
        struct region *heap = region_at(address);
        struct part *object = heap && heap->is_heap ? part_near(heap, address) : NULL;
        if (object && object->start == address) {
            memcpy(details + RECORD_OBJECT, object, sizeof *object);
            object->freer = object->freer ?: maker_of(&access);
        }
        pthread_mutex_unlock(&tool_lock);
        if (details[RECORD_FREER] && HAS(access.watcher->watch, USE_AFTER_FREE)) {
            report(&access, lane, CHECK_USE_AFTER_FREE, details);
            refused |= 1ull << lane;
        }
    }
    clear_slots(access.watcher);
    rows[0][0] = refused, rows[0][1] = 0;
}

/* Copies out the object with this number, if there is one. */
EXPORT word softwarp_heap_object(word heap_start, word number, struct part *object) {
    pthread_mutex_lock(&tool_lock);
    struct region *heap = region_at(heap_start);
    bool exists = heap && number < heap->part_count;
    if (exists)
        *object = heap->parts[number];
    pthread_mutex_unlock(&tool_lock);
    return exists;
}
