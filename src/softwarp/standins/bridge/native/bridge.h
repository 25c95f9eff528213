/* What the generated functions of the stand-in libraries use. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define EXPORT __attribute__((visibility("default")))

typedef uint64_t word;

struct function {
    const char *name;
    word details; /* for the library's own gate */
    void *handler;
};

EXPORT word softwarp_call(struct function *function, const word *words, size_t count);

/* `called` names the Python function, and the rest are the parameters as words. The gate is
   `softwarp_call`, or a function of the library's own that ends there. */
#define FORWARD(symbol, called, gate, details, parameters, count, ...)                             \
    EXPORT word symbol parameters {                                                                \
        static struct function function = {#called, details};                                      \
        word gate(struct function *, const word *, size_t);                                        \
        return gate(&function, (word[]){__VA_ARGS__}, count);                                      \
    }
#define BITS_OF(real) ((union { double value; word bits; }){real}.bits)
#define WORDS(count) struct { word words[count]; }
#define ALIAS(symbol, same) EXPORT word symbol(void) __attribute__((alias(#same)));
