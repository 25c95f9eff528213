// Arithmetic with a chosen rounding, approximations, and operations on packed integers.
#pragma once

#define __SOFTWARP_REGISTER_float "f"
#define __SOFTWARP_REGISTER_double "d"
#define __SOFTWARP_REGISTER_int "r"
#define __SOFTWARP_REGISTER_unsigned "r"
#define __SOFTWARP_REGISTER___softwarp_ll "l"
#define __SOFTWARP_REGISTER___softwarp_ull "l"
typedef long long __softwarp_ll;
typedef unsigned long long __softwarp_ull;

#ifdef __SOFTWARP_FLUSHES
#define __SOFTWARP_FTZ ".ftz"
#else
#define __SOFTWARP_FTZ
#endif

#define __SOFTWARP_IN(T, x) __SOFTWARP_REGISTER_##T(x)
#define __SOFTWARP_RESULT(T, text, ...) { T d; asm(text : "=" __SOFTWARP_IN(T, d) : __VA_ARGS__); return d; }
#define __SOFTWARP_UNARY(name, instruction, To, T)                                                 \
    __SOFTWARP_DEVICE To name(T a) __SOFTWARP_RESULT(To, instruction " %0, %1;", __SOFTWARP_IN(T, a))
#define __SOFTWARP_BINARY(name, instruction, T)                                                    \
    __SOFTWARP_DEVICE T name(T a, T b) __SOFTWARP_RESULT(T, instruction " %0, %1, %2;", __SOFTWARP_IN(T, a), __SOFTWARP_IN(T, b))
#define __SOFTWARP_TERNARY(name, instruction, T)                                                   \
    __SOFTWARP_DEVICE T name(T a, T b, T c)                                                        \
        __SOFTWARP_RESULT(T, instruction " %0, %1, %2, %3;", __SOFTWARP_IN(T, a), __SOFTWARP_IN(T, b), __SOFTWARP_IN(T, c))

