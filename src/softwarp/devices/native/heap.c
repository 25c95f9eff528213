/* malloc and free for kernels. The bookkeeping is outside the heap, where no kernel can harm it. */
#include "runtime.h"

#include <stdlib.h>

#define GRANULE 16

struct heap {
    pthread_mutex_t lock;
    word start, granules, cursor;
    word smallest_refused; /* since the last free, so that a full heap answers at once */
    uint32_t lengths[];    /* in granules, at the first of each allocation; 0 elsewhere */
};

/* The C library's `free` ends it. */
EXPORT struct heap *softwarp_create_heap(word start, word size) {
    struct heap *heap = calloc(1, sizeof *heap + (size / GRANULE + 1) * sizeof *heap->lengths);
    if (heap)
        *heap = (struct heap){PTHREAD_MUTEX_INITIALIZER, start, size / GRANULE, .smallest_refused = ~0ull};
    return heap;
}

/* The first room for `needed` granules from `at` on, which must be in no allocation's middle. */
static word find_room(const struct heap *heap, word at, word needed, word alignment) {
    for (word start = at; at < heap->granules; at++) {
        if (heap->lengths[at]) {
            start = at + heap->lengths[at];
            at = start - 1;
        } else if ((heap->start + start * GRANULE) % alignment) {
            start = at + 1;
        } else if (at + 1 - start == needed) {
            return start;
        }
    }
    return heap->granules;
}

word heap_allocate(struct heap *heap, word size, word alignment) {
    word granules = heap->granules;
    if (size > granules * GRANULE || !alignment || alignment & (alignment - 1))
        return 0;
    word needed = size ? (size + GRANULE - 1) / GRANULE : 1, found = granules;
    pthread_mutex_lock(&heap->lock);
    if (needed < heap->smallest_refused && (found = find_room(heap, heap->cursor, needed, alignment)) == granules)
        found = find_room(heap, 0, needed, alignment);
    if (found < granules) {
        heap->lengths[found] = needed;
        heap->cursor = found + needed;
    } else if (alignment <= GRANULE && needed < heap->smallest_refused) {
        heap->smallest_refused = needed;
    }
    pthread_mutex_unlock(&heap->lock);
    return found < granules ? heap->start + found * GRANULE : 0;
}

bool heap_free(struct heap *heap, word address) {
    word granule = (address - heap->start) / GRANULE;
    pthread_mutex_lock(&heap->lock);
    bool allocated = address % GRANULE == 0 && granule < heap->granules && heap->lengths[granule];
    if (allocated) {
        heap->lengths[granule] = 0;
        heap->smallest_refused = ~0ull;
    }
    pthread_mutex_unlock(&heap->lock);
    return allocated;
}

/* The address of the first allocation from this one on, or 0. */
EXPORT word softwarp_next_on_heap(const struct heap *heap, word address, word *size) {
    for (word at = address > heap->start ? (address - heap->start) / GRANULE : 0; at < heap->granules; at++)
        if ((*size = heap->lengths[at] * (word)GRANULE))
            return heap->start + at * GRANULE;
    return 0;
}
