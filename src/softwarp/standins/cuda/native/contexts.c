/* Devices, and each thread's stack of contexts. */
#include "driver.h"

static word require_driver(void) { return driver.device_count && !driver.is_forked ? 0 : STATUS_NOT_INITIALIZED; }

static word require_gpu(int device) {
    TRY(require_driver());
    return (word)device < driver.device_count ? 0 : STATUS_INVALID_DEVICE;
}

static struct domain *primary_of(int device) { return (struct domain *)gpus[device].primary; }

static word find_current(const struct caller *caller, struct domain **context) {
    TRY(require_driver());
    REQUIRE(*context = (struct domain *)caller->context, INVALID_CONTEXT);
    return (*context)->is_active ? 0 : STATUS_CONTEXT_IS_DESTROYED;
}

/* After a fault that the host has been told of, every call gives its error. */
static word find_working(const struct caller *caller, struct domain **context) {
    TRY(find_current(caller, context));
    return (*context)->error;
}

static word find_context(const struct caller *caller, word handle, struct domain **context) {
    if (!handle)
        return find_current(caller, context);
    return (*context = object_of(A_DOMAIN, handle)) ? 0 : STATUS_INVALID_CONTEXT;
}

static word initialise_driver(void) {
    if (!driver.device_count)
        TRY(UPCALL("Initialise", 0));
    return require_driver();
}

ENTRY("cuInit", initialise, unsigned flags) { return flags ? STATUS_INVALID_VALUE : initialise_driver(); }

static void activate(struct domain *context) {
    if (!context->is_active)
        note_device_in_use(context->device);
    context->is_active = true;
}

/* The runtime keeps one reference to each primary context that it uses. */
ENTRY("cudaSetDevice", set_device, int device) {
    TRY(require_gpu(device));
    activate(primary_of(device)), gpus[device].retained = MAX(gpus[device].retained, 1);
    caller->context = gpus[device].primary;
    return 0;
}

static word prepare_runtime(struct caller *caller) {
    const struct domain *context = (struct domain *)caller->context;
    TRY(initialise_driver());
    return context && context->is_active ? 0 : set_device(caller, context ? context->device : 0);
}

ENTRY("cuDeviceGetCount", count_devices, int *out) {
    TRY(require_driver());
    return PUT(out, driver.device_count);
}

BARE_ENTRY("cudaGetDeviceCount", count_devices_initialising, int *out) {
    TRY(PUT(out, 0));
    TRY(initialise_driver());
    return count_devices(caller, out);
}

ENTRY("cuDeviceGet", get_device, int *out, int device) {
    TRY(require_gpu(device));
    return PUT(out, device);
}

ENTRY("cuDeviceGetAttribute cudaDeviceGetAttribute", get_device_attribute, int *out, int number, int device) {
    REQUIRE(0 < number && number <= LAST_ATTRIBUTE, INVALID_VALUE);
    TRY(require_gpu(device));
    return PUT(out, gpus[device].attributes[number]);
}

ENTRY("cuCtxGetDevice_v2", get_device_of_context, int *out, word handle) {
    struct domain *context;
    TRY(find_context(caller, handle, &context));
    return PUT(out, context->device);
}

ENTRY("cuCtxGetDevice cudaGetDevice", get_current_device, int *out) { return get_device_of_context(caller, out, 0); }

ENTRY("cuDevicePrimaryCtxRetain", retain_primary, word *out, int device) {
    TRY(require_gpu(device));
    TRY(PUT(out, primary_of(device)->handle));
    activate(primary_of(device)), gpus[device].retained++;
    return 0;
}

ENTRY("cuDevicePrimaryCtxGetState", get_primary_state, int device, unsigned *flags, int *active) {
    TRY(require_gpu(device));
    TRY(PUT(flags, primary_of(device)->flags));
    return PUT(active, primary_of(device)->is_active);
}

ENTRY("cuCtxPushCurrent cuCtxPushCurrent_v2", push_context, word handle) {
    struct domain *context = object_of(A_DOMAIN, handle);
    REQUIRE(context, INVALID_CONTEXT);
    if (caller->context) {
        word *grown = realloc(caller->below, (caller->depth + 1) * sizeof *grown);
        REQUIRE(grown, OUT_OF_MEMORY);
        (caller->below = grown)[caller->depth++] = caller->context;
    }
    caller->context = (word)context;
    return 0;
}

ENTRY("cuCtxPopCurrent cuCtxPopCurrent_v2", pop_context, word *out) {
    TRY(require_driver());
    REQUIRE(caller->context, INVALID_CONTEXT);
    PUT_IF_WANTED(out, ((struct domain *)caller->context)->handle);
    caller->context = caller->depth ? caller->below[--caller->depth] : 0;
    return 0;
}

ENTRY("cuCtxSetCurrent", set_current_context, word handle) {
    TRY(require_driver());
    if (!handle)
        return caller->context ? pop_context(caller, NULL) : 0;
    struct domain *context;
    TRY(find_context(caller, handle, &context));
    caller->context = (word)context;
    return 0;
}

ENTRY("cuCtxGetCurrent", get_current_context, word *out) {
    TRY(require_driver());
    return PUT(out, caller->context ? ((struct domain *)caller->context)->handle : 0);
}

ENTRY("cuCtxSynchronize_v2", synchronise_context, word handle) {
    struct domain *context;
    TRY(find_context(caller, handle, &context));
    if (driver.captures)
        TRY(UPCALL("SynchroniseContext", context->handle));
    TRY(finish_work(context));
    trim_pools(false);
    return context->error;
}

ENTRY("cuCtxSynchronize cudaDeviceSynchronize cudaThreadSynchronize", synchronise_current) {
    return synchronise_context(caller, 0);
}

EXPORT word softwarp_cuda_prepare_runtime(void) {
    LOCKED;
    return this_caller() ? prepare_runtime(this_caller()) : STATUS_OUT_OF_MEMORY;
}

EXPORT void softwarp_cuda_activate(struct domain *context) {
    LOCKED;
    activate(context);
}

/* Its work must be done. */
EXPORT void softwarp_cuda_reset(struct domain *context) {
    LOCKED;
    clear_domain(context);
    context->error = context->is_active = context->peers = 0;
}
