/* Launches like one that Python has already checked and compiled. All others go to Python, and so
   does whatever is wrong, since Python knows the right error. */
#include "driver.h"

#define LONGEST_SIDE 1024 /* of a block */
#define MOST_GRID_YZ 65535
enum { EXTRA_END, EXTRA_BUFFER, EXTRA_SIZE };
enum { ATTRIBUTE_COOPERATIVE = 2, ATTRIBUTE_CLUSTER = 4, ATTRIBUTE_EVENT = 7, ATTRIBUTE_COMPLETION_EVENT = 12 };

struct prepared {
    PREPARED_FIELDS;
    struct { word offset, size; } layout[];
};

struct request {
    word function;
    unsigned grid[3], block[3];
    word shared, stream;
    void **parameters, **extra;
    bool is_cooperative, is_of_runtime;
};

struct launch_attribute {
    int kind, padding, value[16];
};

static word variant_of(const unsigned *block, word guards) {
    return block[0] | block[1] << 16 | (word)block[2] << 32 | guards << 48;
}

static const word *launch_words(const struct prepared *prepared) { return (word *)&prepared->layout[prepared->parameters]; }

static bool is_within(const struct prepared *prepared, const struct request *request) {
    const unsigned *grid = request->grid;
    word blocks = (word)grid[0] * grid[1] * grid[2];
    if (request->is_cooperative && (blocks > prepared->cooperative_blocks || request->shared > prepared->cooperative_shared))
        return false;
    return blocks && blocks <= prepared->most_blocks && grid[0] <= prepared->most_grid_x &&
           MAX(grid[1], grid[2]) <= MOST_GRID_YZ && request->shared <= prepared->most_shared;
}

static bool gather(const struct prepared *prepared, const struct request *request, char *arguments, word size) {
    void **extra = request->extra;
    if (size && extra && *extra) {
        bool is_usual = !request->parameters && (word)extra[0] == EXTRA_BUFFER && extra[1] &&
                        (word)extra[2] == EXTRA_SIZE && extra[3] && !extra[4] && *(word *)extra[3] >= size;
        return is_usual && memcpy(arguments, extra[1], size);
    }
    memset(arguments, 0, size);
    for (word i = 0; i < prepared->parameters; i++) {
        if (!request->parameters || !request->parameters[i])
            return false;
        memcpy(arguments + prepared->layout[i].offset, request->parameters[i], prepared->layout[i].size);
    }
    return true;
}

static word launch_prepared(struct caller *caller, const struct request *request) {
    struct stream *stream;
    struct domain *context;
    TRY(enter_stream(caller, request->stream, &stream) ?: find_working(caller, &context));
    if (stream->owner->device != context->device)
        return IN_PYTHON;
    const unsigned *block = request->block;
    if (stream->is_capturing || arena.is_observed || MAX(block[0], MAX(block[1], block[2])) > LONGEST_SIDE)
        return IN_PYTHON;
    const struct prepared *prepared = recall(request->function, context, variant_of(block, arena.guards));
    if (!prepared || !is_within(prepared, request))
        return IN_PYTHON;

    word size = launch_words(prepared)[LAUNCH_ARGUMENT_SIZE], words[LAUNCH_COUNT + size / sizeof(word) + 1];
    if (!gather(prepared, request, (char *)&words[LAUNCH_COUNT], size))
        return IN_PYTHON;
    memcpy(words, launch_words(prepared), LAUNCH_GRID_X * sizeof(word));
    for (int axis = 0; axis < 3; axis++)
        words[LAUNCH_GRID_X + axis] = request->grid[axis];
    words[LAUNCH_DYNAMIC_SHARED] = request->shared, words[LAUNCH_GRID_WORKSPACE] = request->is_cooperative;
    words[LAUNCH_CLUSTER_SHAPE] = words[LAUNCH_TOOL] = words[LAUNCH_DEBUGGER] = 0;
    struct work work = {TASK_LAUNCH, .timeout = driver.timeout, .launch = (word)words};
    return submit(stream, &work) ? 0 : STATUS_OUT_OF_MEMORY;
}

