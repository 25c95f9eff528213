// The collectives without a mask, which only GPUs before Volta have. As templates, they yield to a source's own.
#pragma once

#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ < 700
#define __SOFTWARP_OLD_VOTE(Result, name)                                                          \
    template <class T> __SOFTWARP_DEVICE Result name(T predicate) { return name##_sync(__activemask(), predicate); }
#define __SOFTWARP_OLD_SHUFFLE(name)                                                               \
    template <class T> __SOFTWARP_DEVICE auto name(T value, int lane, int width = 32) -> decltype(+value) { \
        return name##_sync(__activemask(), value, lane, width);                                    \
    }
__SOFTWARP_OLD_VOTE(int, __all) __SOFTWARP_OLD_VOTE(int, __any) __SOFTWARP_OLD_VOTE(unsigned, __ballot)
__SOFTWARP_OLD_SHUFFLE(__shfl) __SOFTWARP_OLD_SHUFFLE(__shfl_up) __SOFTWARP_OLD_SHUFFLE(__shfl_down) __SOFTWARP_OLD_SHUFFLE(__shfl_xor)
#endif
