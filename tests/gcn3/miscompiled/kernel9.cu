// (3, 2, 1), (32, 4, 1), 0
KERNEL void kernel9(const u32 *in, u32 *out, u32 *counters, u32 n) {
SHARED u32 tile[128], own[128];
u32 tx = THREAD(x), ty = THREAD(y), tz = THREAD(z);
u32 gx = BLOCK(x) * BLOCK_SIZE(x) + tx, gy = BLOCK(y) * BLOCK_SIZE(y) + ty;
u32 tid = (tz * BLOCK_SIZE(y) + ty) * BLOCK_SIZE(x) + tx;
u32 gid = (BLOCK(y) * 3 + BLOCK(x)) * 128 + tid;
u32 local[8] = {tx, 1, n}, step0 = 0, fuel1 = 0;
i16 v0 = in[gid];
i8 v1 = in[gid];
u32 v2 = BLOCK_SIZE(x);
i64 v3 = BLOCK(y);
own[tid] = gid;
tile[tid] = gx; SYNC(); SYNC();
for (step0 = 0; step0 <= 64u % 4; step0++) {
v3 = (gy * 2 + 2);
local[((u32)v2 - (u32)v3) % 8] += (((gid * 4 + 0) < 16384 ? (u32)((const i8 *)in)[(gid * 4 + 0)] : 3u) | BLOCK(x));
tile[tid] = (gx < 16384 ? (u32)((const i8 *)in)[gx] : 3u); SYNC(); v1 ^= tile[((gx * 3 + 1) < 32768 ? in[(gx * 3 + 1)] : 1u) % 128]; SYNC();
}
v1 = (u64)v1 * 3 + (u32)((i32)(gid >= 16 ? in[(i64)(i32)(gid + (0x7FFFFFF0u | BLOCK(z))) + 0x80000000ll] : 5u) >> 6);
local[in[gid + 8] % 8] ^= (((u32)((u64)v2 * (u32)v0 >> 54) < recurse((u32)v3, (u32)v3 % 4)) ? in[BLOCK_SIZE(x) % 32768] : ((u32)v2 ^ (u32)v3));
v1 = (i32)(gy * n + gx + 1);
ATOMIC_ADD(&counters[divide((u32)v2, (tz + 2u)) % 16], (BLOCK(y) >> (in[(u32)to_integer((float)(i16)(u32)v3 * 0.37f + (float)(u32)v2 / 3.0f) % 32768] & 31)));
if (fuel1 < 6 && ((4294967280u - gx) <= BLOCK_SIZE(x))) { fuel1++; goto label1_2; }
label1_0: if ((gx * 2 + 1) == BLOCK_SIZE(x)) {
out[gid * 8 + 0] ^= ((gy * n + gx + 1) < 32768 ? in[(gy * n + gx + 1)] : 1u);
if ((ty * 4 + 0) <= 54) { if (fuel1 < 6 && (n & 1)) { fuel1++; goto label1_2; } }
if ((gy * n + gx + 1) != BLOCK(y)) { if (fuel1 < 6 && (n & 1)) { fuel1++; goto label1_2; } }
} else {
out[gid * 8 + ((u32)v1 & BLOCK(y)) % 8] = divide((((i32)gx != (i32)(u32)v2) ? 2u : 0u), (u32)((u64)v0 * BLOCK(y) >> 61));
if ((i32)(gx + 1u) != (i32)4294967295u) { if (fuel1 < 6 && (n & 1)) { fuel1++; goto label1_2; } }
v1 = (BLOCK(x) - tid);
}
if (fuel1 < 6 && (in[(BLOCK(y) * BLOCK(y)) % 32768] & 1)) { fuel1++; goto label1_2; }
label1_1: local[((u32)v1 << ((u32)v0 & 31)) % 8] ^= ((((i32)tx != (i32)BLOCK(x)) ? (u32)v2 : (u32)v2) - divide((u32)v3, (gy * n + gx + 1)));
if ((u32)((u64)v1 * BLOCK_SIZE(x) >> 57) & 8) { if (fuel1 < 6 && (BLOCK_SIZE(x) & 1)) { fuel1++; goto label1_1; } }
if (fuel1 < 6 && ((BLOCK_SIZE(x) - (gx + n)) & 1)) { fuel1++; goto label1_0; }
label1_2: out[gid * 8 + (((u32)v0 & 8) ? (u32)v0 : tid) % 8] += (local[n % 8] - (u32)((u64)v0 * (u32)v2 >> 1));
v1 = (i32)(tid + BLOCK(x));
if (fuel1 < 6 && (BLOCK(y) & 1)) { fuel1++; goto label1_1; }
out[9984 + gid] ^= (u32)v0;
v1 = (u64)v1 * 1 + (((BLOCK_SIZE(x) ^ (u32)v3) & 2) ? (gid + 4294967280u >= 4294967280u ? in[(u64)(gid + 4294967280u) - 4294967280u] : 4u) : (gid >= 16 ? in[(i64)(i32)(gid + (0x7FFFFFF0u | BLOCK(z))) + 0x80000000ll] : 5u));
out[gid * 8 + 0] += v0 ^ (u64)v0 >> 32;
out[gid * 8 + 1] += v1 ^ (u64)v1 >> 32;
out[gid * 8 + 2] += v2 ^ (u64)v2 >> 32;
out[gid * 8 + 3] += v3 ^ (u64)v3 >> 32;
out[gid * 8 + 7] += own[tid] + local[n % 8];
}
