// Fences, address spaces, and accesses with hints for the caches.
#pragma once

__SOFTWARP_DEVICE void __threadfence_block() { __nvvm_membar_cta(); }
__SOFTWARP_DEVICE void __threadfence() { __nvvm_membar_gl(); }
__SOFTWARP_DEVICE void __threadfence_system() { __nvvm_membar_sys(); }

#define __SOFTWARP_SPACE(Name, name, space, number)                                                \
    __SOFTWARP_DEVICE unsigned __is##Name(const void *place) { return __nvvm_isspacep_##space(place); } \
    __SOFTWARP_DEVICE size_t __cvta_generic_to_##name(const void *place) { return size_t((void __attribute__((address_space(number))) *)place); } \
    __SOFTWARP_DEVICE void *__cvta_##name##_to_generic(size_t offset) { return (void *)(void __attribute__((address_space(number))) *)offset; }
__SOFTWARP_SPACE(Global, global, global, 1)
__SOFTWARP_SPACE(Shared, shared, shared, 3)
__SOFTWARP_SPACE(Constant, constant, const, 4)
__SOFTWARP_SPACE(Local, local, local, 5)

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

extern "C" __device__ inline void *__nv_associate_access_property(const void *place, unsigned long long) { return (void *)place; }
extern "C" __device__ inline uint32_t __nvvm_get_smem_pointer(void *place) { return __cvta_generic_to_shared(place); }