#define __SOFTWARP_ROUNDED_REAL(suffix, mode, T, letter, type, fused)                              \
    __SOFTWARP_BINARY(__##letter##add##suffix, "add" mode type, T)                                 \
    __SOFTWARP_BINARY(__##letter##sub##suffix, "sub" mode type, T)                                 \
    __SOFTWARP_BINARY(__##letter##mul##suffix, "mul" mode type, T)                                 \
    __SOFTWARP_BINARY(__##letter##div##suffix, "div" mode type, T)                                 \
    __SOFTWARP_UNARY(__##letter##rcp##suffix, "rcp" mode type, T, T)                               \
    __SOFTWARP_UNARY(__##letter##sqrt##suffix, "sqrt" mode type, T, T)                             \
    __SOFTWARP_TERNARY(fused##suffix, "fma" mode type, T)
#define __SOFTWARP_ROUNDED_INTEGER(suffix, mode, T, word, type)                                    \
    __SOFTWARP_UNARY(__float2##word##suffix, "cvt" mode "i" __SOFTWARP_FTZ type ".f32", T, float)  \
    __SOFTWARP_UNARY(__double2##word##suffix, "cvt" mode "i" type ".f64", T, double)               \
    __SOFTWARP_UNARY(__##word##2float##suffix, "cvt" mode ".f32" type, float, T)                   \
    __SOFTWARP_UNARY(__##word##2double##suffix, "cvt" mode ".f64" type, double, T)
#define __SOFTWARP_ROUNDED(suffix, mode)                                                           \
    __SOFTWARP_ROUNDED_REAL(suffix, mode, float, f, __SOFTWARP_FTZ ".f32", __fmaf)                 \
    __SOFTWARP_ROUNDED_REAL(suffix, mode, double, d, ".f64", __fma)                                \
    __SOFTWARP_ROUNDED_INTEGER(suffix, mode, int, int, ".s32")                                     \
    __SOFTWARP_ROUNDED_INTEGER(suffix, mode, unsigned, uint, ".u32")                               \
    __SOFTWARP_ROUNDED_INTEGER(suffix, mode, __softwarp_ll, ll, ".s64")                            \
    __SOFTWARP_ROUNDED_INTEGER(suffix, mode, __softwarp_ull, ull, ".u64")                          \
    __SOFTWARP_TERNARY(__fmaf_ieee##suffix, "fma" mode ".f32", float)                              \
    __SOFTWARP_UNARY(__double2float##suffix, "cvt" mode __SOFTWARP_FTZ ".f32.f64", float, double)
__SOFTWARP_ROUNDED(_rn, ".rn")
__SOFTWARP_ROUNDED(_rz, ".rz")
__SOFTWARP_ROUNDED(_ru, ".rp")
__SOFTWARP_ROUNDED(_rd, ".rm")
__SOFTWARP_DEVICE float __frsqrt_rn(float x) { return 1 / __dsqrt_rn(x); }

__SOFTWARP_UNARY(__softwarp_sinf, "sin.approx" __SOFTWARP_FTZ ".f32", float, float)
__SOFTWARP_UNARY(__softwarp_cosf, "cos.approx" __SOFTWARP_FTZ ".f32", float, float)
__SOFTWARP_UNARY(__softwarp_log2f, "lg2.approx" __SOFTWARP_FTZ ".f32", float, float)
__SOFTWARP_UNARY(__softwarp_exp2f, "ex2.approx" __SOFTWARP_FTZ ".f32", float, float)
__SOFTWARP_BINARY(__fdividef, "div.approx" __SOFTWARP_FTZ ".f32", float)

#define __SOFTWARP_DOT_PRODUCT(name, instruction, T, A, B)                                         \
    __SOFTWARP_TERNARY(name, instruction, T)                                                       \
    __SOFTWARP_DEVICE T name(A a, B b, T c) { return name(__builtin_bit_cast(T, a), __builtin_bit_cast(T, b), c); }
#define __SOFTWARP_DOT_PRODUCTS(T, Bytes, Halves, types)                                           \
    __SOFTWARP_DOT_PRODUCT(__dp4a, "dp4a" types, T, Bytes, Bytes)                                  \
    __SOFTWARP_DOT_PRODUCT(__dp2a_lo, "dp2a.lo" types, T, Halves, Bytes)                           \
    __SOFTWARP_DOT_PRODUCT(__dp2a_hi, "dp2a.hi" types, T, Halves, Bytes)
__SOFTWARP_DOT_PRODUCTS(int, char4, short2, ".s32.s32")
__SOFTWARP_DOT_PRODUCTS(unsigned, uchar4, ushort2, ".u32.u32")

#define __SOFTWARP_PACKED(name, instruction)                                                       \
    __SOFTWARP_DEVICE unsigned name(unsigned a, unsigned b)                                        \
        __SOFTWARP_RESULT(unsigned, instruction " %0, %1, %2, %3;", "r"(a), "r"(b), "r"(0))
#define __SOFTWARP_PACKED_TEST(name, n, types, relation)                                           \
    __SOFTWARP_PACKED(__vset##name##n, "vset" #n types relation)                                   \
    __SOFTWARP_DEVICE unsigned __vcmp##name##n(unsigned a, unsigned b) { return __vset##name##n(a, b) * ((1u << 32 / n) - 1); }
#define __SOFTWARP_PACKED_TYPE(n, sign, type)                                                      \
    __SOFTWARP_PACKED(__vadd##sign##s##n, "vadd" #n type type type ".sat")                         \
    __SOFTWARP_PACKED(__vsub##sign##s##n, "vsub" #n type type type ".sat")                         \
    __SOFTWARP_PACKED(__vavg##sign##n, "vavrg" #n type type type)                                  \
    __SOFTWARP_PACKED(__vmin##sign##n, "vmin" #n type type type)                                   \
    __SOFTWARP_PACKED(__vmax##sign##n, "vmax" #n type type type)                                   \
    __SOFTWARP_PACKED(__vabsdiff##sign##n, "vabsdiff" #n type type type)                           \
    __SOFTWARP_PACKED(__vsad##sign##n, "vabsdiff" #n type type type ".add")                        \
    __SOFTWARP_PACKED_TEST(lt##sign, n, type type, ".lt") __SOFTWARP_PACKED_TEST(le##sign, n, type type, ".le") \
    __SOFTWARP_PACKED_TEST(gt##sign, n, type type, ".gt") __SOFTWARP_PACKED_TEST(ge##sign, n, type type, ".ge")
#define __SOFTWARP_PACKED_WIDTH(n, all_but_lowest_bits)                                            \
    __SOFTWARP_PACKED_TYPE(n, s, ".s32") __SOFTWARP_PACKED_TYPE(n, u, ".u32")                      \
    __SOFTWARP_PACKED(__vadd##n, "vadd" #n ".u32.u32.u32") __SOFTWARP_PACKED(__vsub##n, "vsub" #n ".u32.u32.u32") \
    __SOFTWARP_PACKED_TEST(eq, n, ".u32.u32", ".eq") __SOFTWARP_PACKED_TEST(ne, n, ".u32.u32", ".ne") \
    __SOFTWARP_DEVICE unsigned __vneg##n(unsigned a) { return __vsub##n(0, a); }                   \
    __SOFTWARP_DEVICE unsigned __vnegss##n(unsigned a) { return __vsubss##n(0, a); }               \
    __SOFTWARP_DEVICE unsigned __vabs##n(unsigned a) { return __vabsdiffs##n(a, 0); }              \
    __SOFTWARP_DEVICE unsigned __vabsss##n(unsigned a) { return __vmaxs##n(a, __vnegss##n(a)); }   \
    __SOFTWARP_DEVICE unsigned __vhaddu##n(unsigned a, unsigned b) { return (a & b) + (((a ^ b) & all_but_lowest_bits) >> 1); }
__SOFTWARP_PACKED_WIDTH(2, 0xfffefffe)
__SOFTWARP_PACKED_WIDTH(4, 0xfefefefe)
