// Barriers and the collectives of a warp. `__syncthreads` is built into Clang.
#pragma once

__SOFTWARP_DEVICE int __syncthreads_count(int predicate) { return __nvvm_bar0_popc(predicate); }
__SOFTWARP_DEVICE int __syncthreads_and(int predicate) { return __nvvm_bar0_and(predicate); }
__SOFTWARP_DEVICE int __syncthreads_or(int predicate) { return __nvvm_bar0_or(predicate); }
__SOFTWARP_DEVICE void __barrier_sync(unsigned number) { __nvvm_barrier_sync(number); }
__SOFTWARP_DEVICE void __barrier_sync_count(unsigned number, unsigned threads) { __nvvm_barrier_sync_cnt(number, threads); }
__SOFTWARP_DEVICE void __syncwarp(unsigned mask = ~0u) { __nvvm_bar_warp_sync(mask); }

__SOFTWARP_DEVICE unsigned __activemask() { return __softwarp_in_order(__nvvm_activemask()); }
__SOFTWARP_DEVICE int __all_sync(unsigned mask, int predicate) { return __softwarp_in_order(__nvvm_vote_all_sync(mask, predicate)); }
__SOFTWARP_DEVICE int __any_sync(unsigned mask, int predicate) { return __softwarp_in_order(__nvvm_vote_any_sync(mask, predicate)); }
__SOFTWARP_DEVICE int __uni_sync(unsigned mask, int predicate) { return __softwarp_in_order(__nvvm_vote_uni_sync(mask, predicate)); }
__SOFTWARP_DEVICE unsigned __ballot_sync(unsigned mask, int predicate) { return __softwarp_in_order(__nvvm_vote_ballot_sync(mask, predicate)); }
__SOFTWARP_DEVICE unsigned __fns(unsigned mask, unsigned base, int offset) { return __nvvm_fns(mask, base, offset); }

#define __SOFTWARP_SHUFFLE(T, name, Lane, mode, last_lane)                                         \
    __SOFTWARP_DEVICE T name(unsigned mask, T value, Lane lane, int width = 32) {                  \
        struct Words { int words[sizeof(T) / 4]; } bits = __builtin_bit_cast(Words, value);        \
        for (int &word : bits.words)                                                               \
            word = __nvvm_shfl_sync_##mode##_i32(mask, word, lane, (32 - width) << 8 | last_lane); \
        return __softwarp_in_order(__builtin_bit_cast(T, bits));                                   \
    }

#define __SOFTWARP_COLLECTIVES(T, bits)                                                            \
    __SOFTWARP_SHUFFLE(T, __shfl_sync, int, idx, 31) __SOFTWARP_SHUFFLE(T, __shfl_up_sync, unsigned, up, 0) \
    __SOFTWARP_SHUFFLE(T, __shfl_down_sync, unsigned, down, 31) __SOFTWARP_SHUFFLE(T, __shfl_xor_sync, int, bfly, 31) \
    __SOFTWARP_DEVICE unsigned __match_any_sync(unsigned mask, T value) {                          \
        return __softwarp_in_order(__nvvm_match_any_sync_i##bits(mask, __builtin_bit_cast(int##bits##_t, value))); \
    }                                                                                              \
    __SOFTWARP_DEVICE unsigned __match_all_sync(unsigned mask, T value, int *all_match) {          \
        return __softwarp_in_order(__nvvm_match_all_sync_i##bits##p(mask, __builtin_bit_cast(int##bits##_t, value), all_match)); \
    }
__SOFTWARP_COLLECTIVES(int, 32) __SOFTWARP_COLLECTIVES(unsigned, 32) __SOFTWARP_COLLECTIVES(float, 32)
__SOFTWARP_COLLECTIVES(long, 64) __SOFTWARP_COLLECTIVES(unsigned long, 64) __SOFTWARP_COLLECTIVES(double, 64)
__SOFTWARP_COLLECTIVES(long long, 64) __SOFTWARP_COLLECTIVES(unsigned long long, 64)

#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 800
#define __SOFTWARP_REDUCE(T, name, operation)                                                      \
    __SOFTWARP_DEVICE T __reduce_##name##_sync(unsigned mask, T value) { return __softwarp_in_order(__nvvm_redux_sync_##operation(value, mask)); }
__SOFTWARP_REDUCE(int, add, add) __SOFTWARP_REDUCE(int, min, min) __SOFTWARP_REDUCE(int, max, max)
__SOFTWARP_REDUCE(unsigned, add, add) __SOFTWARP_REDUCE(unsigned, min, umin) __SOFTWARP_REDUCE(unsigned, max, umax)
__SOFTWARP_REDUCE(unsigned, and, and) __SOFTWARP_REDUCE(unsigned, or, or) __SOFTWARP_REDUCE(unsigned, xor, xor)
#endif
