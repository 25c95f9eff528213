/* Copies and fills. Which of them block the host follows NVIDIA's "API synchronization behavior". */
#include "driver.h"

#define MOST_STAGED (64 * KIB) /* bytes of pageable memory that an asynchronous copy takes without waiting */
#define BOTH_ON_DEVICE (TO_DEVICE | FROM_DEVICE)

enum side { PAGEABLE, PINNED, SHARED_WITH_HOST, DEVICE_ONLY };

static bool may_be_pageable(word address) {
    word margin = arena.has_margins ? REACH : 0;
    return address >= 4 * KIB && address < 1ull << 57 && opened(address) - arena.start + margin >= arena.size + 2 * margin;
}

/* A range may only leave its region for an adjoining one, if both are mapped or both registered.
   A graph's node may name memory that the graph allocates later. */
static word find_side(word address, word size, bool is_declared, bool writes, bool is_for_graph, enum side *side) {
    const struct region *region = is_for_graph ? kept_region_holding(address) : region_holding(address);
    *side = !region ? PAGEABLE : is_host(region) ? PINNED
            : is_managed(region) || region->always_blocks ? SHARED_WITH_HOST : DEVICE_ONLY;
    if (!region && !is_declared && may_be_pageable(address))
        return 0;
    while (region) {
        REQUIRE(region->kind != KIND_MAPPED || (writes ? region->writers : region->readers), INVALID_VALUE);
        if (size <= region->address + region->size - address)
            return 0;
        const struct region *next = region_holding(region->address + region->size);
        bool may_adjoin = region->kind == KIND_MAPPED || region->kind == KIND_REGISTERED;
        region = may_adjoin && next && next->kind == region->kind ? next : NULL;
    }
    return refuse_range(writes ? "write" : "read", address, size);
}

static word find_span(const struct work *work, word pitch, word slice, word *span) {
    REQUIRE(work->height * work->depth == 1 || work->width <= pitch, INVALID_PITCH);
    REQUIRE(work->height == 1 || pitch <= INT32_MAX, INVALID_PITCH);
    unsigned __int128 rows = (unsigned __int128)pitch * (work->height - 1) + work->width;
    REQUIRE(work->depth == 1 || rows <= slice, INVALID_VALUE);
    *span = MIN(rows + (unsigned __int128)slice * (work->depth - 1), ~0ull);
    return 0;
}

static word check_transfer(const struct work *work, word declared, bool is_for_graph, enum side *to, enum side *from) {
    word span;
    *from = DEVICE_ONLY;
    TRY(find_span(work, work->target_pitch, work->target_slice, &span));
    TRY(find_side(work->target, span, declared & TO_DEVICE, true, is_for_graph, to));
    if (work->task == TASK_FILL)
        return (work->target | work->target_pitch * (work->height > 1)) % work->value_size ? STATUS_INVALID_VALUE : 0;
    TRY(find_span(work, work->source_pitch, work->source_slice, &span));
    return find_side(work->source, span, declared & FROM_DEVICE, false, is_for_graph, from);
}

static word submit_staged(struct stream *stream, struct work work) {
    void *staged = malloc(work.width);
    REQUIRE(staged, OUT_OF_MEMORY);
    work.source = (word)memcpy(staged, (void *)work.source, work.width);
    struct node *node = append_node(stream, &work);
    if (!node)
        return free(staged), STATUS_OUT_OF_MEMORY;
    node->staged = staged;
    let_run(node);
    return 0;
}

