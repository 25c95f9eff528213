/* Gives nodes their clocks, so that the checks can ask whether two are ordered. */
#include "core.h"

#include <stdlib.h>
#include <string.h>

const struct historian *historian;
/* What the host has waited for. Its threads share it, since we cannot see how they synchronise. */
struct clock host_clock;
static struct clock tails, forgotten_up_to;
static word unfinished_operations;

void appoint_historian(const struct historian *wanted) {
    if (historian)
        historian->lift_traps();
    historian = wanted, host_clock = tails;
}

/* Without the memory for it, the node goes unchecked, and the host counts as knowing all. */
void begin_operation(struct node *node) {
    if (!historian || !node->domain->is_sticky) /* the Python interface waits for each launch */
        return;
    historian->lift_traps();
    if (!unfinished_operations && memcmp(&forgotten_up_to, &host_clock, sizeof host_clock))
        historian->forget_awaited(&host_clock), forgotten_up_to = host_clock;
    if ((node->operation = malloc(sizeof *node->operation)))
        *node->operation = (struct operation){historian, node->work.label, .sequence = node->sequence, host_clock};
    else
        host_clock = tails;
    unfinished_operations += node->operation != NULL;
}

void inherit_clock(struct node *later, const struct node *earlier) {
    if (later->operation && earlier && earlier->operation)
        merge_clock(&later->operation->clock, &earlier->operation->clock);
}

/* The chain that has ended latest among those before it. If there is none, it takes the oldest, and so
   seems to follow more than it does. That can hide a race, but not make one. */
static word chain_for(const struct clock *clock) {
    word best = CHAINS, oldest = 0;
    for (word chain = 0; chain < CHAINS; chain++) {
        if (clock->reached[chain] >= tails.reached[chain] && (best == CHAINS || tails.reached[chain] > tails.reached[best]))
            best = chain;
        oldest = tails.reached[chain] < tails.reached[oldest] ? chain : oldest;
    }
    return best < CHAINS ? best : oldest;
}

/* Once it has all its edges. A graph's inner nodes have no stream. */
void join_chain(struct node *node, const struct stream *stream) {
    struct operation *own = node->operation;
    if (!own)
        return;
    if (stream && stream->role == ROLE_HUB)
        merge_clock(&own->clock, &node->domain->of_joined);
    own->stream = !stream ? IN_A_GRAPH : stream->role == ROLE_HUB ? DEFAULT_STREAM : stream->handle;
    own->chain = chain_for(&own->clock);
    own->clock.reached[own->chain] = tails.reached[own->chain] = own->sequence;
    merge_clock(&node->domain->of_all, &own->clock);
    if (node->is_joined)
        merge_clock(&node->domain->of_joined, &own->clock);
}

/* For a node that has waited for a value in memory or for other ranks, which any work may have caused. */
void follow_everything(struct node *node) {
    if (node->operation)
        merge_clock(&node->operation->clock, &tails);
}

void note_touch(struct node *node, word address, word width, word pitch, word height, word manner) {
    if (node->operation && width)
        node->operation->historian->touch(node->operation, address, width, pitch, height, manner);
}

static void note_transfer(struct node *node) {
    const struct work *work = &node->work;
    bool is_value = work->task == TASK_FILL && work->value_size > 1 && work->width * work->height == work->value_size;
    for (word z = 0; z < work->depth; z++) {
        note_touch(node, work->target + z * work->target_slice, work->width, work->target_pitch, work->height,
                   is_value ? MANNER_SIGNAL : MANNER_WRITE);
        if (work->task == TASK_COPY)
            note_touch(node, work->source + z * work->source_slice, work->width, work->source_pitch, work->height, MANNER_READ);
    }
}

void finish_operation(struct node *node) {
    struct operation *own = node->operation;
    if (!own)
        return;
    unfinished_operations--;
    word task = node->work.task;
    if (task == TASK_COPY || task == TASK_FILL)
        note_transfer(node);
    else if (task == TASK_MARK || task == TASK_RELEASE) /* memory may be allocated or freed here */
        note_touch(node, node->work.source, node->work.width, 0, 1, MANNER_WRITE);
    else if (task == TASK_POLL)
        follow_everything(node);
    own->historian->finish(own, node->launch && node->started_at ? tool_of(node->launch) : NULL, &host_clock);
    /* It may have learnt more while it ran. */
    merge_clock(&node->domain->of_all, &own->clock);
    if (node->is_joined)
        merge_clock(&node->domain->of_joined, &own->clock);
}

void tell_host_of(const struct node *node) {
    if (node && node->operation)
        merge_clock(&host_clock, &node->operation->clock);
}
