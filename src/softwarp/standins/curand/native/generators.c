/* Fills arrays from a generator, in the order that cuRAND documents. */
#include <stdlib.h>

#include "engines.h"

/* generators.py has the same numbers and fields. */
enum engine { XORWOW, MRG, PHILOX, SOBOL32, SOBOL64 };
enum distribution { BITS, UNIFORM, NORMAL, LOG_NORMAL, POISSON };
struct generator {
    u64 engine, seed, position, threads, dimensions;
    const void *directions, *scrambles;
    u64 is_started;
    u32 states[][6];
};
struct request {
    u64 distribution, is_wide;
    double mean, deviation;
    double *cumulative; /* of a Poisson distribution, from `lowest` on */
    long lowest, count;
};

#define TO_32 2.3283064365386963e-10
#define TO_53 1.1102230246251565e-16
#define TO_MRG 2.3283065498378288e-10

INLINE float float_of(u32 bits) { return bits * (float)TO_32 + (float)TO_32 / 2; }
INLINE double double_of(u32 low, u32 high) { return (low ^ (u64)high << 21) * TO_53 + TO_53 / 2; }

static const char *tabulate_poisson(struct request *request) {
    double mean = request->mean, reach = 10 * sqrt(mean) + 30, sum = 0;
    request->lowest = fmax(0, mean - reach), request->count = mean + reach - request->lowest;
    if (!(request->cumulative = malloc(request->count * sizeof(double))))
        return "the host has no memory left";
    for (long i = 0, k = request->lowest; i < request->count; i++, k++)
        request->cumulative[i] = sum += exp(k * log(mean) - mean - lgamma_r(k + 1, &(int){0}));
    return NULL;
}

static u32 poisson_of(const struct request *request, double uniform) {
    long low = 0, high = request->count - 1;
    for (uniform *= request->cumulative[high]; low < high;)
        request->cumulative[(low + high) / 2] < uniform ? low = (low + high) / 2 + 1 : (high = (low + high) / 2);
    return request->lowest + low;
}

/* The normal deviate with this much of the distribution below it, for at most a half. */
static double lower_quantile(double share) {
    double t = sqrt(-2 * log(share)), x = (2.30753 + 0.27061 * t) / (1 + t * (0.99229 + 0.04481 * t)) - t;
    for (int round = 0; round < 2; round++) { /* Halley's method, from Hastings's approximation */
        double step = (erfc(-x * M_SQRT1_2) / 2 - share) * 2.5066282746310002 * exp(x * x / 2);
        x -= step / (1 + x * step / 2);
    }
    return x;
}

INLINE void put(const struct request *request, void *out, u64 i, double value) {
    if (request->distribution == POISSON)
        return (void)(((u32 *)out)[i] = poisson_of(request, value));
    value = request->distribution == UNIFORM ? value : request->mean + request->deviation * value;
    value = request->distribution == LOG_NORMAL ? exp(value) : value;
    request->is_wide ? (void)(((double *)out)[i] = value) : (void)(((float *)out)[i] = value);
}

/* Box and Muller's pair of normal deviates. */
INLINE void pair_of(double *pair, double first, double second, int is_wide) {
    if (is_wide) {
        double radius = sqrt(-2 * log(first));
        pair[0] = radius * sin(2 * M_PI * second), pair[1] = radius * cos(2 * M_PI * second);
    } else {
        float radius = sqrtf(-2 * logf(first)), angle = (float)second * 6.2831855f;
        pair[0] = radius * sinf(angle), pair[1] = radius * cosf(angle);
    }
}

INLINE double next_uniform(u64 engine, u32 *state, int is_wide) {
    if (engine == MRG)
        return is_wide ? next_mrg(state) * TO_MRG : (float)(next_mrg(state) * TO_MRG);
    u32 first = next_xorwow(state);
    return is_wide ? double_of(first, next_xorwow(state)) : float_of(first);
}

/* Each thread has a subsequence, and they take turns to give a number or a pair. */
static void generate_in_turns(struct generator *g, const struct request *request, void *out, u64 count) {
    u64 engine = g->engine, thread = g->position % g->threads;
    int is_wide = request->is_wide, is_paired = request->distribution == NORMAL || request->distribution == LOG_NORMAL;
    if (!g->is_started) {
        (engine == MRG ? start_mrg : start_xorwow)(g->states, g->threads, g->seed, g->position / g->threads);
        for (u64 i = 0; i < thread; i++)
            engine == MRG ? next_mrg(g->states[i]) : next_xorwow(g->states[i]);
        g->is_started = 1;
    }
    for (u64 i = 0; i < count; i += 1 + is_paired, g->position++, thread = thread + 1 == g->threads ? 0 : thread + 1) {
        u32 *state = g->states[thread];
        if (request->distribution == BITS) {
            ((u32 *)out)[i] = engine == MRG ? (u32)(u64)(next_mrg(state) * 1.000000048662) : next_xorwow(state);
        } else if (is_paired) {
            double pair[2], first = next_uniform(engine, state, is_wide);
            pair_of(pair, first, next_uniform(engine, state, is_wide), is_wide);
            put(request, out, i, pair[0]), put(request, out, i + 1, pair[1]);
        } else {
            put(request, out, i, next_uniform(engine, state, is_wide));
        }
    }
}

