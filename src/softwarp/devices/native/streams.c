/* Streams and events. A stream is its last node, and an event is the node at which it was recorded. */
#include "core.h"

#include <stdlib.h>

#define BRIEF_TRANSFER (64 * KIB) /* which takes less time than waking a worker */

/* Domains are never freed, since threads and nodes point to them. */
struct domain *create_domain(word device, bool is_sticky) {
    struct domain *domain = calloc(1, sizeof *domain);
    if (!domain || !(domain->handle = new_handle(A_DOMAIN, domain))) {
        free(domain);
        return NULL;
    }
    domain->device = device, domain->is_sticky = is_sticky, domain->bystanders = (word)domain->bystander_table;
    pthread_mutex_init(&domain->output.lock, NULL);
    domain->next = all_domains;
    all_domains = domain;
    return create_stream(domain, ROLE_HUB) ? domain : NULL;
}

struct stream *create_stream(struct domain *domain, word role) {
    struct stream *stream = calloc(1, sizeof *stream);
    if (!stream || !(stream->handle = new_handle(A_STREAM, stream))) {
        free(stream);
        return NULL;
    }
    stream->owner = domain, stream->domain = domain->handle, stream->role = role;
    if (role == ROLE_HUB)
        domain->hub = stream, stream->is_default = true;
    return stream;
}

/* Its work goes on. */
void destroy_stream(struct stream *stream) {
    drop_handle(stream->handle);
    drop(stream->last);
    free(stream);
}

struct event *create_event(const struct domain *domain) {
    struct event *event = calloc(1, sizeof *event);
    if (!event || !(event->handle = new_handle(AN_EVENT, event))) {
        free(event);
        return NULL;
    }
    event->domain = domain->handle;
    return event;
}

void destroy_event(struct event *event) {
    drop_handle(event->handle);
    drop(event->place);
    free(event);
}

/* A node that is ordered with no stream yet. */
static struct node *node_for(struct domain *domain, const struct work *work) {
    bool needs_worker = work->task == TASK_LAUNCH || work->task == TASK_COPY || work->task == TASK_FILL;
    struct node *node = !needs_worker || have_workers() ? new_node(domain, work) : NULL;
    struct event *event = node && work->event ? object_of(AN_EVENT, work->event) : NULL;
    if (event && work->task == TASK_AWAIT) {
        order_after(node, event->place);
    } else if (event) {
        drop(event->place);
        event->place = hold(node), event->is_recorded = true;
    }
    return node;
}

/* The hub has waited for the joined nodes up to a point, so each is looked at only once. */
static void make_last(struct stream *stream, struct node *node) {
    struct domain *domain = stream->owner;
    order_after(node, stream->last);
    if (stream->role == ROLE_JOINED) {
        order_after(node, domain->hub->last);
        node->is_joined = true;
    } else if (stream->role == ROLE_HUB) {
        for (struct node *other = node->older; other && other->sequence > domain->joined_up_to; other = other->older)
            if (other->is_joined)
                order_after(node, other);
        domain->joined_up_to = node->sequence;
    }
    join_chain(node, stream);
    drop(stream->last);
    stream->last = hold(node);
}

/* The node is held back until `let_run`. Like those below, it lasts while the lock is held. */
struct node *append_node(struct stream *stream, const struct work *work) {
    struct node *node = node_for(stream->owner, work);
    if (node)
        make_last(stream, node);
    return node;
}

/* NULL if resources are short. */
struct node *submit(struct stream *stream, const struct work *work) {
    struct node *node = append_node(stream, work);
    if (node)
        let_run(node);
    return node;
}

/* If nothing is before this transfer or routine, this thread does it at once. The caller must drop the node. */
struct node *submit_eagerly(struct stream *stream, const struct work *work, bool however_long) {
    struct node *node = hold(append_node(stream, work));
    if (!node)
        return NULL;
    bool is_routine = work->task == TASK_ROUTINE;
    bool is_brief = is_routine ? is_brief_routine(work) : work->width * work->height * work->depth <= BRIEF_TRANSFER;
    if (node->blockers > 1 || node->domain->fault || !(however_long || (is_brief && !stream_shuffle))) {
        let_run(node);
        return node;
    }
    if (is_routine) {
        run_routine(node);
    } else {
        struct mirror observer = mirror;
        unlock_core();
        transfer(work, observer);
        lock_core();
    }
    complete(node);
    return node;
}

/* The first step enters the stream and the last one leaves it. For each of the others, `edges` has
   a count and then so many earlier steps. Each but the last must come before another.
   If `launches` is given, it gets the node of each instrumented launch, which the caller must drop. */
bool submit_graph(struct stream *stream, const struct work *steps, word count, const word *edges, struct node **launches) {
    struct node **nodes = malloc(count * sizeof *nodes);
    word made = 0;
    for (; nodes && made < count && (nodes[made] = node_for(stream->owner, &steps[made])); made++) {
        for (word left = made ? *edges++ : 0; left; left--)
            order_after(nodes[made], nodes[*edges++]);
        if (!made || made == count - 1)
            make_last(stream, nodes[made]);
        else
            join_chain(nodes[made], NULL);
        if (launches && nodes[made]->launch && tool_of(nodes[made]->launch))
            *launches++ = hold(nodes[made]);
    }
    if (made && made < count) /* half a graph must not run */
        fail_domain(stream->owner, FAULT_NO_RESOURCES, NULL);
    for (word i = 0; i < made; i++)
        let_run(nodes[i]);
    free(nodes);
    return made == count;
}

/* The host has seen that it is idle. */
void tell_host_of_stream(const struct stream *stream) {
    tell_host_of(stream->last);
    if (stream->role == ROLE_JOINED)
        tell_host_of(stream->owner->hub->last);
    if (historian && stream->role == ROLE_HUB)
        merge_clock(&host_clock, &stream->owner->of_joined);
}

/* Whether new work in the stream would have nothing to wait for. */
bool is_idle(const struct stream *stream) {
    const struct domain *domain = stream->owner;
    if (!is_done(stream->last) || (stream->role == ROLE_JOINED && !is_done(domain->hub->last)))
        return false;
    struct node *node = stream->role == ROLE_HUB ? domain->newest : NULL;
    for (; node && node->sequence > domain->joined_up_to; node = node->older)
        if (node->is_joined)
            return false;
    return true;
}

/* The newest node, no later than `up_to`, of the streams that are joined with the hub. */
struct node *unfinished_joined(const struct domain *domain, word up_to) {
    struct node *node = domain->newest;
    while (node && !(node->is_joined && node->sequence <= up_to))
        node = node->older;
    return node;
}
