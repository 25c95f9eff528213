/* Decides when interpreted code is worth compiling, and moves launches over once that is done. */
#include "runtime.h"

#include <semaphore.h>
#include <string.h>
#include <unistd.h>

#define SHORTEST_SAMPLE 2000000 /* ns of running, from which the rest of a launch is estimated */
#define NAP 500                 /* microseconds */

static sem_t wanted;

__attribute__((constructor)) static void create_semaphore(void) { sem_init(&wanted, 0, 0); }

/* Only while the launch is interpreted. */
static struct promotion *promotion_of(const struct launch *launch) {
    bool is_held = debugger_of(launch) && !debugger_of(launch)->may_compile;
    return launch->words[LAUNCH_PROGRAM] && !is_held ? (struct promotion *)launch->words[LAUNCH_PROMOTION] : NULL;
}

/* A parked block may wait for those that have yet to start, so all must then go on as they began. */
bool can_promote(const struct launch *launch) {
    struct promotion *promotion = promotion_of(launch);
    return promotion && READ(promotion->settled_at) && promotion->code[LAUNCH_ENTRY] && !launch->parked_count;
}

/* No worker may be running it. */
void promote(struct launch *launch) { memcpy(launch->words, promotion_of(launch)->code, CODE_WORDS * sizeof(word)); }

void want(struct promotion *promotion, word time) {
    if (!READ(promotion->wanted_at) && __sync_bool_compare_and_swap(&promotion->wanted_at, 0, time))
        sem_post(&wanted);
}

/* Code is compiled once the interpreter has taken half as long as that will. */
static word charge(struct worker *worker, struct promotion *promotion) {
    word time = now(), spent = __atomic_add_fetch(&promotion->spent, time - worker->charged_at, __ATOMIC_RELAXED);
    if (2 * spent > promotion->compile_time)
        want(promotion, time);
    return worker->charged_at = time;
}

/* The compiler may be busy, or need the GIL of a program that is waiting for this launch. */
static word patience(const struct promotion *promotion) { return 2000000000 + 4 * promotion->compile_time; }

/* Between blocks. It waits for the compiler if interpreting the rest would take longer. */
bool leaves_for_compiled_code(struct worker *worker) {
    struct launch *launch = worker->launch;
    struct promotion *promotion = promotion_of(launch);
    if (!promotion)
        return false;
    word time = charge(worker, promotion), taken = time - worker->joined_at, started = launch->next_block;
    bool is_long = launch->finished_blocks && taken > SHORTEST_SAMPLE &&
                   (double)taken * (launch->blocks - started) > (double)promotion->compile_time * launch->finished_blocks;
    if (is_long)
        want(promotion, time);
    while (is_long && !READ(promotion->settled_at) && now() < READ(promotion->wanted_at) + patience(promotion) &&
           !launch->parked_count && !worker->should_give_way(worker)) {
        __atomic_store_n(&promotion->is_awaited, 1, __ATOMIC_RELAXED);
        poll_stop(worker);
        usleep(NAP);
    }
    return can_promote(launch);
}

/* Now and then within a block. One that has left no trace so far can start again in compiled code. */
void reconsider_tier(struct worker *worker) {
    struct promotion *promotion = promotion_of(worker->launch);
    if (promotion)
        charge(worker, promotion);
    if (can_promote(worker->launch) && !worker->block->has_effects && !tool_of(worker->launch))
        abandon_block(worker);
}

/* From when a timeout counts. The wait for compiled code is not the kernel's doing. */
word timed_from(const struct launch *launch, word started_at) {
    struct promotion *promotion = (struct promotion *)launch->words[LAUNCH_PROMOTION];
    word since = promotion ? READ(promotion->settled_at) ?: started_at + patience(promotion) : 0;
    return since > started_at ? since : started_at;
}

/* Returns when some `wanted_at` has been set. */
EXPORT void softwarp_await_wanted(void) { sem_wait(&wanted); }

/* With the words of the compiled code, or NULL if there will be none. */
EXPORT void softwarp_settle(struct promotion *promotion, const word *code) {
    if (code)
        memcpy(promotion->code, code, sizeof promotion->code);
    __atomic_store_n(&promotion->settled_at, now(), __ATOMIC_RELEASE);
}