static word move(struct caller *caller, const struct work *given, word declared, word in) {
    struct work labelled = *given, *work = &labelled;
    work->label = label_of_call(caller);
    struct stream *stream;
    enum side to, from;
    TRY(enter_stream(caller, in == BLOCKING ? 0 : in, &stream));
    if (in == BLOCKING)
        TRY(forbid_capture(stream));
    if (!work->width || !work->height || !work->depth)
        return 0;
    TRY(check_transfer(work, declared, stream->is_capturing, &to, &from));
    if (stream->is_capturing)
        return UPCALL("Capture", stream->handle, (word)work);

    bool is_small = work->width <= MOST_STAGED && work->height * work->depth == 1;
    if (in != BLOCKING && from == PAGEABLE && to > PINNED && is_small && !is_idle(stream))
        return submit_staged(stream, *work);
    bool blocks = in == BLOCKING ? MIN(to, from) < DEVICE_ONLY : MIN(to, from) == PAGEABLE || MAX(to, from) == PINNED;
    struct domain *context = stream->owner;
    struct node *node = submit_eagerly(stream, work, blocks);
    REQUIRE(node, OUT_OF_MEMORY);
    /* A GPU's driver may stage a large copy too, so this wait orders nothing. */
    bool is_promised = in == BLOCKING || from != PAGEABLE || to <= PINNED;
    word status = blocks ? (is_promised ? wait_for : outlast)(node) ?: settle(context) : 0;
    drop(node);
    return status;
}

ENTRY("cudaMemcpy2DAsync", copy_rows_in, word target, word target_pitch, word source, word source_pitch, word width,
      word height, unsigned kind, word in) {
    REQUIRE(kind <= 4, INVALID_DIRECTION); /* cudaMemcpyKind numbers the sides as we do, and 4 declares neither */
    struct work work = {TASK_COPY, target, target_pitch, 0, source, source_pitch, 0, width, height, 1};
    return move(caller, &work, kind % 4, in);
}

ENTRY("cudaMemcpy2D", copy_rows, word target, word target_pitch, word source, word source_pitch, word width, word height,
      unsigned kind) {
    return copy_rows_in(caller, target, target_pitch, source, source_pitch, width, height, kind, BLOCKING);
}

ENTRY("cudaMemcpyAsync", copy_in, word target, word source, word size, unsigned kind, word in) {
    return copy_rows_in(caller, target, size, source, size, size, 1, kind, in);
}

ENTRY("cudaMemcpy", copy_now, word target, word source, word size, unsigned kind) {
    return copy_in(caller, target, source, size, kind, BLOCKING);
}

ENTRY("cuMemcpyAsync", copy_any_in, word to, word from, word size, word in) { return copy_in(caller, to, from, size, 0, in); }
ENTRY("cuMemcpy", copy_any, word to, word from, word size) { return copy_now(caller, to, from, size, 0); }
ENTRY("cuMemcpyHtoDAsync_v2", upload_in, word to, word from, word size, word in) { return copy_in(caller, to, from, size, TO_DEVICE, in); }
ENTRY("cuMemcpyHtoD_v2", upload, word to, word from, word size) { return copy_now(caller, to, from, size, TO_DEVICE); }
ENTRY("cuMemcpyDtoHAsync_v2", download_in, word to, word from, word size, word in) { return copy_in(caller, to, from, size, FROM_DEVICE, in); }
ENTRY("cuMemcpyDtoH_v2", download, word to, word from, word size) { return copy_now(caller, to, from, size, FROM_DEVICE); }
ENTRY("cuMemcpyDtoDAsync_v2", copy_within_in, word to, word from, word size, word in) { return copy_in(caller, to, from, size, BOTH_ON_DEVICE, in); }
ENTRY("cuMemcpyDtoD_v2", copy_within, word to, word from, word size) { return copy_now(caller, to, from, size, BOTH_ON_DEVICE); }

ENTRY("cuMemcpyPeerAsync", copy_across_in, word to, word to_context, word from, word from_context, word size, word in) {
    return copy_within_in(caller, to, from, size, in);
}

ENTRY("cudaMemcpyPeerAsync", copy_to_peer_in, word to, int to_device, word from, int from_device, word size, word in) {
    return require_gpu(to_device) ?: require_gpu(from_device) ?: copy_within_in(caller, to, from, size, in);
}

