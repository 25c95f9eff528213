/* Copies and fills. They run without the lock. */
#include "core.h"

#include <string.h>

static void fill_row(char *row, word width, word value, word size) {
    if (size == 1)
        return (void)memset(row, value, width);
    if (width == size && size == sizeof(uint32_t)) /* one word may be a signal to a running kernel */
        return __atomic_store_n((uint32_t *)row, value, __ATOMIC_RELEASE);
    if (width == size && size == sizeof(word))
        return __atomic_store_n((word *)row, value, __ATOMIC_RELEASE);
    memcpy(row, &value, size);
    for (word done = size; done < width; done *= 2)
        memcpy(row + done, row, MIN(done, width - done));
}

void transfer(const struct work *work, struct mirror observer) {
    for (word z = 0; work->width && z < work->depth; z++) {
        for (word y = 0; y < work->height; y++) {
            word target = work->target + z * work->target_slice + y * work->target_pitch;
            word source = work->source + z * work->source_slice + y * work->source_pitch;
            if (work->task == TASK_COPY)
                memmove((void *)opened(target), (void *)opened(source), work->width);
            else
                fill_row((char *)opened(target), work->width, work->value, work->value_size);
            if (observer.written)
                observer.written(target, work->width, source);
        }
    }
}
