// Barriers, fences, and the collectives of a wave, whose 64 lanes always run together.
#pragma once

__SOFTWARP_DEVICE void __syncthreads() { __SOFTWARP_BARRIER(__builtin_amdgcn_s_barrier, "workgroup"); }
__SOFTWARP_DEVICE void __threadfence_block() { __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "workgroup"); }
__SOFTWARP_DEVICE void __threadfence() { __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "agent"); }
__SOFTWARP_DEVICE void __threadfence_system() { __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, ""); }
__SOFTWARP_ATOMICS(_block, __MEMORY_SCOPE_WRKGRP)

__SOFTWARP_DEVICE int __syncthreads_count(int predicate) {
    __shared__ int count;
    count = 0;
    __syncthreads();
    atomicAdd_block(&count, !!predicate);
    __syncthreads();
    int found = count;
    __syncthreads();
    return found;
}
__SOFTWARP_DEVICE int __syncthreads_and(int predicate) { return !__syncthreads_count(!predicate); }
__SOFTWARP_DEVICE int __syncthreads_or(int predicate) { return !!__syncthreads_count(predicate); }

// A mask of 32 bits stands for both halves of the wave.
struct __softwarp_mask {
    unsigned long long bits;
    template <class T> __device__ __attribute__((always_inline, nodebug)) __softwarp_mask(T given)
        : bits(sizeof given > 4 ? given : unsigned(given) * 0x100000001ull) {}
};

__SOFTWARP_DEVICE void __syncwarp(__softwarp_mask = ~0u) { __SOFTWARP_BARRIER(__builtin_amdgcn_wave_barrier, "wavefront"); }
__SOFTWARP_DEVICE unsigned long long __activemask() { return __softwarp_in_order(__builtin_amdgcn_ballot_w64(true)); }
__SOFTWARP_DEVICE unsigned long long __ballot_sync(__softwarp_mask mask, int predicate) { return __softwarp_in_order(__builtin_amdgcn_ballot_w64(predicate) & mask.bits); }
__SOFTWARP_DEVICE int __any_sync(__softwarp_mask mask, int predicate) { return !!__ballot_sync(mask, predicate); }
__SOFTWARP_DEVICE int __all_sync(__softwarp_mask mask, int predicate) { return !__ballot_sync(mask, !predicate); }
__SOFTWARP_DEVICE int __uni_sync(__softwarp_mask mask, int predicate) { return __any_sync(mask, predicate) == __all_sync(mask, predicate); }
__SOFTWARP_DEVICE unsigned __lane_id() { return __builtin_amdgcn_mbcnt_hi(~0u, __builtin_amdgcn_mbcnt_lo(~0u, 0)); }

// `source` is the lane within the segment, from the own one and the argument.
#define __SOFTWARP_SHUFFLE(T, name, Lane, source)                                                  \
    __SOFTWARP_DEVICE T name(__softwarp_mask, T value, Lane given, int width = 64) {               \
        unsigned lane = __lane_id(), own = lane & (width - 1), wanted = source;                    \
        struct Words { int words[sizeof(T) / 4]; } bits = __builtin_bit_cast(Words, value);        \
        for (int &word : bits.words)                                                               \
            word = __builtin_amdgcn_ds_bpermute(4 * (lane - own + wanted), word);                  \
        return __softwarp_in_order(__builtin_bit_cast(T, bits));                                   \
    }

#define __SOFTWARP_SHUFFLES(T)                                                                     \
    __SOFTWARP_SHUFFLE(T, __shfl_sync, int, given & (width - 1))                                   \
    __SOFTWARP_SHUFFLE(T, __shfl_up_sync, unsigned, own >= given ? own - given : own)              \
    __SOFTWARP_SHUFFLE(T, __shfl_down_sync, unsigned, own + given < width ? own + given : own)     \
    __SOFTWARP_SHUFFLE(T, __shfl_xor_sync, int, (lane ^ given) < lane - own + width ? (lane ^ given) - (lane - own) : own)
__SOFTWARP_SHUFFLES(int) __SOFTWARP_SHUFFLES(unsigned) __SOFTWARP_SHUFFLES(float) __SOFTWARP_SHUFFLES(double)
__SOFTWARP_SHUFFLES(long) __SOFTWARP_SHUFFLES(unsigned long) __SOFTWARP_SHUFFLES(long long) __SOFTWARP_SHUFFLES(unsigned long long)
