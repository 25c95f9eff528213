/* The calls of CUDA that a program makes over and over, on the device core. They need no Python.

   A context is a domain, and its legacy stream is the hub. Every function here runs under the
   core's lock, and gives a status. The lock is dropped in waits and upcalls, after which streams,
   events and regions must be looked up again. */
#pragma once

#include "../../../devices/native/core.h"
#include "../../bridge/native/bridge.h"

#include <stdlib.h>
#include <string.h>

/* Implements the functions that `names` lists. natives.py reads these declarations. */
#define ENTRY(names, function, ...) static word function(struct caller *caller, ##__VA_ARGS__)
#define BARE_ENTRY ENTRY /* of the runtime, but it needs no context and leaves the last error alone */

#define REQUIRE(condition, status) TRY((condition) ? 0 : STATUS_##status)
#define PUT(out, value) ((out) ? (*(out) = (value), STATUS_SUCCESS) : STATUS_INVALID_VALUE)
#define PUT_IF_WANTED(out, value) ((void)PUT(out, value))
/* Calls the function of that name in entries/. */
#define UPCALL(name, ...)                                                                          \
    ({                                                                                             \
        static struct function function_ = {"softwarp" name};                                      \
        word words_[] = {__VA_ARGS__};                                                             \
        unlock_core();                                                                             \
        word answer_ = softwarp_call(&function_, words_, sizeof words_ / sizeof(word));            \
        lock_core();                                                                               \
        answer_;                                                                                   \
    })

/* gate.c */
struct driver { DRIVER_FIELDS; };
struct gpu {
    GPU_FIELDS;
    int attributes[LAST_ATTRIBUTE + 1];
};
struct own_stream {
    word domain, handle;
    struct own_stream *next;
};
struct caller {
    CALLER_FIELDS;
    word *below, depth; /* the rest of its stack of contexts */
    struct own_stream *own_streams;
    const char *function; /* that the program is in */
    bool has_unread_error;
};
static struct driver driver;
static struct gpu gpus[MAX_DEVICES];
static struct caller *this_caller(void);

/* host_faults.c */
static bool handles_host_faults(void);

/* watching.c */
static word label_of_call(const struct caller *caller);
static void watch_host(void);
static void begin_watched_call(void);
static void end_watched_call(struct caller *caller, const struct function *function, word status);
static void note_error_read(struct caller *caller);

/* contexts.c */
static word require_driver(void);
static word require_gpu(int device);
static word find_current(const struct caller *caller, struct domain **context);
static word find_working(const struct caller *caller, struct domain **context);
static word prepare_runtime(struct caller *caller);

/* remembered.c */
static void *recall(word key, const struct domain *context, word variant);
static void remember(word key, const struct domain *context, word variant, const void *data, word size);

/* synchronising.c */
static word status_of_fault(const struct domain *context);
static void flush_output(struct domain *context);
static word outlast(struct node *node), wait_for(struct node *node);
static word finish_work(const struct domain *only);
static word settle(struct domain *context);

/* streams.c */
static word find_stream(struct caller *caller, word handle, struct stream **found);
static word enter_stream(struct caller *caller, word handle, struct stream **found);
static word forbid_capture(const struct stream *stream);
static word enqueue(struct caller *caller, word handle, const struct work *work);

/* memory.c */
static word refuse_range(const char *action, word address, word size);
static word allocate_for(struct domain *context, word size, word kind, struct region **made);
static word give_address(void **out, word address);
static word find_start(word address, word kinds, struct region **found);
static bool is_host(const struct region *region);
static bool is_managed(const struct region *region);