static word launch_with(struct caller *caller, struct request *request, const struct launch_attribute *given, unsigned count) {
    for (unsigned i = 0; i < count; i++) {
        if (!given || given[i].kind == ATTRIBUTE_EVENT || given[i].kind == ATTRIBUTE_COMPLETION_EVENT)
            return IN_PYTHON;
        if (given[i].kind == ATTRIBUTE_CLUSTER)
            return IN_PYTHON;
        if (given[i].kind == ATTRIBUTE_COOPERATIVE)
            request->is_cooperative = given[i].value[0];
    }
    return launch_prepared(caller, request);
}

ENTRY("cuLaunchKernel", launch_function, word function, unsigned gx, unsigned gy, unsigned gz, unsigned bx, unsigned by,
      unsigned bz, unsigned shared, word stream, void **parameters, void **extra) {
    return launch_prepared(caller, &(struct request){function, {gx, gy, gz}, {bx, by, bz}, shared, stream, parameters, extra});
}

ENTRY("cuLaunchCooperativeKernel", launch_cooperative, word function, unsigned gx, unsigned gy, unsigned gz, unsigned bx,
      unsigned by, unsigned bz, unsigned shared, word stream, void **parameters) {
    struct request request = {function, {gx, gy, gz}, {bx, by, bz}, shared, stream, parameters, .is_cooperative = true};
    return launch_prepared(caller, &request);
}

/* A dim3 arrives as two words. */
#define DIM3(xy, z) {(unsigned)(xy), (xy) >> 32, z}

ENTRY("cudaLaunchKernel __cudaLaunchKernel", launch_stub, word stub, word gxy, unsigned gz, word bxy, unsigned bz,
      void **parameters, word shared, word stream) {
    struct request request = {stub, DIM3(gxy, gz), DIM3(bxy, bz), shared, stream, parameters, .is_of_runtime = true};
    return launch_prepared(caller, &request);
}

ENTRY("cudaLaunchCooperativeKernel", launch_stub_cooperative, word stub, word gxy, unsigned gz, word bxy, unsigned bz,
      void **parameters, word shared, word stream) {
    struct request request = {stub, DIM3(gxy, gz), DIM3(bxy, bz), shared, stream, parameters, NULL, true, true};
    return launch_prepared(caller, &request);
}

/* The driver's has 32 bits of shared memory and then padding, and the runtime's has 64. */
struct launch_configuration {
    unsigned grid[3], block[3];
    word shared, stream;
    const struct launch_attribute *attributes;
    unsigned attribute_count;
};

static word launch_configured(struct caller *caller, const struct launch_configuration *given, struct request request) {
    REQUIRE(given, INVALID_VALUE);
    memcpy(request.grid, given->grid, sizeof request.grid), memcpy(request.block, given->block, sizeof request.block);
    request.shared = request.is_of_runtime ? given->shared : (unsigned)given->shared, request.stream = given->stream;
    return launch_with(caller, &request, given->attributes, given->attribute_count);
}

ENTRY("cuLaunchKernelEx", launch_function_configured, const void *given, word function, void **parameters, void **extra) {
    return launch_configured(caller, given, (struct request){function, .parameters = parameters, extra});
}

ENTRY("cudaLaunchKernelExC", launch_stub_configured, const void *given, word stub, void **parameters) {
    return launch_configured(caller, given, (struct request){stub, .parameters = parameters, .is_of_runtime = true});
}

EXPORT void softwarp_cuda_prepare(word function, const struct domain *context, const unsigned *block,
                                  const struct prepared *prepared, word size) {
    LOCKED;
    remember(function, context, variant_of(block, launch_words(prepared)[LAUNCH_GUARDS]), prepared, size);
}
