/* The pseudorandom engines, seeded and split into subsequences as those of curand_kernel.h are. */
#include "../../routines/native/formats.h"

typedef uint32_t u32;
typedef uint64_t u64;

/* Marsaglia's XORWOW. Its first five words are linear over GF(2), and the sixth is a counter. */
#define XORWOW_COUNT 362437u
typedef struct { u32 of_bit[160][5]; } bit_matrix;

INLINE u32 next_xorwow(u32 *state) {
    u32 oldest = state[0] ^ state[0] >> 2, newest = state[4];
    memmove(state, state + 1, 4 * sizeof *state);
    state[4] = newest ^ newest << 4 ^ oldest ^ oldest << 1;
    return state[4] + (state[5] += XORWOW_COUNT);
}

static void apply_bits(const bit_matrix *matrix, u32 *state) {
    u32 sum[5] = {0};
    for (int bit = 0; bit < 160; bit++)
        for (int i = 0; i < 5; i++)
            sum[i] ^= matrix->of_bit[bit][i] & -(state[bit / 32] >> bit % 32 & 1);
    memcpy(state, sum, sizeof sum);
}

static void start_xorwow(u32 (*states)[6], u64 count, u64 seed, u64 skipped) {
    u32 low = 1099087573u * ((u32)seed ^ 0xaad26b49u), high = 2591861531u * ((u32)(seed >> 32) ^ 0xf7dcefddu);
    u32 state[6] = {123456789 + low, 362436069 ^ low, 521288629 + high, 88675123 ^ high, 5783321 + low,
                    6615241 + low + high + XORWOW_COUNT * (u32)skipped};
    bit_matrix jump;
    for (int bit = 0; bit < 160; bit++) {
        u32 unit[6] = {0};
        unit[bit / 32] = 1u << bit % 32;
        next_xorwow(unit);
        memcpy(jump.of_bit[bit], unit, sizeof *jump.of_bit);
    }
    for (int power = 0; power < 67; power++, skipped /= 2) {
        if (skipped % 2)
            apply_bits(&jump, state);
        bit_matrix half = jump;
        for (int bit = 0; bit < 160; bit++)
            apply_bits(&half, jump.of_bit[bit]);
    }
    for (u64 i = 0; i < count; i++, apply_bits(&jump, state))
        memcpy(states[i], state, sizeof state);
}

/* L'Ecuyer's MRG32k3a: two recurrences of three words each. It gives 1 to the first modulus. */
static const u64 MODULI[2] = {4294967087, 4294944443};
typedef struct { u32 of_word[3][6]; } word_matrices;

INLINE u32 next_mrg(u32 *state) {
    u64 first = (1403580ull * state[1] + 810728ull * (MODULI[0] - state[0])) % MODULI[0];
    u64 second = (527612ull * state[5] + 1370589ull * (MODULI[1] - state[3])) % MODULI[1];
    memmove(state, state + 1, 5 * sizeof *state);
    state[2] = first, state[5] = second;
    return first > second ? first - second : first + MODULI[0] - second;
}

static void apply_words(const word_matrices *matrices, u32 *state) {
    u64 sum[6] = {0};
    for (int word = 0; word < 3; word++)
        for (int i = 0; i < 6; i++)
            sum[i] += (u64)matrices->of_word[word][i] * state[i / 3 * 3 + word] % MODULI[i / 3];
    for (int i = 0; i < 6; i++)
        state[i] = sum[i] % MODULI[i / 3];
}

static void start_mrg(u32 (*states)[6], u64 count, u64 seed, u64 skipped) {
    u64 salted[2] = {(u32)seed ^ 0x55555555u, seed >> 32 ^ 0xaaaaaaaau};
    u32 state[6];
    for (int i = 0; i < 6; i++)
        state[i] = 12345 * (seed ? salted[i % 2] : 1) % MODULI[i / 3];
    word_matrices jump = {0};
    for (int word = 0; word < 3; word++) {
        jump.of_word[word][word] = jump.of_word[word][3 + word] = 1;
        next_mrg(jump.of_word[word]);
    }
    for (int power = 0; power < 76; power++, skipped /= 2) {
        if (skipped % 2)
            apply_words(&jump, state);
        word_matrices half = jump;
        for (int word = 0; word < 3; word++)
            apply_words(&half, jump.of_word[word]);
    }
    for (u64 i = 0; i < count; i++, apply_words(&jump, state))
        memcpy(states[i], state, sizeof state);
}

/* Philox 4x32 with ten rounds, by Salmon, Moraes, Dror and Shaw. */
INLINE void philox(u32 *block, u64 counter, u64 subsequence, u64 seed) {
    u32 a = counter, b = counter >> 32, c = subsequence, d = subsequence >> 32, low = seed, high = seed >> 32;
    for (int round = 0; round < 10; round++, low += 0x9E3779B9, high += 0xBB67AE85) {
        u64 first = 0xD2511F53ull * a, second = 0xCD9E8D57ull * c;
        a = second >> 32 ^ b ^ low, b = second, c = first >> 32 ^ d ^ high, d = first;
    }
    block[0] = a, block[1] = b, block[2] = c, block[3] = d;
}
