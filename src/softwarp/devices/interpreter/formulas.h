/* What each lanewise operation computes from its operands a, b and c, as ir/ops.py defines it.
   FORMULA takes its name, the types of the result, of a, and of b and c, and then the value. */

#define INTEGER_FORMULAS(U, S, BITS, TWICE_U, TWICE_S)                                             \
    FORMULA(MOV, U, U, U, a)                                                                       \
    FORMULA(SELECT, U, u32, U, a ? b : c)                                                          \
    FORMULA(ADD, U, U, U, a + b)                                                                   \
    FORMULA(SUB, U, U, U, a - b)                                                                   \
    FORMULA(MUL, U, U, U, a * b)                                                                   \
    FORMULA(MULHI_S, U, S, S, (TWICE_S)a * b >> BITS)                                              \
    FORMULA(MULHI_U, U, U, U, (TWICE_U)a * b >> BITS)                                              \
    FORMULA(DIV_S, U, S, S, !b ? -1 : b == -1 ? -(U)a : QUOTIENT(S, a, b ?: 1))                    \
    FORMULA(DIV_U, U, U, U, !b ? -1 : QUOTIENT(U, a, b ?: 1))                                      \
    FORMULA(REM_S, U, S, S, b == -1 ? 0 : (U)a - (U)QUOTIENT(S, a, b ?: 1) * b)                    \
    FORMULA(REM_U, U, U, U, a - QUOTIENT(U, a, b ?: 1) * b)                                        \
    FORMULA(MIN_S, U, S, S, a < b ? a : b)                                                         \
    FORMULA(MIN_U, U, U, U, a < b ? a : b)                                                         \
    FORMULA(MAX_S, U, S, S, a > b ? a : b)                                                         \
    FORMULA(MAX_U, U, U, U, a > b ? a : b)                                                         \
    FORMULA(AND, U, U, U, a & b)                                                                   \
    FORMULA(OR, U, U, U, a | b)                                                                    \
    FORMULA(XOR, U, U, U, a ^ b)                                                                   \
    FORMULA(SHL, U, U, U, a << b % BITS)                                                           \
    FORMULA(LSHR, U, U, U, a >> b % BITS)                                                          \
    FORMULA(ASHR, U, S, U, a >> b % BITS)                                                          \
    FORMULA(POPCOUNT, U, U, U, __builtin_popcountg(a))                                             \
    FORMULA(CLZ, U, U, U, __builtin_clzg(a, BITS))                                                 \
    FORMULA(BIT_REVERSE, U, U, U, __builtin_elementwise_bitreverse(a))                             \
    FORMULA(ICMP_EQ, u32, U, U, a == b)                                                            \
    FORMULA(ICMP_NE, u32, U, U, a != b)                                                            \
    FORMULA(ICMP_SLT, u32, S, S, a < b)                                                            \
    FORMULA(ICMP_SLE, u32, S, S, a <= b)                                                           \
    FORMULA(ICMP_ULT, u32, U, U, a < b)                                                            \
    FORMULA(ICMP_ULE, u32, U, U, a <= b)                                                           \
    FORMULA(SEXT, U, u32, U, ((a ^ b) - b) & c) /* b is a's sign bit, and c the result's bits */   \
    FORMULA(TRUNC, u32, U, u32, a & b)

#define FLOAT_FORMULAS(F, U, SIGN, EXPONENT)                                                       \
    FORMULA(FADD, F, F, F, a + b)                                                                  \
    FORMULA(FSUB, F, F, F, a - b)                                                                  \
    FORMULA(FMUL, F, F, F, a * b)                                                                  \
    FORMULA(FDIV, F, F, F, a / b)                                                                  \
    FORMULA(FMA, F, F, F, __builtin_elementwise_fma(a, b, c))                                      \
    FORMULA(FSQRT, F, F, F, __builtin_elementwise_sqrt(a))                                         \
    FORMULA(FNEG, U, U, U, a ^ SIGN)                                                               \
    FORMULA(FABS, U, U, U, a & ~SIGN)                                                              \
    FORMULA(FMIN, F, F, F, __builtin_elementwise_minimumnum(a, b))                                 \
    FORMULA(FMAX, F, F, F, __builtin_elementwise_maximumnum(a, b))                                 \
    FORMULA(FROUND, F, F, F, __builtin_elementwise_nearbyint(a))                                   \
    FORMULA(SATURATE, F, F, F, a > 0 ? a < 1 ? a : 1 : 0)                                          \
    FORMULA(FLUSH, U, U, U, a & EXPONENT ? a : a & SIGN)                                           \
    FORMULA(FCMP_OEQ, u32, F, F, a == b)                                                           \
    FORMULA(FCMP_ONE, u32, F, F, __builtin_islessgreater(a, b))                                    \
    FORMULA(FCMP_OLT, u32, F, F, a < b)                                                            \
    FORMULA(FCMP_OLE, u32, F, F, a <= b)                                                           \
    FORMULA(FCMP_UEQ, u32, F, F, !__builtin_islessgreater(a, b))                                   \
    FORMULA(FCMP_UNE, u32, F, F, a != b)                                                           \
    FORMULA(FCMP_ULT, u32, F, F, !(a >= b))                                                        \
    FORMULA(FCMP_ULE, u32, F, F, !(a > b))                                                         \
    FORMULA(FCMP_ORD, u32, F, F, !__builtin_isunordered(a, b))                                     \
    FORMULA(FCMP_UNO, u32, F, F, __builtin_isunordered(a, b))                                      \
    CONVERSIONS(F, u32, int32_t, 0x1p31f, INT32_MAX)                                               \
    CONVERSIONS(F, u64, int64_t, 0x1p63f, INT64_MAX)

/* An unsigned conversion may subtract a bias, and x - x rounds down to -0. */
#define CONVERSIONS(F, U, S, LIMIT, LARGEST)                                                       \
    FORMULA(S_TO_FLOAT, F, S, S, a)                                                                \
    FORMULA(U_TO_FLOAT, F, U, U, a ? (F)a : 0)                                                     \
    FORMULA(FLOAT_TO_S, S, F, F, a >= LIMIT ? LARGEST : a <= -LIMIT ? -LARGEST - 1 : a == a ? (S)a : 0) \
    FORMULA(FLOAT_TO_U, U, F, F, a >= 2 * LIMIT ? (U)-1 : a > 0 ? (U)a : 0)

INTEGER_FORMULAS(u32, int32_t, 32, u64, int64_t)
INTEGER_FORMULAS(u64, int64_t, 64, __uint128_t, __int128_t)
FLOAT_FORMULAS(float, u32, 0x80000000u, 0x7F800000u)
FLOAT_FORMULAS(double, u64, 0x8000000000000000u, 0x7FF0000000000000u)
FORMULA(CANONICALISE, u32, u32, u32, (a & INT32_MAX) > 0x7F800000 ? INT32_MAX : a)
FORMULA(ZEXT, u64, u32, u32, a)
FORMULA(JOIN, u64, u32, u32, (u64)b << 32 | a)
FORMULA(FCONVERT, double, float, float, a)
FORMULA(FCONVERT, float, double, double, a)
FORMULA(HALF_TO_FLOAT, float, u32, u32, __builtin_bit_cast(_Float16, (uint16_t)a))
FORMULA(FLOAT_TO_HALF, u32, float, float, __builtin_bit_cast(uint16_t, (_Float16)a))
