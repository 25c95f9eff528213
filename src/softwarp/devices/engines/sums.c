/* How tensor cores add up their products.

   By default each is one fused multiply-add, in the order of depth. A GPU takes a group of exact
   products and the sum so far, cuts all of them off at one place below the largest exponent, adds
   them exactly, and cuts off the result. A product's exponent is the sum of its factors'. The sizes
   are from Khattak and Mikaitis, "Accurate Models of NVIDIA Tensor Cores". */
#include "engines.h"

#ifdef __AVX512F__
#define COLUMNS_AT_ONCE 8
#else
#define COLUMNS_AT_ONCE 4
#endif
#define LARGEST_GROUP 32
#define OF_ZERO -1000 /* exponents */
#define OF_INFINITY 4000
#define UNROLLED _Pragma("clang loop unroll(full)")

typedef double doubles __attribute__((ext_vector_type(TILE_ROWS)));
typedef uint64_t double_bits __attribute__((ext_vector_type(TILE_ROWS)));

struct adder {
    int group, fraction_bits;
    int lowest_left, lowest_right; /* the exponents of subnormal factors */
    bool gives_half;
};

static bool is_below_half(word type) { return type >= FACTOR_E4M3 && type <= FACTOR_PACKED_E2M1; }

static int lowest_exponent(word type, bool is_scaled) {
    static const int lowest[FACTOR_COUNT] = {[FACTOR_F16] = -14, [FACTOR_BF16] = -126, [FACTOR_TF32] = -126, [FACTOR_E4M3] = -6, [FACTOR_E5M2] = -14, [FACTOR_E3M2] = -2};
    return is_scaled ? -126 : lowest[type];
}

static struct adder adder_for(const struct worker *worker, struct summing how) {
    word architecture = worker->launch->words[LAUNCH_ARCHITECTURE];
    int generation = (architecture >= 75) + (architecture >= 90);
    struct adder adder = {4 << generation, 23 + generation, lowest_exponent(how.left_type, how.is_scaled),
                          lowest_exponent(how.right_type, how.is_scaled), how.sum_type == FACTOR_F16};
    if (how.left_type == FACTOR_TF32)
        adder.group /= 2;
    if (is_below_half(how.left_type))
        adder.group *= 2, adder.fraction_bits = architecture < 100 ? 13 : adder.fraction_bits;
    return adder;
}

static inline integers exponents_of(floats values, int lowest) {
    integers field = (integers)values >> 23 & 0xFF;
    return values == 0 ? OF_ZERO : field == 0xFF ? OF_INFINITY : __builtin_elementwise_max(field - 127, (integers)lowest);
}

static double power_of_two(int exponent) { return __builtin_bit_cast(double, (word)(exponent + 1023) << 52); }

static double cut_to(double value, int fraction_bits) {
    return __builtin_bit_cast(double, __builtin_bit_cast(word, value) & -(1ull << (52 - fraction_bits)));
}

/* Rounding to an odd f32 first keeps the second rounding right. */
static float nearest_half(double value) {
    double cut = cut_to(value, 23);
    return from_half(to_half(value == cut || value != value ? value : from_bits(to_bits(cut) | 1)));
}

static float rounded_sum(const struct adder *adder, double total) {
    if (adder->gives_half)
        return nearest_half(total);
    if (__builtin_fabs(total) < 0x1p-126)
        total = (int64_t)(total * 0x1p149) * 0x1p-149;
    return cut_to(total, adder->fraction_bits < 23 ? adder->fraction_bits : 23);
}

/* For exponents at which an f32 cannot hold the products. */
static float sum_with_care(const struct adder *adder, float sum, const floats *left, const floats *right, int count, int lane, int exponent) {
    bool is_finite = exponent < OF_INFINITY + 2 * OF_ZERO;
    double unit = is_finite ? power_of_two(exponent - adder->fraction_bits) : 0, total = 0;
    for (int i = 0; i <= count; i++) {
        double term = i < count ? (double)left[i][lane] * right[i][lane] : sum;
        total += is_finite ? (int64_t)(term / unit) * unit : term;
    }
    return is_finite ? rounded_sum(adder, total) : total == total ? total : from_bits(0x7FFFFFFF);
}

