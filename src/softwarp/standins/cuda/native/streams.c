/* Streams, and the work in them that signals to the host or waits for it. */
#include "driver.h"

#define NON_BLOCKING 1
#define HIGHEST_PRIORITY (-5)
#define MOST_UNFINISHED 65536 /* nodes of a context; then the host waits, as for a GPU's full queue */
#define LAST_CAPTURE_MODE 2

static word find_own_stream(struct caller *caller, struct domain *context, struct stream **found) {
    struct own_stream *own = caller->own_streams;
    while (own && own->domain != context->handle)
        own = own->next;
    if (!own) {
        REQUIRE(own = malloc(sizeof *own), OUT_OF_MEMORY);
        *own = (struct own_stream){context->handle, 0, caller->own_streams};
        caller->own_streams = own;
    }
    if (!(*found = object_of(A_STREAM, own->handle))) {
        REQUIRE(*found = create_stream(context, ROLE_JOINED), OUT_OF_MEMORY);
        own->handle = (*found)->handle, (*found)->is_default = true;
    }
    return 0;
}

static word find_stream(struct caller *caller, word handle, struct stream **found) {
    TRY(require_driver());
    if (handle > PER_THREAD)
        return (*found = object_of(A_STREAM, handle)) ? 0 : STATUS_INVALID_HANDLE;
    struct domain *context;
    TRY(find_working(caller, &context));
    *found = context->hub;
    return (handle ?: caller->null_stream) == LEGACY ? 0 : find_own_stream(caller, context, found);
}

/* Finds a stream for a call that takes a place in its order. */
static word enter_stream(struct caller *caller, word handle, struct stream **found) {
    TRY(find_stream(caller, handle, found));
    struct domain *context = (*found)->owner;
    TRY(context->error);
    if (driver.captures && (*found)->role == ROLE_HUB)
        TRY(UPCALL("UseLegacyStream", context->handle));
    if (context->unfinished < MOST_UNFINISHED && !context->output.untaken)
        return 0;
    flush_output(context);
    while (context->unfinished >= MOST_UNFINISHED && !is_nesting())
        TRY(wait_for(context->oldest));
    return find_stream(caller, handle, found);
}

static word forbid_capture(const struct stream *stream) {
    return stream->is_capturing ? UPCALL("SpoilCapture", stream->handle) : 0;
}

static word enqueue(struct caller *caller, word handle, const struct work *work) {
    struct stream *stream;
    TRY(enter_stream(caller, handle, &stream));
    if (stream->is_capturing)
        return UPCALL("Capture", stream->handle, (word)work);
    return submit(stream, work) ? 0 : STATUS_OUT_OF_MEMORY;
}

ENTRY("cuStreamCreateWithPriority cudaStreamCreateWithPriority", create_stream_with_priority, word *out,
      unsigned flags, int priority) {
    REQUIRE(out && flags <= NON_BLOCKING, INVALID_VALUE);
    struct domain *context;
    TRY(find_working(caller, &context));
    struct stream *stream = create_stream(context, flags ? ROLE_APART : ROLE_JOINED);
    REQUIRE(stream, OUT_OF_MEMORY);
    stream->flags = flags, stream->priority = MAX(HIGHEST_PRIORITY, MIN(priority, 0));
    return PUT(out, stream->handle);
}

ENTRY("cuStreamCreate cudaStreamCreateWithFlags", create_stream_with_flags, word *out, unsigned flags) {
    return create_stream_with_priority(caller, out, flags, 0);
}

ENTRY("cudaStreamCreate", create_blocking_stream, word *out) { return create_stream_with_flags(caller, out, 0); }

ENTRY("cuCtxGetStreamPriorityRange cudaDeviceGetStreamPriorityRange", get_priority_range, int *lowest, int *highest) {
    struct domain *context;
    TRY(find_working(caller, &context));
    PUT_IF_WANTED(lowest, 0), PUT_IF_WANTED(highest, HIGHEST_PRIORITY);
    return 0;
}

ENTRY("cuStreamDestroy cuStreamDestroy_v2 cudaStreamDestroy", end_stream, word handle) {
    struct stream *stream;
    TRY(find_stream(caller, handle, &stream));
    REQUIRE(!stream->is_default, INVALID_HANDLE);
    if (stream->is_capturing)
        UPCALL("LeaveCapture", handle);
    TRY(find_stream(caller, handle, &stream));
    destroy_stream(stream);
    return 0;
}

ENTRY("cuStreamSynchronize cudaStreamSynchronize", synchronise_stream, word handle) {
    struct stream *stream;
    TRY(enter_stream(caller, handle, &stream));
    TRY(forbid_capture(stream));
    struct domain *context = stream->owner;
    word own = stream->handle, sequence = last_sequence;
    /* Another thread may add to the stream meanwhile. Its last node covers all before it. */
    struct node *last = hold(stream->last), *joined = hold(stream->role == ROLE_JOINED ? context->hub->last : NULL);
    word status = wait_for(last) ?: wait_for(joined);
    drop(last), drop(joined);
    if (own == context->hub->handle)
        for (struct node *node; !status && (node = unfinished_joined(context, sequence));)
            status = wait_for(node);
    if (historian && own == context->hub->handle)
        merge_clock(&host_clock, &context->of_joined);
    trim_pools(false);
    leave_signals_if_idle();
    return status ?: settle(context);
}

ENTRY("cuStreamQuery cudaStreamQuery", query_stream, word handle) {
    struct stream *stream;
    TRY(enter_stream(caller, handle, &stream));
    TRY(forbid_capture(stream));
    stop_hopeless_launches();
    bool is_busy = !is_idle(stream);
    if (!is_busy)
        tell_host_of_stream(stream);
    return settle(stream->owner) ?: is_busy ? STATUS_NOT_READY : 0;
}

