// Intrinsics on integers and on the bits of floats.
#pragma once

__SOFTWARP_DEVICE int __clz(int x) { return __builtin_clzg(unsigned(x), 32); }
__SOFTWARP_DEVICE int __clzll(long long x) { return __builtin_clzg(uint64_t(x), 64); }
__SOFTWARP_DEVICE int __ffs(int x) { return __builtin_ffs(x); }
__SOFTWARP_DEVICE int __ffsll(long long x) { return __builtin_ffsll(x); }
__SOFTWARP_DEVICE int __popc(unsigned x) { return __builtin_popcount(x); }
__SOFTWARP_DEVICE int __popcll(unsigned long long x) { return __builtin_popcountll(x); }
__SOFTWARP_DEVICE unsigned __brev(unsigned x) { return __builtin_bitreverse32(x); }
__SOFTWARP_DEVICE unsigned long long __brevll(unsigned long long x) { return __builtin_bitreverse64(x); }

__SOFTWARP_DEVICE int __mulhi(int a, int b) { return int64_t(a) * b >> 32; }
__SOFTWARP_DEVICE unsigned __umulhi(unsigned a, unsigned b) { return uint64_t(a) * b >> 32; }
__SOFTWARP_DEVICE long long __mul64hi(long long a, long long b) { return __int128_t(a) * b >> 64; }
__SOFTWARP_DEVICE unsigned long long __umul64hi(unsigned long long a, unsigned long long b) { return __uint128_t(a) * b >> 64; }
__SOFTWARP_DEVICE int __mul24(int a, int b) { return int64_t(int(a * 256u) >> 8) * (int(b * 256u) >> 8); }
__SOFTWARP_DEVICE unsigned __umul24(unsigned a, unsigned b) { return (a & 0xffffff) * (b & 0xffffff); }
__SOFTWARP_DEVICE unsigned __sad(int a, int b, unsigned sum) { return sum + max(a, b) - min(a, b); }
__SOFTWARP_DEVICE unsigned __usad(unsigned a, unsigned b, unsigned sum) { return sum + max(a, b) - min(a, b); }
__SOFTWARP_DEVICE int __hadd(int a, int b) { return (a & b) + ((a ^ b) >> 1); }
__SOFTWARP_DEVICE int __rhadd(int a, int b) { return (a | b) - ((a ^ b) >> 1); }
__SOFTWARP_DEVICE unsigned __uhadd(unsigned a, unsigned b) { return (a & b) + ((a ^ b) >> 1); }
__SOFTWARP_DEVICE unsigned __urhadd(unsigned a, unsigned b) { return (a | b) - ((a ^ b) >> 1); }

__SOFTWARP_DEVICE unsigned __funnelshift_l(unsigned low, unsigned high, unsigned count) { return __builtin_elementwise_fshl(high, low, count); }
__SOFTWARP_DEVICE unsigned __funnelshift_r(unsigned low, unsigned high, unsigned count) { return __builtin_elementwise_fshr(high, low, count); }
__SOFTWARP_DEVICE unsigned __funnelshift_lc(unsigned low, unsigned high, unsigned count) { return count < 32 ? __funnelshift_l(low, high, count) : low; }
__SOFTWARP_DEVICE unsigned __funnelshift_rc(unsigned low, unsigned high, unsigned count) { return count < 32 ? __funnelshift_r(low, high, count) : high; }

__SOFTWARP_DEVICE unsigned __byte_perm(unsigned low, unsigned high, unsigned selectors) {
    unsigned found = 0;
    for (int i = 0; i < 4; i++)
        found |= ((uint64_t(high) << 32 | low) >> 8 * (selectors >> 4 * i & 7) & 255) << 8 * i;
    return found;
}

#define __SOFTWARP_SAME_BITS(name, From, To) __SOFTWARP_DEVICE To name(From x) { return __builtin_bit_cast(To, x); }
__SOFTWARP_SAME_BITS(__int_as_float, int, float)
__SOFTWARP_SAME_BITS(__uint_as_float, unsigned, float)
__SOFTWARP_SAME_BITS(__float_as_int, float, int)
__SOFTWARP_SAME_BITS(__float_as_uint, float, unsigned)
__SOFTWARP_SAME_BITS(__longlong_as_double, long long, double)
__SOFTWARP_SAME_BITS(__double_as_longlong, double, long long)
__SOFTWARP_DEVICE int __double2hiint(double x) { return __double_as_longlong(x) >> 32; }
__SOFTWARP_DEVICE int __double2loint(double x) { return __double_as_longlong(x); }
__SOFTWARP_DEVICE double __hiloint2double(int high, int low) { return __longlong_as_double(uint64_t(high) << 32 | unsigned(low)); }