/* Each thread gives four numbers in its turn, and its state counts the blocks that it has used. */
static void generate_philox(struct generator *g, const struct request *request, void *out, u64 count) {
    int is_wide = request->is_wide, is_paired = request->distribution == NORMAL || request->distribution == LOG_NORMAL;
    u64 *counters = (u64 *)g->states;
    for (u64 thread = 0; !g->is_started && thread < g->threads; thread++)
        counters[thread] = g->position / 4 / g->threads + (thread < g->position / 4 % g->threads);
    g->is_started = 1;
    for (u64 i = 0; i < count;) {
        u32 words[8];
        double values[4];
        u64 thread = g->position / 4 % g->threads;
        for (int block = 0; block <= is_wide; block++)
            philox(words + 4 * block, counters[thread] + block, thread, g->seed);
        for (int k = 0; k < 4; k++)
            values[k] = is_wide ? double_of(words[2 * k], words[2 * k + 1]) : float_of(words[k]);
        for (int k = 0; is_paired && k < 4; k += 2)
            pair_of(values + k, values[k], values[k + 1], is_wide);
        for (u64 k = g->position % 4; k < 4 && i < count; k++, i++, g->position++)
            request->distribution == BITS ? (void)(((u32 *)out)[i] = words[k]) : put(request, out, i, values[k]);
        counters[thread] += g->position % 4 ? 0 : 1 + is_wide;
    }
}

static double sobol_value(const struct request *request, u64 point, int has_64_bits) {
    int is_fine = has_64_bits && request->is_wide, is_normal = request->distribution == NORMAL || request->distribution == LOG_NORMAL;
    u64 bits = is_fine ? point >> 11 : has_64_bits ? point >> 32 : point, all = is_fine ? 1ull << 53 : 1ull << 32;
    double unit = is_fine ? TO_53 : TO_32;
    if (is_normal)
        return bits > all / 2 ? -lower_quantile((all - 1 - bits + 0.5) * unit) : lower_quantile((bits + 0.5) * unit);
    return !request->is_wide ? float_of(bits) : (bits + (is_fine ? 0.5 : 1)) * unit;
}

/* All points of the first dimension come first. They are in the order of the Gray code. */
static void generate_sobol(struct generator *g, const struct request *request, void *out, u64 count) {
    int has_64_bits = g->engine == SOBOL64, bits = 32 << has_64_bits;
#define WORD(table, i) (has_64_bits ? ((u64 *)(table))[i] : ((u32 *)(table))[i])
    u64 points = count / g->dimensions;
    for (u64 dimension = 0, i = 0; dimension < g->dimensions; dimension++) {
        u64 point = g->scrambles ? WORD(g->scrambles, dimension) : 0, gray = g->position ^ g->position >> 1;
        for (int bit = 0; bit < bits; bit++)
            point ^= gray >> bit & 1 ? WORD(g->directions, dimension * bits + bit) : 0;
        for (u64 n = g->position; n < g->position + points; n++, i++) {
            if (request->distribution != BITS)
                put(request, out, i, sobol_value(request, point, has_64_bits));
            else
                has_64_bits ? (void)(((u64 *)out)[i] = point) : (void)(((u32 *)out)[i] = point);
            point ^= WORD(g->directions, dimension * bits + __builtin_ctzll(~n | 1ull << (bits - 1)));
        }
    }
    g->position += points;
}

EXPORT const char *softwarp_generate(struct generator *g, const struct request *asked, void *out, u64 count) {
    struct request request = {asked->distribution, asked->is_wide, asked->mean, asked->deviation};
    const char *failure = request.distribution == POISSON ? tabulate_poisson(&request) : NULL;
    if (!failure)
        (g->engine >= SOBOL32 ? generate_sobol : g->engine == PHILOX ? generate_philox : generate_in_turns)(g, &request, out, count);
    free(request.cumulative);
    return failure;
}

static u64 take_bits(const uint8_t *packed, u64 *at, int count) {
    u64 value = 0;
    for (; count--; ++*at)
        value = value << 1 | (packed[*at / 8] >> (7 - *at % 8) & 1);
    return value;
}

/* sobol/README.md has the format. The first dimension has no record. */
EXPORT void softwarp_find_directions(void *out, u64 dimensions, u64 bits, const uint8_t *packed) {
    for (u64 dimension = 0, at = 0; dimension < dimensions; dimension++) {
        int degree = dimension ? take_bits(packed, &at, 5) : 64;
        u64 inner = dimension ? take_bits(packed, &at, degree - 1) : 0, v[64];
        for (int i = 0; i < 64; i++) {
            if (i < degree)
                v[i] = (2 * (dimension ? take_bits(packed, &at, i) : 0) + 1) << (63 - i);
            else
                v[i] = v[i - degree] ^ v[i - degree] >> degree;
            for (int k = 1; i >= degree && k < degree; k++)
                v[i] ^= inner >> (degree - 1 - k) & 1 ? v[i - k] : 0;
        }
        for (u64 i = 0; i < bits; i++)
            bits == 64 ? (void)(((u64 *)out)[dimension * 64 + i] = v[i]) : (void)(((u32 *)out)[dimension * 32 + i] = v[i] >> 32);
    }
}
