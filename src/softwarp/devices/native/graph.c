/* Nodes of work, and the edges between them. A node runs once all before it are done. */
#include "core.h"

#include <limits.h>
#include <linux/futex.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#define GRID_WORKSPACE 8 /* bytes in which cooperative groups count the blocks at a barrier */

struct queue for_workers, for_callers;
struct domain *all_domains;
word last_sequence;

void push_node(struct queue *queue, struct node *node) {
    node->previous = queue->last, node->next = NULL;
    *(queue->last ? &queue->last->next : &queue->first) = node;
    queue->last = node;
    atomic_store_explicit(&queue->length, queue->length + 1, memory_order_release);
}

void remove_node(struct queue *queue, struct node *node) {
    *(node->previous ? &node->previous->next : &queue->first) = node->next;
    *(node->next ? &node->next->previous : &queue->last) = node->previous;
    atomic_store_explicit(&queue->length, queue->length - 1, memory_order_release);
}

struct node *hold(struct node *node) {
    if (node)
        node->references++;
    return node;
}

static void release_scratch(struct node *node) {
    for (int i = 0; i < 2; node->scratch[i++] = NULL)
        if (node->scratch[i])
            release_region(node->scratch[i]);
    if (node->work.task != TASK_ROUTINE)
        free(node->staged), node->staged = NULL;
}

void drop(struct node *node) {
    if (!node || --node->references)
        return;
    if (node->launch)
        free((char *)node->launch->outcome[OUTCOME_MESSAGE]);
    free(node->operation);
    free(node);
}

/* If the launch's word says so, replaces it by the address of zeros that last until it is done. */
static bool give_scratch(struct node *node, int which, word *wanted, word size) {
    if (*wanted && (node->scratch[which] = allocate_region(size, STATE_SET, KIND_INTERNAL, false)))
        *wanted = node->scratch[which]->address;
    return !*wanted || node->scratch[which];
}

static bool attach_launch(struct node *node, const word *described) {
    struct launch *launch = node->launch = (struct launch *)round_up((word)(node + 1), _Alignof(struct launch));
    word *words = launch->words, size = described[LAUNCH_ARGUMENT_SIZE];
    memset(launch, 0, offsetof(struct launch, words));
    memcpy((char *)launch + offsetof(struct launch, words), described, LAUNCH_COUNT * sizeof(word) + size);
    launch->blocks = words[LAUNCH_GRID_X] * words[LAUNCH_GRID_Y] * words[LAUNCH_GRID_Z] / cluster_size(words);
    launch->output = &node->domain->output;
    pthread_mutex_init(&launch->lock, NULL);
    if (!give_scratch(node, 0, &words[LAUNCH_ARGUMENTS], size) ||
        !give_scratch(node, 1, &words[LAUNCH_GRID_WORKSPACE], GRID_WORKSPACE))
        return false;
    if (words[LAUNCH_ARGUMENTS])
        memcpy((void *)words[LAUNCH_ARGUMENTS], launch->arguments, size);
    return true;
}

/* It is held back until `let_run`, so that edges can be added. NULL if memory is short. */
struct node *new_node(struct domain *domain, const struct work *work) {
    const word *launch = work->task == TASK_LAUNCH ? (const word *)work->launch : NULL;
    size_t extra = launch ? _Alignof(struct launch) + sizeof(struct launch) + launch[LAUNCH_ARGUMENT_SIZE] : 0;
    extra += work->task == TASK_ROUTINE ? work->width : 0;
    struct node *node = malloc(sizeof *node + extra);
    if (!node)
        return NULL;
    *node = (struct node){*work, domain, domain->newest, .references = 1, .blockers = 1, .sequence = ++last_sequence};
    if (work->task == TASK_ROUTINE) {
        node->staged = memcpy(node + 1, (void *)work->source, work->width);
        end_routines_at_exit();
    }
    if (launch && !attach_launch(node, launch)) {
        release_scratch(node);
        free(node);
        return NULL;
    }
    *(domain->newest ? &domain->newest->newer : &domain->oldest) = node;
    domain->newest = node, domain->unfinished++;
    begin_operation(node);
    return node;
}

void order_after(struct node *later, struct node *earlier) {
    inherit_clock(later, earlier);
    if (is_done(earlier))
        return;
    struct edge *edge = later->edges_used < 2 ? &later->own_edges[later->edges_used++] : malloc(sizeof *edge);
    if (!edge) { /* the order cannot be kept, so nothing more may run */
        later->domain->fault = later->domain->fault ?: FAULT_NO_RESOURCES;
        return;
    }
    *edge = (struct edge){later, earlier->followers};
    earlier->followers = edge;
    later->blockers++;
}

/* Where it must go now that it may run, or NULL if there is nothing to do. */
static struct queue *queue_for(const struct node *node) {
    if (node->work.task == TASK_NOTIFY)
        return &for_callers;
    if (node->domain->fault)
        return NULL;
    switch (node->work.task) {
    case TASK_LAUNCH: case TASK_COPY: case TASK_FILL:
        return &for_workers;
    case TASK_POLL: case TASK_CALL: case TASK_NESTED: case TASK_ROUTINE:
        return &for_callers;
    }
    return NULL;
}

static void unblock(struct node *node, struct queue *finished) {
    if (--node->blockers)
        return;
    struct queue *queue = queue_for(node);
    push_node(queue ?: finished, node);
    if (queue)
        queue->announce(node);
}

static void retire(struct node *node, struct queue *finished) {
    struct domain *domain = node->domain;
    *(node->older ? &node->older->newer : &domain->oldest) = node->newer;
    *(node->newer ? &node->newer->older : &domain->newest) = node->older;
    domain->unfinished--;
    release_scratch(node);
    finish_operation(node);
    if (node->work.task == TASK_RELEASE)
        release_region((struct region *)node->work.target);
    if (node->work.task == TASK_RECORD)
        node->finished_at = now();
    if (atomic_exchange(&node->progress, NODE_DONE) == NODE_AWAITED)
        syscall(SYS_futex, &node->progress, FUTEX_WAKE_PRIVATE, INT_MAX);

    /* The edges were added newest first, and the oldest follower should start first. */
    struct edge *reversed = NULL;
    for (struct edge *edge; (edge = node->followers); reversed = edge)
        node->followers = edge->next, edge->next = reversed;
    for (struct edge *edge; (edge = reversed);) {
        struct node *follower = edge->follower;
        reversed = edge->next;
        if (edge != &follower->own_edges[0] && edge != &follower->own_edges[1])
            free(edge);
        inherit_clock(follower, node);
        unblock(follower, finished);
    }
    drop(node);
}

/* By a loop, since any number of nodes with nothing to do can follow each other. */
static void retire_all(struct queue *finished) {
    for (struct node *node; (node = finished->first);) {
        remove_node(finished, node);
        retire(node, finished);
    }
}

void let_run(struct node *node) {
    struct queue finished = {0};
    unblock(node, &finished);
    retire_all(&finished);
}

void complete(struct node *node) {
    struct queue finished = {0};
    retire(node, &finished);
    retire_all(&finished);
}
