// CLUDA's functions. They come after the wrapper and the types.
#pragma once
#pragma clang system_header

namespace __softwarp_cluda {

__SOFTWARP_DEVICE void local_barrier() { __syncthreads(); }
__SOFTWARP_DEVICE float ga_half2float(ga_half value) { return value; }
__SOFTWARP_DEVICE ga_half ga_float2half(float value) { return value; }

template <class Bits, class T, class Update> __SOFTWARP_DEVICE T updated(volatile T *place, Update update) {
    Bits seen = *(volatile Bits *)place, old;
    do {
        old = seen;
        seen = atomicCAS((Bits *)place, old, __builtin_bit_cast(Bits, T(update(__builtin_bit_cast(T, old)))));
    } while (seen != old);
    return __builtin_bit_cast(T, old);
}

template <class T> __SOFTWARP_DEVICE T added(volatile T *place, T value) { return atomicAdd((T *)place, value); }
__SOFTWARP_DEVICE ga_long added(volatile ga_long *place, ga_long value) { return atomicAdd((ga_ulong *)place, ga_ulong(value)); }
__SOFTWARP_DEVICE ga_half added(volatile ga_half *place, ga_half value) {
    return updated<ga_ushort>(place, [=](ga_half old) { return old + value; });
}
template <class T> __SOFTWARP_DEVICE T exchanged(volatile T *place, T value) { return atomicExch((T *)place, value); }
__SOFTWARP_DEVICE ga_long exchanged(volatile ga_long *place, ga_long value) { return atomicExch((ga_ulong *)place, ga_ulong(value)); }
__SOFTWARP_DEVICE ga_half exchanged(volatile ga_half *place, ga_half value) {
    return updated<ga_ushort>(place, [=](ga_half) { return value; });
}
__SOFTWARP_DEVICE double exchanged(volatile double *place, double value) {
    return __builtin_bit_cast(double, atomicExch((ga_ulong *)place, __builtin_bit_cast(ga_ulong, value)));
}

// The last letter is for global or for local memory.
#define __SOFTWARP_ATOMS(letters, T)                                                               \
    __SOFTWARP_DEVICE T atom_add_##letters(volatile T *place, T value) { return added(place, value); } \
    __SOFTWARP_DEVICE T atom_xchg_##letters(volatile T *place, T value) { return exchanged(place, value); }
#define __SOFTWARP_BOTH_ATOMS(letter, T) __SOFTWARP_ATOMS(letter##g, T) __SOFTWARP_ATOMS(letter##l, T)
__SOFTWARP_BOTH_ATOMS(i, ga_int) __SOFTWARP_BOTH_ATOMS(I, ga_uint) __SOFTWARP_BOTH_ATOMS(l, ga_long)
__SOFTWARP_BOTH_ATOMS(L, ga_ulong) __SOFTWARP_BOTH_ATOMS(f, ga_float) __SOFTWARP_BOTH_ATOMS(d, ga_double)
__SOFTWARP_BOTH_ATOMS(e, ga_half)

} // namespace __softwarp_cluda
