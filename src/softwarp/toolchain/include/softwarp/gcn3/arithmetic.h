// Arithmetic that rounds to nearest, conversions to integers, and approximations.
#pragma once

#define __SOFTWARP_UNFUSED(name, T, operator)                                                      \
    __SOFTWARP_DEVICE T name(T a, T b) {                                                           \
        _Pragma("clang fp contract(off)") return a operator b;                                     \
    }
#define __SOFTWARP_NEAREST(T, letter, fused)                                                       \
    __SOFTWARP_UNFUSED(__##letter##add_rn, T, +) __SOFTWARP_UNFUSED(__##letter##sub_rn, T, -)      \
    __SOFTWARP_UNFUSED(__##letter##mul_rn, T, *) __SOFTWARP_UNFUSED(__##letter##div_rn, T, /)      \
    __SOFTWARP_DEVICE T __##letter##rcp_rn(T a) { return 1 / a; }                                  \
    __SOFTWARP_DEVICE T __##letter##sqrt_rn(T a) { return __builtin_elementwise_sqrt(a); }         \
    __SOFTWARP_DEVICE T fused(T a, T b, T c) { return __builtin_elementwise_fma(a, b, c); }
__SOFTWARP_NEAREST(float, f, __fmaf_rn)
__SOFTWARP_NEAREST(double, d, __fma_rn)
__SOFTWARP_DEVICE float __frsqrt_rn(float x) { return 1 / __dsqrt_rn(x); }
__SOFTWARP_DEVICE float __double2float_rn(double x) { return x; }

#define __SOFTWARP_TO_INTEGER(name, T, From, round)                                                \
    __SOFTWARP_DEVICE T name(From x) {                                                             \
        constexpr T LEAST = std::numeric_limits<T>::min(), GREATEST = std::numeric_limits<T>::max(); \
        x = __builtin_elementwise_##round(x);                                                      \
        return x != x ? 0 : x <= From(LEAST) ? LEAST : x >= From(GREATEST) ? GREATEST : (T)x;      \
    }
#define __SOFTWARP_CONVERSIONS_OF(T, word, Real)                                                   \
    __SOFTWARP_TO_INTEGER(__##Real##2##word##_rn, T, Real, roundeven) __SOFTWARP_TO_INTEGER(__##Real##2##word##_rz, T, Real, trunc) \
    __SOFTWARP_TO_INTEGER(__##Real##2##word##_ru, T, Real, ceil) __SOFTWARP_TO_INTEGER(__##Real##2##word##_rd, T, Real, floor) \
    __SOFTWARP_DEVICE Real __##word##2##Real##_rn(T x) { return x; }
#define __SOFTWARP_CONVERSIONS(T, word) __SOFTWARP_CONVERSIONS_OF(T, word, float) __SOFTWARP_CONVERSIONS_OF(T, word, double)
__SOFTWARP_CONVERSIONS(int, int) __SOFTWARP_CONVERSIONS(unsigned, uint)
__SOFTWARP_CONVERSIONS(long long, ll) __SOFTWARP_CONVERSIONS(unsigned long long, ull)

__SOFTWARP_DEVICE float __softwarp_turns(float x) { return __builtin_amdgcn_fractf(x * float(M_1_PI / 2)); }
__SOFTWARP_DEVICE float __softwarp_sinf(float x) { return __builtin_amdgcn_sinf(__softwarp_turns(x)); }
__SOFTWARP_DEVICE float __softwarp_cosf(float x) { return __builtin_amdgcn_cosf(__softwarp_turns(x)); }
__SOFTWARP_DEVICE float __softwarp_log2f(float x) { return __builtin_amdgcn_logf(x); }
__SOFTWARP_DEVICE float __softwarp_exp2f(float x) { return __builtin_amdgcn_exp2f(x); }
__SOFTWARP_DEVICE float __fdividef(float x, float y) { return x * __builtin_amdgcn_rcpf(y); }
