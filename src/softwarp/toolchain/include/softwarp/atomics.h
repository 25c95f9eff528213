// Atomics are relaxed. Those for a block alone are left to each target.
#pragma once

#define __SOFTWARP_FETCH(name, operation, scope, T)                                                \
    __SOFTWARP_DEVICE T name(T *place, T value) { return __scoped_atomic_##operation(place, value, __ATOMIC_RELAXED, scope); }

#define __SOFTWARP_SWAP(name, scope, T)                                                            \
    __SOFTWARP_DEVICE T name(T *place, T expected, T value) {                                      \
        __scoped_atomic_compare_exchange_n(place, &expected, value, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED, scope); \
        return expected;                                                                           \
    }

// There are only the overloads that CUDA has, since programs define the others for themselves.
#define __SOFTWARP_ATOMICS_OF_ANY_INTEGER(suffix, scope, T)                                        \
    __SOFTWARP_FETCH(atomicMin##suffix, fetch_min, scope, T)                                       \
    __SOFTWARP_FETCH(atomicMax##suffix, fetch_max, scope, T)                                       \
    __SOFTWARP_FETCH(atomicAnd##suffix, fetch_and, scope, T)                                       \
    __SOFTWARP_FETCH(atomicOr##suffix, fetch_or, scope, T)                                         \
    __SOFTWARP_FETCH(atomicXor##suffix, fetch_xor, scope, T)

#define __SOFTWARP_INTEGER_ATOMICS(suffix, scope, T)                                               \
    __SOFTWARP_ATOMICS_OF_ANY_INTEGER(suffix, scope, T)                                            \
    __SOFTWARP_FETCH(atomicAdd##suffix, fetch_add, scope, T)                                       \
    __SOFTWARP_FETCH(atomicExch##suffix, exchange_n, scope, T)                                     \
    __SOFTWARP_SWAP(atomicCAS##suffix, scope, T)

#define __SOFTWARP_ATOMICS(suffix, scope)                                                          \
    __SOFTWARP_INTEGER_ATOMICS(suffix, scope, int)                                                 \
    __SOFTWARP_INTEGER_ATOMICS(suffix, scope, unsigned)                                            \
    __SOFTWARP_INTEGER_ATOMICS(suffix, scope, unsigned long long)                                  \
    __SOFTWARP_ATOMICS_OF_ANY_INTEGER(suffix, scope, long long)                                    \
    __SOFTWARP_FETCH(atomicSub##suffix, fetch_sub, scope, int)                                     \
    __SOFTWARP_FETCH(atomicSub##suffix, fetch_sub, scope, unsigned)                                \
    __SOFTWARP_FETCH(atomicAdd##suffix, fetch_add, scope, float)                                   \
    __SOFTWARP_FETCH(atomicAdd##suffix, fetch_add, scope, double)                                  \
    __SOFTWARP_FETCH(atomicInc##suffix, fetch_uinc, scope, unsigned)                                \
    __SOFTWARP_FETCH(atomicDec##suffix, fetch_udec, scope, unsigned)                                \
    __SOFTWARP_DEVICE float atomicExch##suffix(float *place, float value) {                        \
        return __builtin_bit_cast(float, atomicExch##suffix((int *)place, __builtin_bit_cast(int, value))); \
    }

__SOFTWARP_ATOMICS(, __MEMORY_SCOPE_DEVICE)
__SOFTWARP_ATOMICS(_system, __MEMORY_SCOPE_SYSTEM)
__SOFTWARP_SWAP(atomicCAS, __MEMORY_SCOPE_DEVICE, unsigned short)