/* The copy comes after all work of both contexts, and before their later work. Waiting gives both. */
static word copy_between(struct caller *caller, word to, struct domain *target, word from, struct domain *source, word size) {
    REQUIRE(target && source, INVALID_CONTEXT);
    TRY(finish_work(target) ?: finish_work(source) ?: copy_within(caller, to, from, size));
    return finish_work((struct domain *)caller->context);
}

ENTRY("cuMemcpyPeer", copy_across, word to, word to_context, word from, word from_context, word size) {
    return copy_between(caller, to, object_of(A_DOMAIN, to_context), from, object_of(A_DOMAIN, from_context), size);
}

ENTRY("cudaMemcpyPeer", copy_to_peer, word to, int to_device, word from, int from_device, word size) {
    TRY(require_gpu(to_device) ?: require_gpu(from_device));
    return copy_between(caller, to, primary_of(to_device), from, primary_of(from_device), size);
}

ENTRY("cuMemcpyWithAttributesAsync cudaMemcpyWithAttributesAsync", copy_with_hints, word to, word from, word size,
      word hints, word in) {
    return copy_any_in(caller, to, from, size, in);
}

ENTRY("cuMemcpyBatchAsync_v2 cudaMemcpyBatchAsync_v2", copy_batch, const word *targets, const word *sources,
      const word *sizes, word count, word hints, word firsts, word kinds, word in) {
    REQUIRE(!count || (targets && sources && sizes), INVALID_VALUE);
    for (word i = 0; i < count; i++)
        TRY(copy_any_in(caller, targets[i], sources[i], sizes[i], in));
    return 0;
}

/* `range` gets its address and its size. */
static word find_symbol(struct caller *caller, word symbol, word *range) {
    struct domain *context;
    TRY(find_working(caller, &context));
    const word *known = recall(symbol, context, 0);
    if (known)
        return memcpy(range, known, 2 * sizeof *range), 0;
    TRY(UPCALL("FindSymbol", symbol, (word)range));
    remember(symbol, context, 0, range, 2 * sizeof *range);
    return 0;
}

static word find_in_symbol(struct caller *caller, word symbol, word offset, word size, word *address) {
    word range[2];
    TRY(find_symbol(caller, symbol, range));
    *address = range[0] + offset;
    return offset <= range[1] && size <= range[1] - offset ? 0 : refuse_range("copy", *address, size);
}

ENTRY("cudaGetSymbolAddress", get_symbol_address, word *out, word symbol) {
    word range[2];
    return find_symbol(caller, symbol, range) ?: PUT(out, range[0]);
}

ENTRY("cudaGetSymbolSize", get_symbol_size, word *out, word symbol) {
    word range[2];
    return find_symbol(caller, symbol, range) ?: PUT(out, range[1]);
}

ENTRY("cudaMemcpyToSymbolAsync", copy_to_symbol_in, word symbol, word source, word size, word offset, unsigned kind, word in) {
    word target;
    REQUIRE(kind == 4 || kind & TO_DEVICE, INVALID_DIRECTION);
    return find_in_symbol(caller, symbol, offset, size, &target) ?: copy_in(caller, target, source, size, kind, in);
}

ENTRY("cudaMemcpyToSymbol", copy_to_symbol, word symbol, word source, word size, word offset, unsigned kind) {
    return copy_to_symbol_in(caller, symbol, source, size, offset, kind, BLOCKING);
}

ENTRY("cudaMemcpyFromSymbolAsync", copy_from_symbol_in, word target, word symbol, word size, word offset, unsigned kind, word in) {
    word source;
    REQUIRE(kind == 4 || kind & FROM_DEVICE, INVALID_DIRECTION);
    return find_in_symbol(caller, symbol, offset, size, &source) ?: copy_in(caller, target, source, size, kind, in);
}

ENTRY("cudaMemcpyFromSymbol", copy_from_symbol, word target, word symbol, word size, word offset, unsigned kind) {
    return copy_from_symbol_in(caller, target, symbol, size, offset, kind, BLOCKING);
}

