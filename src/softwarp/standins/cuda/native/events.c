/* Events. Those that a capture involves are Python's. */
#include "driver.h"

#define DISABLE_TIMING 2
#define INTERPROCESS 4
#define EXTERNAL 1 /* in a capture, the event is a node and not an edge */

static word find_event(word handle, struct event **found) {
    TRY(require_driver());
    return (*found = object_of(AN_EVENT, handle)) ? 0 : STATUS_INVALID_HANDLE;
}

ENTRY("cuEventCreate cudaEventCreateWithFlags", create_event_with_flags, word *out, unsigned flags) {
    REQUIRE(out && flags < 8 && (flags & DISABLE_TIMING || !(flags & INTERPROCESS)), INVALID_VALUE);
    struct domain *context;
    TRY(find_working(caller, &context));
    struct event *event = create_event(context);
    REQUIRE(event, OUT_OF_MEMORY);
    event->flags = flags;
    return PUT(out, event->handle);
}

ENTRY("cudaEventCreate", create_timed_event, word *out) { return create_event_with_flags(caller, out, 0); }

ENTRY("cuEventDestroy cuEventDestroy_v2 cudaEventDestroy", end_event, word handle) {
    struct event *event;
    TRY(find_event(handle, &event));
    destroy_event(event);
    return 0;
}

ENTRY("cuEventRecordWithFlags cudaEventRecordWithFlags", record_with_flags, word handle, word in, unsigned flags) {
    struct stream *stream;
    struct event *event;
    REQUIRE(flags <= EXTERNAL, INVALID_VALUE);
    TRY(enter_stream(caller, in, &stream));
    TRY(find_event(handle, &event));
    REQUIRE(event->domain == stream->domain, INVALID_HANDLE);
    if (stream->is_capturing)
        return IN_PYTHON;
    REQUIRE(!flags, ILLEGAL_STATE);
    event->is_captured = false;
    REQUIRE(submit(stream, &(struct work){TASK_RECORD, .event = handle}), OUT_OF_MEMORY);
    return event->flags & INTERPROCESS ? wait_for(event->place) : 0; /* so other processes never have to */
}

ENTRY("cuEventRecord cudaEventRecord", record_event, word handle, word in) { return record_with_flags(caller, handle, in, 0); }

ENTRY("cuStreamWaitEvent cudaStreamWaitEvent", wait_for_event, word in, word handle, unsigned flags) {
    struct stream *stream;
    struct event *event;
    REQUIRE(flags <= EXTERNAL, INVALID_VALUE);
    TRY(find_stream(caller, in, &stream));
    TRY(find_event(handle, &event));
    if (stream->is_capturing || (event->is_captured && driver.captures))
        return IN_PYTHON;
    REQUIRE(!flags, ILLEGAL_STATE);
    return enqueue(caller, in, &(struct work){TASK_AWAIT, .event = handle});
}

ENTRY("cuEventQuery cudaEventQuery", query_event, word handle) {
    struct event *event;
    TRY(find_event(handle, &event));
    REQUIRE(!event->is_captured, CAPTURED_EVENT);
    stop_hopeless_launches();
    bool is_reached = is_done(event->place);
    if (is_reached)
        tell_host_of(event->place);
    return settle(object_of(A_DOMAIN, event->domain)) ?: is_reached ? 0 : STATUS_NOT_READY;
}

ENTRY("cuEventSynchronize cudaEventSynchronize", synchronise_event, word handle) {
    struct event *event;
    TRY(find_event(handle, &event));
    REQUIRE(!event->is_captured, CAPTURED_EVENT);
    struct domain *context = object_of(A_DOMAIN, event->domain);
    TRY(wait_for(event->place));
    trim_pools(false);
    leave_signals_if_idle();
    return settle(context);
}

ENTRY("cuEventElapsedTime cuEventElapsedTime_v2 cudaEventElapsedTime cudaEventElapsedTime_v2", get_elapsed_time,
      float *out, word first, word last) {
    struct domain *context;
    struct event *start, *end;
    TRY(find_event(first, &start) ?: find_event(last, &end) ?: find_working(caller, &context));
    REQUIRE(start->place && end->place && !((start->flags | end->flags) & DISABLE_TIMING), INVALID_HANDLE);
    REQUIRE(is_done(start->place) && is_done(end->place), NOT_READY);
    tell_host_of(start->place), tell_host_of(end->place);
    return PUT(out, (int64_t)(end->place->finished_at - start->place->finished_at) / 1e6);
}
