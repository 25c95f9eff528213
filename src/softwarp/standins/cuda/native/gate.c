/* Every exported function of the driver and the runtime comes through here. */
#include "driver.h"

#define MOST_WORDS 11

typedef word (*native)(struct caller *, word, word, word, word, word, word, word, word, word, word, word);
extern const native natives[]; /* generated; number 0 stands for none */
static pthread_key_t caller_key;

static void end_caller(void *ended) {
    struct caller *caller = ended;
    LOCKED;
    for (struct own_stream *own; (own = caller->own_streams); free(own)) {
        struct stream *stream = object_of(A_STREAM, own->handle);
        if (stream && !stream->is_capturing)
            destroy_stream(stream);
        caller->own_streams = own->next;
    }
    free(caller->below);
    free(caller);
}

static void note_fork(void) { driver.is_forked = driver.device_count != 0; }

__attribute__((constructor)) static void set_up_gate(void) {
    pthread_key_create(&caller_key, end_caller);
    status_of_domain = status_of_fault;
    __register_atfork(NULL, NULL, note_fork, NULL);
}

static struct caller *this_caller(void) {
    struct caller *caller = pthread_getspecific(caller_key);
    if (!caller && (caller = calloc(1, sizeof *caller))) {
        caller->null_stream = LEGACY;
        pthread_setspecific(caller_key, caller);
    }
    return caller;
}

/* Each parameter of a native is a word or narrower, so both of our processors pass them alike. */
static word call_native(struct caller *caller, const struct function *function, const word *words, size_t count) {
    LOCKED;
    if (function->details & OF_RUNTIME)
        TRY(prepare_runtime(caller));
    native run = natives[function->details >> NATIVE_AT];
    word w[MOST_WORDS] = {0};
    memcpy(w, words, MIN(count, MOST_WORDS) * sizeof *w);
    return run ? run(caller, w[0], w[1], w[2], w[3], w[4], w[5], w[6], w[7], w[8], w[9], w[10]) : IN_PYTHON;
}

EXPORT word softwarp_cuda_gate(struct function *function, const word *words, size_t count) {
    struct caller *caller = this_caller();
    REQUIRE(caller, OUT_OF_MEMORY);
    word outer_stream = caller->null_stream;
    caller->null_stream = function->details & OWN_STREAM ? PER_THREAD : LEGACY;
    const char *outer_function = caller->function;
    caller->function = outer_function ?: function->name;
    bool is_watched = arena.is_observed && !driver.is_forked;
    if (is_watched)
        begin_watched_call();
    word status = call_native(caller, function, words, count);
    if (status == IN_PYTHON)
        status = softwarp_call(function, words, count);
    caller->null_stream = outer_stream, caller->function = outer_function;
    if (!is_watched && (is_watched = arena.is_observed && !driver.is_forked)) /* this call has started the driver */
        begin_watched_call();
    if (is_watched)
        end_watched_call(caller, function, status);
    if (function->details & OF_RUNTIME && status && status != STATUS_NOT_READY)
        caller->last_error = status;
    return status;
}

/* The functions with this prefix are for the driver's Python. */
EXPORT struct driver *softwarp_cuda_driver(void) { return &driver; }
EXPORT struct caller *softwarp_cuda_caller(void) { return this_caller(); }

EXPORT struct gpu *softwarp_cuda_describe_gpu(word device, const int *attributes) {
    memcpy(gpus[device].attributes, attributes, sizeof gpus->attributes);
    return &gpus[device];
}

EXPORT void softwarp_cuda_open(word device_count) {
    LOCKED;
    driver.device_count = device_count;
}

EXPORT void *softwarp_cuda_object(word type, word handle) {
    LOCKED;
    return object_of(type, handle);
}

EXPORT void softwarp_cuda_drop_handle(word handle) {
    LOCKED;
    drop_handle(handle);
}