ENTRY("cuStreamGetFlags cudaStreamGetFlags", get_stream_flags, word handle, unsigned *out) {
    struct stream *stream;
    return find_stream(caller, handle, &stream) ?: PUT(out, stream->flags);
}

ENTRY("cuStreamGetPriority cudaStreamGetPriority", get_stream_priority, word handle, int *out) {
    struct stream *stream;
    return find_stream(caller, handle, &stream) ?: PUT(out, stream->priority);
}

ENTRY("cuStreamGetId cudaStreamGetId", get_stream_id, word handle, word *out) {
    struct stream *stream;
    return find_stream(caller, handle, &stream) ?: PUT(out, stream->handle);
}

ENTRY("cuStreamGetDevice cudaStreamGetDevice", get_stream_device, word handle, int *out) {
    struct stream *stream;
    return find_stream(caller, handle, &stream) ?: PUT(out, stream->owner->device);
}

ENTRY("cuStreamGetCtx", get_stream_context, word handle, word *out) {
    struct stream *stream;
    return find_stream(caller, handle, &stream) ?: PUT(out, stream->domain);
}

ENTRY("cuStreamGetCtx_v2", get_stream_contexts, word handle, word *out, word *green) {
    PUT_IF_WANTED(green, 0);
    return get_stream_context(caller, handle, out);
}

ENTRY("cuStreamGetGreenCtx", get_green_context, word handle, word *green) {
    struct stream *stream;
    return find_stream(caller, handle, &stream) ?: PUT(green, 0);
}

ENTRY("cuStreamIsCapturing cudaStreamIsCapturing cuStreamGetCaptureInfo cudaStreamGetCaptureInfo"
      " cuStreamGetCaptureInfo_v2 cudaStreamGetCaptureInfo_v2 cuStreamGetCaptureInfo_v3 cudaStreamGetCaptureInfo_v3",
      describe_capture, word handle, int *out) {
    struct stream *stream;
    return find_stream(caller, handle, &stream) ?: stream->is_capturing ? IN_PYTHON : PUT(out, 0);
}

ENTRY("cuThreadExchangeStreamCaptureMode cudaThreadExchangeStreamCaptureMode", exchange_capture_mode, unsigned *mode) {
    REQUIRE(mode && *mode <= LAST_CAPTURE_MODE, INVALID_VALUE);
    unsigned old = caller->capture_mode;
    caller->capture_mode = *mode;
    return PUT(mode, old);
}

ENTRY("cuLaunchHostFunc cuLaunchHostFunc_v2 cudaLaunchHostFunc cudaLaunchHostFunc_v2", call_in_stream, word handle,
      word function, word data) {
    REQUIRE(function, INVALID_VALUE);
    return enqueue(caller, handle, &(struct work){TASK_CALL, .function = function, .value = data});
}

ENTRY("cuStreamAddCallback cudaStreamAddCallback", add_callback, word handle, word function, word data, unsigned flags) {
    struct stream *stream;
    TRY(find_stream(caller, handle, &stream));
    REQUIRE(function && !flags, INVALID_VALUE);
    TRY(forbid_capture(stream));
    return enqueue(caller, handle, &(struct work){TASK_NOTIFY, .source = handle, .function = function, .value = data});
}

/* `node` gets the new one, if it is wanted, and Python must then drop that. */
EXPORT word softwarp_cuda_submit(word handle, const struct work *work, struct node **node) {
    LOCKED;
    struct stream *stream;
    TRY(enter_stream(this_caller(), handle, &stream));
    struct node *made = submit(stream, work);
    REQUIRE(made, OUT_OF_MEMORY);
    PUT_IF_WANTED(node, hold(made));
    return 0;
}

/* For a framework that does a stream's work on the host: whether it may at once, as a `Turn`. */
EXPORT word softwarp_cuda_turn(word device, word handle) {
    LOCKED;
    const struct stream *stream = handle > PER_THREAD ? object_of(A_STREAM, handle) : primary_of(device)->hub;
    if (stream && stream->is_capturing)
        return TURN_CAPTURING;
    bool is_calm = stream && !stream->owner->fault && !stream->owner->error && !driver.watched && !historian;
    return is_calm && is_idle(stream) ? TURN_NOW : TURN_AFTER_WAITING;
}

/* A library's handle belongs to one device. A call that gives the host a result must block. */
EXPORT word softwarp_cuda_submit_routine(word handle, word device, word words, word size, word blocks, word label) {
    LOCKED;
    struct caller *caller = this_caller();
    struct stream *stream;
    REQUIRE(caller, OUT_OF_MEMORY);
    TRY(prepare_runtime(caller) ?: enter_stream(caller, handle, &stream));
    struct domain *context = stream->owner;
    REQUIRE(device == context->device || device == ANY_DEVICE, INVALID_DEVICE);
    if (stream->is_capturing)
        return blocks ? forbid_capture(stream) : IN_PYTHON;
    struct node *node = submit_eagerly(stream, &(struct work){TASK_ROUTINE, .source = words, .width = size, .label = label}, false);
    REQUIRE(node, OUT_OF_MEMORY);
    word status = blocks ? wait_for(node) ?: settle(context) : 0;
    drop(node);
    watch_host();
    return status;
}

EXPORT word softwarp_cuda_submit_graph(word handle, const struct work *steps, word count, const word *edges, struct node **launches) {
    LOCKED;
    struct stream *stream;
    TRY(enter_stream(this_caller(), handle, &stream));
    return submit_graph(stream, steps, count, edges, launches) ? 0 : STATUS_OUT_OF_MEMORY;
}

EXPORT word softwarp_cuda_find_stream(word handle, struct stream **found) {
    LOCKED;
    return find_stream(this_caller(), handle, found);
}
