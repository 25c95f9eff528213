typedef signed char i8;
typedef unsigned char u8;
typedef short i16;
typedef unsigned short u16;
typedef int i32;
typedef unsigned u32;
typedef long long i64;
typedef unsigned long long u64;

struct __attribute__((aligned(16))) Quad {
    u32 x, y, z, w;
};

/* Total forms of what C leaves undefined. */
INLINE u32 divide(i32 a, i32 b) { return b == 0 || b == -1 ? 7 : a / b; }
INLINE u64 remainder_of(u64 a, u64 b) { return b ? a % b : 9; }
INLINE i32 to_integer(double x) { return x > -1e9 && x < 1e9 ? (i32)x : 3; }
/* The least value of a signed type cannot be divided by -1. */
template <class T> INLINE T not_least(T x) { return sizeof x >= 4 && T(-1) < 0 ? x | 1 : x; }

INLINE u32 doubled(u32 x) { return x * 2; }
NOINLINE u32 either(bool first, u32 a, u32 b) { return first ? a : b; }

NOINLINE u32 recurse(u32 x, u32 depth) {
    if (depth == 0 || x % 7 == 0)
        return x;
    u32 left = recurse(x * 5 + 1, depth - 1);
    return x & 1 ? left ^ depth : left * 3 + recurse(x >> 1, depth - 1);
}

NOINLINE void mix_into(u32 *place, u32 x) {
    for (u32 i = x & 3; i > 0; i--)
        *place = *place * 33 + x;
}

NOINLINE void add_by_exchange(u32 *place, u32 x) {
    for (u32 old = 0, seen; (seen = EXCHANGE_IF(place, old, old + x)) != old;)
        old = seen;
}
