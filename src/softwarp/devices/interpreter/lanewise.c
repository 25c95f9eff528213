/* A function for each operation that works lane by lane, which Clang vectorises. */
#include "interpreter.h"

#include <fenv.h>

#pragma clang diagnostic ignored "-Wpass-failed" /* not every CPU has vectors for each of them */

/* CPUs have no vector division of integers, and a double's is exact enough for 32 bits. */
#define QUOTIENT(T, a, b) (sizeof(T) == 4 ? (T)((double)(a) / (b)) : (a) / (b))

#define FORMULA(name, R, A, B, value)                                                              \
    static void name##_##R##_##A(void *result, const void *x, const void *y, const void *z, size_t width) { \
        ALL_LANES (lane, width) {                                                                  \
            A a = ((const A *)x)[lane];                                                            \
            B b = ((const B *)y)[lane], c = ((const B *)z)[lane];                                  \
            ((R *)result)[lane] = value;                                                           \
        }                                                                                          \
    }
#include "formulas.h"
#undef FORMULA

#define FORMULA(name, R, A, B, value) [LANEWISE_##name * FORMS + 2 * (sizeof(R) == 8) + (sizeof(A) == 8)] = name##_##R##_##A,
lanewise *const lanewise_functions[LANEWISE_COUNT * FORMS] = {
#include "formulas.h"
};

/* For one that rounds in another direction, or must spare some lanes. */
void run_lanewise_with_care(const struct call *call, const u32 *inst) {
    static const int modes[] = {
        [DIRECTION_ZERO] = FE_TOWARDZERO, [DIRECTION_DOWN] = FE_DOWNWARD, [DIRECTION_UP] = FE_UPWARD,
    };
    vector result;
    if (DETAIL(*inst))
        fesetround(modes[DETAIL(*inst)]);
    lanewise_functions[LENGTH(*inst)](&result, place_of(call, inst[2]), place_of(call, inst[3]), place_of(call, inst[4]), call->width);
    if (DETAIL(*inst))
        fesetround(FE_TONEAREST);
    write_result(call, inst[1], &result);
}

/* For atomics and reductions, on integers of `size` bytes. */
u64 updated(unsigned update, unsigned size, u64 old, u64 operand, u64 other) {
    u64 sign = update == UPDATE_MIN_S || update == UPDATE_MAX_S ? 1ull << (8 * size - 1) : 0;
    switch (update) {
    case UPDATE_ADD:
        return old + operand;
    case UPDATE_AND:
        return old & operand;
    case UPDATE_OR:
        return old | operand;
    case UPDATE_XOR:
        return old ^ operand;
    case UPDATE_MIN_S: case UPDATE_MIN_U:
        return (old ^ sign) < (operand ^ sign) ? old : operand;
    case UPDATE_MAX_S: case UPDATE_MAX_U:
        return (old ^ sign) > (operand ^ sign) ? old : operand;
    case UPDATE_COMPARE_EXCHANGE:
        return old == operand ? other : old;
    }
    return operand;
}
