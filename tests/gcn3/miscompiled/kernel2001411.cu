// (1, 2, 1), (8, 8, 1), 0
KERNEL void kernel2001411(const u32 *in, u32 *out, u32 *counters, u32 n) {
SHARED u32 tile[64], own[64];
u32 tx = THREAD(x), ty = THREAD(y), tz = THREAD(z);
u32 gx = BLOCK(x) * BLOCK_SIZE(x) + tx, gy = BLOCK(y) * BLOCK_SIZE(y) + ty;
u32 tid = (tz * BLOCK_SIZE(y) + ty) * BLOCK_SIZE(x) + tx;
u32 gid = (BLOCK(y) * 1 + BLOCK(x)) * 64 + tid;
u32 local[8] = {tx, 1, n}, step0 = 0;
i64 v0 = n;
u16 v1 = 1u;
i32 v2 = BLOCK(y);
i8 v3 = n;
own[tid] = gid;
tile[tid] = gx; SYNC(); SYNC();
v2 = (gx / 1);
v3 = (u64)v3 * 3 + divide((((u32)v2 & 2) ? (u32)v3 : (u32)v0), ((u32)v3 + BLOCK(x)));
v3 = (u64)v3 * 3 + (u32)v2;
for (step0 = 0; step0 <= n % 4; step0++) {
switch (((u32)v3 | BLOCK(y)) % 5) {
case 0: local[(u32)(i32)(((((u32)v1 & 65535) & 8388607) & 1023) & (i32)(i8)(u32)v2) % 8] += divide((u32)(i32)(((i16)(i32)((u64)in[gid + 0] << 32 | (u32)v3) & 255) & (i32)(i8)((u32)v2 ^ in[gid + 8])), in[n % 32768]); break;
case 1: v0 = (tx * 4 + 1); break;
case 2: { u16 unset UNSET; bool has = (tx == 43); if (has) unset = (u32)(u64)(not_least((((gid + 4294967280u >= 4294967280u ? in[(u64)(gid + 4294967280u) - 4294967280u] : 4u) ^ in[gid + 2]) & 1099511627775)) % 2ull); v0 = either(has, (u32)unset, BLOCK(x)); }
{ Quad q = ((const Quad *)in)[gid + 7]; q.y += (((i32)in[BLOCK_SIZE(x) % 32768] < (i32)(u32)(i16)((u64)(i8)(i32)((tid | 2) ^ in[gid + 0]) + (u64)(((u32)v3 >> 16) & 127))) ? BLOCK(y) : ((u32)v3 - 4294967280u)); ((Quad *)out)[gid * 2 + 1] = q; }
if ((step0 ^ BLOCK(y)) <= (BLOCK(y) * (tx * 33 + 3))) { break; } break;
case 3: if (local[BLOCK(y) % 8] != n) { break; }
v1 = (i32)(gx + BLOCK(x));
v0 = (u64)v0 * 1 + ((u32)((u64)v0 * step0 >> 42) * ((u32)v0 & n)); break;
}
}
{ bool unset UNSET; bool has = (n & 1); if (has) unset = (u32)((u64)v3 * (u32)((i32)(u32)v1 >> 26) >> 57); v0 = either(has, doubled(unset), ((u32)v2 * (u32)v1)); }
if (((u32)v0 << ((u32)v1 & 31)) & 3) tile[tid] = (((u32)v1 | (BLOCK(y) - gx)) | divide((u32)v0, (u32)v2)); SYNC(); if ((tx + n) < 64) v3 = tile[(tx + n)]; SYNC();
if ((u32)v0 & 2) {
if ((gid + 4294967280u >= 4294967280u ? in[(u64)(gid + 4294967280u) - 4294967280u] : 4u) & 3) {
if (gid != 21) {
v3 = (u64)v3 * 4294967297 + (u32)remainder_of(v0, (u32)(u16)((u64)(i8)(((BLOCK(x) ^ in[gid + 8]) & 65535) & 33554431) + (u64)(u32)((u32)v1 ^ in[gid + 1])));
}
if (tx != 2147483648u) {
v3 = (u64)v3 * 1 + in[((ty * 4 + 2) < 16384 ? (u32)((const u16 *)in)[(ty * 4 + 2)] : 3u) % 32768];
} else {
local[((u32)v3 >> (tz & 31)) % 8] ^= (((BLOCK_SIZE(x) <= 2147483632u) ? (u32)v0 : (u32)v2) >> ((u32)(i16)(not_least((u8)(u64)(u32)(u32)v1) / (((i64)(i16)(u32)v3 & 65535) + 1)) & 31));
}
out[gid * 8 + 2] = (((u32)(i16)((u64)(u16)((u32)v1 ^ in[gid + 6]) - (u64)((u32)v3 >> 16)) & 1) ? ((u32)v2 + (gy * n + gx + 1)) : divide((u32)v3, (gy * n + gx + 1)));
}
v3 = (u64)v3 * 3 + (u32)(i8)((u16)(u32)((n & (u32)v1) ^ in[gid + 4]) >> ((((((u32)to_integer((float)(i16)(u32)v3 * 0.37f + (float)(u32)v2 / 3.0f) ^ in[gid + 8]) & 33554431) & 1099511627775) & 127) & 31));
out[gid * 8 + 6] ^= ((u32)((u64)v0 * (u32)v1 >> 27) << (in[((i32)(BLOCK(x) - tx) >= 0 && (i32)(BLOCK(x) - tx) < 32768 ? in[(i32)(BLOCK(x) - tx)] : 2u) % 32768] & 31));
}
out[1664 + gid] += (u32)(u64)(((i8)(u32)(i16)((u64)(((((u32)v2 ^ in[gid + 3]) >> 8) >> 1) & 127) - (u64)(i32)(u32)v1) & 1099511627775) >> (((u16)(in[(u32)((i32)31u >> 20) % 32768] & 1023) >> 16) & 31));
out[gid * 8 + 0] += v0 ^ (u64)v0 >> 32;
out[gid * 8 + 1] += v1 ^ (u64)v1 >> 32;
out[gid * 8 + 2] += v2 ^ (u64)v2 >> 32;
out[gid * 8 + 3] += v3 ^ (u64)v3 >> 32;
out[gid * 8 + 7] += own[tid] + local[n % 8];
}
