// Clang's own atomics lose their scope on the way to PTX.
#pragma once

#define __SOFTWARP_IN_BLOCK(name, T, instruction)                                                  \
    __SOFTWARP_DEVICE T atomic##name##_block(T *place, T value) {                                  \
        asm volatile("atom.cta" instruction " %0, [%1], %0;" : "+" __SOFTWARP_IN(T, value) : "l"(place) : "memory"); \
        return value;                                                                              \
    }

#define __SOFTWARP_ANY_INTEGER_IN_BLOCK(T, sign, bits)                                             \
    __SOFTWARP_IN_BLOCK(Min, T, ".min" sign bits) __SOFTWARP_IN_BLOCK(Max, T, ".max" sign bits)    \
    __SOFTWARP_IN_BLOCK(And, T, ".and.b" bits) __SOFTWARP_IN_BLOCK(Or, T, ".or.b" bits)            \
    __SOFTWARP_IN_BLOCK(Xor, T, ".xor.b" bits)
#define __SOFTWARP_INTEGERS_IN_BLOCK(T, sign, bits)                                                \
    __SOFTWARP_ANY_INTEGER_IN_BLOCK(T, sign, bits)                                                 \
    __SOFTWARP_IN_BLOCK(Add, T, ".add.u" bits) __SOFTWARP_IN_BLOCK(Exch, T, ".exch.b" bits)        \
    __SOFTWARP_DEVICE T atomicCAS_block(T *place, T expected, T value) {                           \
        asm volatile("atom.cta.cas.b" bits " %0, [%1], %2, %0;" : "+" __SOFTWARP_IN(T, value) : "l"(place), __SOFTWARP_IN(T, expected) : "memory"); \
        return value;                                                                              \
    }
__SOFTWARP_INTEGERS_IN_BLOCK(int, ".s", "32")
__SOFTWARP_INTEGERS_IN_BLOCK(unsigned, ".u", "32")
__SOFTWARP_ANY_INTEGER_IN_BLOCK(__softwarp_ll, ".s", "64")
__SOFTWARP_INTEGERS_IN_BLOCK(__softwarp_ull, ".u", "64")
__SOFTWARP_IN_BLOCK(Add, float, ".add.f32")
__SOFTWARP_IN_BLOCK(Add, double, ".add.f64")
__SOFTWARP_IN_BLOCK(Exch, float, ".exch.b32")
__SOFTWARP_IN_BLOCK(Inc, unsigned, ".inc.u32")
__SOFTWARP_IN_BLOCK(Dec, unsigned, ".dec.u32")
__SOFTWARP_DEVICE int atomicSub_block(int *place, int value) { return atomicAdd_block(place, int(0u - value)); }
__SOFTWARP_DEVICE unsigned atomicSub_block(unsigned *place, unsigned value) { return atomicAdd_block(place, 0u - value); }
