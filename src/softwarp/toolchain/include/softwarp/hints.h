// Accesses with hints for the caches.
#pragma once

// The hints are dropped, but for the two that bypass the nearest cache.
template <class T> struct __softwarp_same { typedef T type; };
#define __SOFTWARP_LOAD(name) template <class T> __SOFTWARP_DEVICE T name(const T *place) { return *place; }
#define __SOFTWARP_STORE(name) template <class T> __SOFTWARP_DEVICE void name(T *place, typename __softwarp_same<T>::type value) { *place = value; }
__SOFTWARP_LOAD(__ldg) __SOFTWARP_LOAD(__ldca) __SOFTWARP_LOAD(__ldcs) __SOFTWARP_LOAD(__ldlu)
__SOFTWARP_STORE(__stwb) __SOFTWARP_STORE(__stcg) __SOFTWARP_STORE(__stcs) __SOFTWARP_STORE(__stwt)

template <class T> __SOFTWARP_DEVICE T __ldcv(const T *place) {
    typedef unsigned _BitInt(8 * (alignof(T) < 8 ? alignof(T) : 8)) Piece;
    struct { Piece pieces[sizeof(T) / sizeof(Piece)]; } found;
    for (unsigned i = 0; i < sizeof(T) / sizeof(Piece); i++)
        found.pieces[i] = ((const volatile Piece *)place)[i];
    return __builtin_bit_cast(T, found);
}
template <class T> __SOFTWARP_DEVICE T __ldcg(const T *place) { return __ldcv(place); }
