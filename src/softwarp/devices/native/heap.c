/* malloc and free for kernels. The bookkeeping is outside the heap, where no kernel can harm it. */
#include "runtime.h"

#include <stdlib.h>

#define GRANULE 16

static pthread_mutex_t heap_lock = PTHREAD_MUTEX_INITIALIZER;
static word heap_start, granules, cursor;
static uint32_t *lengths; /* in granules, at the first of each allocation; 0 elsewhere */
static word smallest_refused = ~0ull; /* since the last free, so that a full heap answers at once */

EXPORT bool softwarp_set_heap(word start, word size) {
    heap_start = start, granules = size / GRANULE;
    return (lengths = calloc(granules + 1, sizeof *lengths));
}

/* The first room for `needed` granules from `at` on, which must be in no allocation's middle. */
static word find_room(word at, word needed, word alignment) {
    for (word start = at; at < granules; at++) {
        if (lengths[at]) {
            start = at + lengths[at];
            at = start - 1;
        } else if ((heap_start + start * GRANULE) % alignment) {
            start = at + 1;
        } else if (at + 1 - start == needed) {
            return start;
        }
    }
    return granules;
}

word heap_allocate(word size, word alignment) {
    if (size > granules * GRANULE || !alignment || alignment & (alignment - 1))
        return 0;
    word needed = size ? (size + GRANULE - 1) / GRANULE : 1, found = granules;
    pthread_mutex_lock(&heap_lock);
    if (needed < smallest_refused && (found = find_room(cursor, needed, alignment)) == granules)
        found = find_room(0, needed, alignment);
    if (found < granules) {
        lengths[found] = needed;
        cursor = found + needed;
    } else if (alignment <= GRANULE && needed < smallest_refused) {
        smallest_refused = needed;
    }
    pthread_mutex_unlock(&heap_lock);
    return found < granules ? heap_start + found * GRANULE : 0;
}

bool heap_free(word address) {
    word granule = (address - heap_start) / GRANULE;
    pthread_mutex_lock(&heap_lock);
    bool allocated = address % GRANULE == 0 && granule < granules && lengths[granule];
    if (allocated) {
        lengths[granule] = 0;
        smallest_refused = ~0ull;
    }
    pthread_mutex_unlock(&heap_lock);
    return allocated;
}

/* The address of the first allocation from this one on, or 0. */
EXPORT word softwarp_next_on_heap(word address, word *size) {
    for (word at = address > heap_start ? (address - heap_start) / GRANULE : 0; at < granules; at++)
        if ((*size = lengths[at] * GRANULE))
            return heap_start + at * GRANULE;
    return 0;
}