/* The right factors are given as a function of their index, since they are often the same in all lanes. */
#define ADD_GROUP(adder, sums, count, left, left_exponents, RIGHT, RIGHT_EXPONENTS)                \
    do {                                                                                           \
        integers top = exponents_of(sums, (adder)->gives_half ? -14 : -126), partial[4] = {0};     \
        for (int i = 0; i < (count); i++)                                                          \
            top = __builtin_elementwise_max(top, (left_exponents)[i] + (RIGHT_EXPONENTS));         \
        top = top < OF_ZERO / 2 ? 0 : __builtin_elementwise_max(top, (integers)(-108 - ((adder)->fraction_bits > 23 ? (adder)->fraction_bits : 25))); \
        floats scale = (floats)((127 + (adder)->fraction_bits - top) << 23), before = sums;        \
        for (int first = 0; first < (count); first += 4)                                           \
            UNROLLED for (int i = first; i < first + 4; i++)                                       \
                partial[i - first] += whole_part((left)[i] * (RIGHT) * scale);                     \
        sums = finish_group(adder, top, partial, whole_part(before * scale));                      \
        if (__builtin_reduce_or(needs_care(top))) {                                                \
            floats gathered[LARGEST_GROUP];                                                        \
            for (int i = 0; i < (count); i++)                                                      \
                gathered[i] = (RIGHT);                                                             \
            for (int lane = 0; lane < TILE_ROWS; lane++)                                           \
                sums[lane] = sum_with_care(adder, before[lane], left, gathered, count, lane, top[lane]); \
        }                                                                                          \
    } while (0)

static inline integers needs_care(integers top) { return (top < -100) | (top > 118); }

/* Lanes that need care give anything. */
static inline integers whole_part(floats values) { return __builtin_convertvector(values, integers); }

static inline floats finish_group(const struct adder *adder, integers top, const integers *partial, integers addend) {
    doubles total = __builtin_convertvector(addend, doubles);
    UNROLLED for (int i = 0; i < 4; i++)
        total += __builtin_convertvector(partial[i], doubles);
    int kept = adder->fraction_bits < 23 ? adder->fraction_bits : 23;
    floats unit = (floats)((127 + top - adder->fraction_bits) << 23);
    floats sums = __builtin_convertvector((doubles)((double_bits)total & -(1ull << (52 - kept))), floats) * unit;
    for (int lane = 0; adder->gives_half && lane < TILE_ROWS; lane++)
        sums[lane] = nearest_half(total[lane] * unit[lane]);
    return sums;
}

static void multiply_as_hardware(const struct adder *adder, floats *sums, word step, const floats *left, struct matrix right, word columns, word depth) {
    integers left_exponents[depth];
    word count = columns * depth;
    int exponents[count];
    for (word k = 0; k < depth; k++)
        left_exponents[k] = exponents_of(left[k], adder->lowest_left);
    for (word i = 0; i < count; i += TILE_ROWS)
        *(integers *)(exponents + i) = exponents_of(*(floats *)(right.values + i), adder->lowest_right);
    for (word column = 0; column < columns; column++) {
        floats sum = sums[column * step];
        for (word k = 0; k < depth; k += adder->group) {
            word at = column * right.row_step + k * right.depth_step;
            ADD_GROUP(adder, sum, adder->group, left + k, left_exponents + k, right.values[at + i * right.depth_step], exponents[at + i * right.depth_step]);
        }
        sums[column * step] = sum;
    }
}

static void multiply_in_order(floats *sums, word step, const floats *left, struct matrix right, word columns, word depth) {
    for (word first = 0; first < columns; first += COLUMNS_AT_ONCE) {
        floats running[COLUMNS_AT_ONCE];
        UNROLLED for (int i = 0; i < COLUMNS_AT_ONCE; i++)
            running[i] = sums[(first + i) * step];
        const float *factors = right.values + first * right.row_step;
        for (word k = 0; k < depth; k++, factors += right.depth_step)
            UNROLLED for (int i = 0; i < COLUMNS_AT_ONCE; i++)
                running[i] = __builtin_elementwise_fma(left[k], (floats)factors[i * right.row_step], running[i]);
        UNROLLED for (int i = 0; i < COLUMNS_AT_ONCE; i++)
            sums[(first + i) * step] = running[i] == running[i] ? running[i] : (floats)(integers)0x7FFFFFFF;
    }
}

