/* Orders that a key decides, without a table. */
#include "runtime.h"

#define ROUNDS 4

static word mixed(word x) {
    x = (x ^ x >> 30) * 0xBF58476D1CE4E5B9;
    x = (x ^ x >> 27) * 0x94D049BB133111EB;
    return x ^ x >> 31;
}

/* A Feistel network permutes the next power of four, and is repeated until the result is in range. */
word shuffled(word index, word count, word key) {
    unsigned half = (64 - __builtin_clzll(count) + 1) / 2;
    word ones = (1ull << half) - 1;
    do {
        for (word round = 0; round < ROUNDS; round++) {
            word low = index & ones;
            index = low << half | ((index >> half ^ mixed(mixed(key) + ROUNDS * low + round)) & ones);
        }
    } while (index >= count);
    return index;
}
