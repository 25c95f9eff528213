/* Which bytes an operation touches. */
#include "tools.h"

#define COARSE 4096 /* a kernel's bounds grow in such steps, so that workers seldom write them */

static size_t bitmap_size(const struct touch *touch) { return round_up(touch->size, COARSE) / 8 + sizeof(word); }

/* The bits of one word of the map that lie between two offsets. */
static word bits_between(word index, word low, word high) {
    word first = MAX(low, 64 * index) - 64 * index, end = MIN(high - 64 * index, 64);
    return (~0ull >> (64 - end)) & (~0ull << first);
}

static word bits_at(const struct touch *touch, word index) { return touch->bits ? touch->bits[index] : ~0ull; }

static void set_bits(word *bits, word low, word high) {
    for (word index = low / 64; 64 * index < high; index++) {
        word wanted = bits_between(index, low, high);
        if (wanted == ~0ull)
            bits[index] = wanted;
        else if (wanted & ~bits[index])
            __atomic_fetch_or(&bits[index], wanted, __ATOMIC_RELAXED);
    }
}

/* Under the lock. NULL if memory is short. */
struct touch *touch_of(struct touch **list, const struct region *region, word manner, bool is_for_kernel) {
    struct touch *touch = *list;
    while (touch && (touch->serial != region->serial || touch->manner != manner))
        touch = touch->next;
    if (touch || !(touch = malloc(sizeof *touch)))
        return touch;
    *touch = (struct touch){*list, region->serial, region->start, region->size, manner, .low = ~0ull};
    if (is_for_kernel && !(touch->bits = zeros(bitmap_size(touch))))
        return free(touch), NULL;
    return *list = touch;
}

/* It does without a map for as long as the ranges adjoin. */
void add_range(struct touch *touch, word address, word size) {
    word low = address - touch->start, high = MIN(low + size, touch->size);
    if (!touch->bits && touch->high && (low > touch->high || high < touch->low)) {
        if (!(touch->bits = zeros(bitmap_size(touch))))
            return;
        set_bits(touch->bits, touch->low, touch->high);
    }
    if (touch->bits)
        set_bits(touch->bits, low, high);
    touch->low = MIN(touch->low, low), touch->high = MAX(touch->high, high);
}

void note_run(struct touch *touch, word low, word high) {
    set_bits(touch->bits, low, high);
    if (low < touch->low)
        __atomic_fetch_min(&touch->low, low - low % COARSE, __ATOMIC_RELAXED);
    if (high > touch->high)
        __atomic_fetch_max(&touch->high, MIN(round_up(high, COARSE), touch->size), __ATOMIC_RELAXED);
}

void note_lanes(const struct access *access, struct touch *touch) {
    word size = access->probe[PROBE_SIZE], low = access->addresses[__builtin_ctzll(access->mask)] - touch->start, high = low;
    EACH_LANE (lane, access->mask) {
        word offset = access->addresses[lane] - touch->start;
        if (offset < low || offset > high) {
            note_run(touch, low, high);
            low = high = offset;
        }
        high = MAX(high, offset + size);
    }
    note_run(touch, low, high);
}

bool find_overlap(const struct touch *one, const struct touch *other, word *address) {
    word low = MAX(one->low, other->low), high = MIN(one->high, other->high);
    for (word index = low / 64; one->serial == other->serial && low < high && 64 * index < high; index++) {
        word common = bits_at(one, index) & bits_at(other, index) & bits_between(index, low, high);
        if (common)
            return *address = one->start + 64 * index + __builtin_ctzll(common), true;
    }
    return false;
}

bool covers(const struct touch *touch, word low, word high) {
    if (low < touch->low || high > touch->high)
        return false;
    for (word index = low / 64; touch->bits && 64 * index < high; index++)
        if (bits_between(index, low, high) & ~touch->bits[index])
            return false;
    return true;
}

/* Makes the bounds exact, and drops each map that has no gap. Returns the size of what is left. */
size_t compact(struct touch *list) {
    size_t bytes = 0;
    for (struct touch *touch = list; touch; touch = touch->next) {
        if (touch->bits && touch->high) {
            word first = touch->low / 64, last = (touch->high - 1) / 64;
            for (; !touch->bits[first]; first++) {
            }
            for (; !touch->bits[last]; last--) {
            }
            touch->low = 64 * first + __builtin_ctzll(touch->bits[first]);
            touch->high = 64 * last + 64 - __builtin_clzll(touch->bits[last]);
            if (covers(touch, touch->low, touch->high))
                free_zeros(touch->bits, bitmap_size(touch)), touch->bits = NULL;
        }
        bytes += sizeof *touch + (touch->bits ? bitmap_size(touch) : 0);
    }
    return bytes;
}

void free_touches(struct touch *list) {
    for (struct touch *touch; (touch = list); free(touch)) {
        list = touch->next;
        free_zeros(touch->bits, bitmap_size(touch));
    }
}