/* The width counts elements of `size` bytes. */
static word fill(struct caller *caller, word size, word target, word pitch, word value, word width, word height, word in) {
    REQUIRE(width <= ~0ull / size, INVALID_VALUE);
    struct work work = {TASK_FILL, target, pitch, .width = width * size, height, 1, value % (1ull << 8 * size), size};
    return move(caller, &work, TO_DEVICE, in);
}

ENTRY("cuMemsetD8Async cudaMemsetAsync", fill_8_in, word to, unsigned value, word count, word in) { return fill(caller, 1, to, 0, value, count, 1, in); }
ENTRY("cuMemsetD16Async", fill_16_in, word to, unsigned value, word count, word in) { return fill(caller, 2, to, 0, value, count, 1, in); }
ENTRY("cuMemsetD32Async", fill_32_in, word to, unsigned value, word count, word in) { return fill(caller, 4, to, 0, value, count, 1, in); }
ENTRY("cuMemsetD8_v2 cudaMemset", fill_8, word to, unsigned value, word count) { return fill_8_in(caller, to, value, count, BLOCKING); }
ENTRY("cuMemsetD16_v2", fill_16, word to, unsigned value, word count) { return fill_16_in(caller, to, value, count, BLOCKING); }
ENTRY("cuMemsetD32_v2", fill_32, word to, unsigned value, word count) { return fill_32_in(caller, to, value, count, BLOCKING); }

ENTRY("cuMemsetD2D8Async cudaMemset2DAsync", fill_rows_8_in, word to, word pitch, unsigned value, word width, word height, word in) {
    return fill(caller, 1, to, pitch, value, width, height, in);
}

ENTRY("cuMemsetD2D8_v2 cudaMemset2D", fill_rows_8, word to, word pitch, unsigned value, word width, word height) {
    return fill(caller, 1, to, pitch, value, width, height, BLOCKING);
}

static word write_value(struct caller *caller, word size, word in, word address, word value) {
    return move(caller, &(struct work){TASK_FILL, address, .width = size, 1, 1, value, size}, TO_DEVICE, in);
}

static word await_value(struct caller *caller, word size, word in, word address, word value, word test) {
    enum side side;
    REQUIRE(test < TEST_COUNT && address % size == 0, INVALID_VALUE);
    TRY(require_driver() ?: find_side(address, size, true, false, false, &side));
    struct work work = {TASK_POLL, .source = address, .value = value, size, test, .timeout = driver.timeout};
    return enqueue(caller, in, &work);
}

ENTRY("cuStreamWriteValue32 cuStreamWriteValue32_v2", write_32, word in, word to, unsigned value) { return write_value(caller, 4, in, to, value); }
ENTRY("cuStreamWriteValue64 cuStreamWriteValue64_v2", write_64, word in, word to, word value) { return write_value(caller, 8, in, to, value); }

ENTRY("cuStreamWaitValue32 cuStreamWaitValue32_v2", await_32, word in, word address, unsigned value, unsigned test) {
    return await_value(caller, 4, in, address, value, test);
}

ENTRY("cuStreamWaitValue64 cuStreamWaitValue64_v2", await_64, word in, word address, word value, unsigned test) {
    return await_value(caller, 8, in, address, value, test);
}

/* For the transfers that Python describes. */
EXPORT word softwarp_cuda_transfer(const struct work *work, word declared, word in) {
    LOCKED;
    return move(this_caller(), work, declared, in);
}

EXPORT word softwarp_cuda_check_transfer(const struct work *work, word declared) {
    LOCKED;
    enum side to, from;
    return work->width && work->height && work->depth ? check_transfer(work, declared, true, &to, &from) : 0;
}

EXPORT word softwarp_cuda_check_range(word address, word size) {
    LOCKED;
    enum side side;
    return find_side(address, size, true, false, false, &side);
}

EXPORT word softwarp_cuda_find_in_symbol(word symbol, word offset, word size, word *address) {
    LOCKED;
    return find_in_symbol(this_caller(), symbol, offset, size, address);
}
