/* The functions of the runtime that need no Python: one returns a struct, and two are on the path
   of every launch. */
#include "../bridge/native/bridge.h"

#include <pthread.h>
#include <stdlib.h>

#define OUT_OF_MEMORY 2
#define MISSING_CONFIGURATION 52

struct channels {
    int x, y, z, w, kind;
};

EXPORT struct channels cudaCreateChannelDesc(int x, int y, int z, int w, int kind) {
    return (struct channels){x, y, z, w, kind};
}

struct dim3 {
    unsigned x, y, z;
};

/* What is between `<<<` and `>>>`. They nest if an argument launches a kernel too. */
struct configuration {
    struct dim3 grid, block;
    word shared, stream;
    struct configuration *outer;
};

static pthread_key_t innermost;

__attribute__((constructor)) static void create_key(void) { pthread_key_create(&innermost, NULL); }

EXPORT int __cudaPushCallConfiguration(struct dim3 grid, struct dim3 block, word shared, word stream) {
    struct configuration *pushed = malloc(sizeof *pushed);
    if (!pushed)
        return OUT_OF_MEMORY;
    *pushed = (struct configuration){grid, block, shared, stream, pthread_getspecific(innermost)};
    return pthread_setspecific(innermost, pushed);
}

EXPORT int __cudaPopCallConfiguration(struct dim3 *grid, struct dim3 *block, word *shared, word *stream) {
    struct configuration *top = pthread_getspecific(innermost);
    if (!top)
        return MISSING_CONFIGURATION;
    *grid = top->grid, *block = top->block, *shared = top->shared, *stream = top->stream;
    pthread_setspecific(innermost, top->outer);
    free(top);
    return 0;
}
