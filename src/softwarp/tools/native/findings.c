/* One record for each probe and check, so that any number of errors takes bounded memory. */
#include "tools.h"

/* It keeps the widest example, and of those the lowest block's, whichever worker finds it. */
void report(const struct access *access, word lane, word check, const word *details) {
    struct watch *watch = access->watcher->watch;
    word block = access->watcher->block->index;
    pthread_mutex_lock(&tool_lock);
    if (!watch->found[access->number])
        watch->found[access->number] = calloc(CHECK_COUNT, sizeof **watch->found);
    word *record = watch->found[access->number] ? watch->found[access->number][check] : NULL;
    bool is_wider = record && details[RECORD_EXTENT] > record[RECORD_EXTENT];
    bool is_lower = record && details[RECORD_EXTENT] == record[RECORD_EXTENT] && block < record[RECORD_BLOCK];
    if (record && (!record[RECORD_OCCURRENCES]++ || is_wider || is_lower)) {
        memcpy(record + RECORD_ADDRESS, details + RECORD_ADDRESS, (RECORD_COUNT - RECORD_ADDRESS) * sizeof(word));
        record[RECORD_CHECK] = check, record[RECORD_PROBE] = access->number;
        record[RECORD_BLOCK] = block, record[RECORD_THREAD] = thread_of(access, lane);
    }
    if (record && !record[RECORD_WAS_SEEN]++)
        access->watcher->worker->finder = 1 + thread_of(access, lane);
    pthread_mutex_unlock(&tool_lock);
    if (!record)
        give_up(access->watcher);
}

bool has_reported(const struct access *access, word check) {
    word(*records)[RECORD_COUNT] = __atomic_load_n(&access->watcher->watch->found[access->number], __ATOMIC_ACQUIRE);
    return records && records[check][RECORD_OCCURRENCES];
}

/* Moves out the next record from `position` on. Returns the position after it, or 0 if none is left. */
EXPORT word softwarp_take_finding(struct watch *watch, word position, word *taken) {
    word end = watch->setup[SETUP_PROBES] * CHECK_COUNT;
    pthread_mutex_lock(&tool_lock);
    for (; position < end; position++) {
        word(*records)[RECORD_COUNT] = watch->found[position / CHECK_COUNT];
        if (records && records[position % CHECK_COUNT][RECORD_OCCURRENCES]) {
            memcpy(taken, records[position % CHECK_COUNT], sizeof *records);
            records[position % CHECK_COUNT][RECORD_OCCURRENCES] = 0;
            break;
        }
    }
    pthread_mutex_unlock(&tool_lock);
    return position < end ? position + 1 : 0;
}

void free_findings(struct watch *watch) {
    for (word i = 0; i < watch->setup[SETUP_PROBES]; i++) {
        free(watch->found[i]);
        free_zeros(watch->unset_at[i], MAX_THREADS * sizeof(word));
    }
}
