/* What the generated functions of the stand-in libraries use. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define EXPORT __attribute__((visibility("default")))

typedef uint64_t word;

struct function {
    const char *name;
    void *handler;
};

EXPORT word softwarp_call(struct function *function, const word *words, size_t count);

/* `called` names the Python function, and the rest are the parameters as words. */
#define FORWARD(symbol, called, parameters, count, ...)                                            \
    EXPORT word symbol parameters {                                                                \
        static struct function function = {#called, NULL};                                         \
        return softwarp_call(&function, (word[]){__VA_ARGS__}, count);                             \
    }
#define WORDS(count) struct { word words[count]; }
#define ALIAS(symbol, same) EXPORT word symbol(void) __attribute__((alias(#same)));