/* One instruction's products of integers add up exactly in an f32. */
static void multiply_integers(bool saturates, integers *sums, word step, const floats *left, struct matrix right, word columns, word depth) {
    typedef u32 naturals __attribute__((ext_vector_type(TILE_ROWS)));
    floats products[columns];
    memset(products, 0, sizeof products);
    multiply_in_order(products, 1, left, right, columns, depth);
    for (word column = 0; column < columns; column++) {
        integers old = sums[column * step], more = whole_part(products[column]);
        sums[column * step] = saturates ? __builtin_elementwise_add_sat(old, more) : (integers)((naturals)old + (naturals)more);
    }
}

/* Adds to 16 rows. `sums` has a vector for each column, with its elements' bits, and `left` one for each depth. */
void multiply_tile(const struct worker *worker, struct summing how, floats *sums, word step, const floats *left,
                   struct matrix right, word columns, word depth) {
    if (how.sum_type == FACTOR_S32)
        return multiply_integers(how.saturates, (integers *)sums, step, left, right, columns, depth);
#define CONVERT_HALVES(expression)                                                                 \
    for (word column = 0; how.sum_type == FACTOR_F16 && column < columns; column++)                \
        for (u32 *bits = (u32 *)&sums[column * step], lane = 0; lane < TILE_ROWS; lane++)          \
            bits[lane] = (expression)
    CONVERT_HALVES(to_bits(from_half(bits[lane])));
    struct adder adder = adder_for(worker, how);
    if (is_below_half(how.left_type) || worker->launch->words[LAUNCH_HARDWARE_SUMS])
        multiply_as_hardware(&adder, sums, step, left, right, columns, depth);
    else
        multiply_in_order(sums, step, left, right, columns, depth);
    CONVERT_HALVES(to_half(from_bits(bits[lane])));
}

/* The factors of one group are in every `step`th pair of rows, two at a time. */
static inline __attribute__((always_inline)) floats add_rows(const struct adder *adder, floats sum, operand_rows pairs, int half, int count, int step) {
    floats left[LARGEST_GROUP], right[LARGEST_GROUP];
    integers exponents[LARGEST_GROUP];
    for (int i = 0; i < count; i++) {
        operand_rows pair = pairs + 2 * (i / 2 * 2 * step + i % 2);
        exponents[i] = exponents_of(left[i] = ((floats *)pair[0])[half], adder->lowest_left) +
                       exponents_of(right[i] = ((floats *)pair[1])[half], adder->lowest_right);
    }
    ADD_GROUP(adder, sum, count, left, exponents, right[i], 0);
    return sum;
}

/* For `mma`, where each lane has been given the factors of one sum. Hopper and Blackwell have no such
   instruction for fp8. They use two of halves, on alternate pairs, and add the addend last. */
void sum_products(const struct worker *worker, operand_rows rows, word operands) {
    struct summing how = {*narrow_row(rows, DOT_LEFT_TYPE), *narrow_row(rows, DOT_RIGHT_TYPE), *narrow_row(rows, DOT_SUM_TYPE),
                          .is_scaled = *narrow_row(rows, DOT_IS_SCALED)};
    word architecture = worker->launch->words[LAUNCH_ARCHITECTURE];
    bool is_emulated = is_below_half(how.left_type) && architecture >= 90 && architecture < 120;
    struct adder adder = adder_for(worker, is_emulated ? (struct summing){FACTOR_F16, FACTOR_F16, how.sum_type} : how);
    int depth = (operands - DOT_FACTORS) / 2, group = adder.group < depth ? adder.group : depth;
    floats *addends = (floats *)rows[DOT_ADDEND], sums[] = {is_emulated ? 0 : addends[0], is_emulated ? 0 : addends[1]};
    for (int k = 0; k < (is_emulated ? 4 : depth); k += is_emulated ? 2 : group) {
        UNROLLED for (int half = 0; half < 2; half++) {
            operand_rows pairs = rows + DOT_FACTORS + 2 * k;
            sums[half] = is_emulated ? add_rows(&adder, sums[half], pairs, half, depth / 2, 2)
                       : group == 8 ? add_rows(&adder, sums[half], pairs, half, 8, 1) /* which is then unrolled */
                                    : add_rows(&adder, sums[half], pairs, half, group, 1);
        }
    }
    for (int half = 0; half < 2; half++)
        ((floats *)rows[0])[half] = is_emulated ? sums[half] + addends[half] : sums[half];
}
