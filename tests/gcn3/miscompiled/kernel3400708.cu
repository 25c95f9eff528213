// (3, 1, 1), (32, 1, 1), 5
KERNEL void kernel3400708(const u32 *in, u32 *out, u32 *counters, u32 n) {
SHARED u32 tile[32], own[32];
u32 tx = THREAD(x), ty = THREAD(y), tz = THREAD(z);
u32 gx = BLOCK(x) * BLOCK_SIZE(x) + tx, gy = BLOCK(y) * BLOCK_SIZE(y) + ty;
u32 tid = (tz * BLOCK_SIZE(y) + ty) * BLOCK_SIZE(x) + tx;
u32 gid = (BLOCK(y) * 3 + BLOCK(x)) * 32 + tid;
u32 local[8] = {tx, 1, n}, step0 = 0, step1 = 0, step2 = 0;
u64 v0 = in[gid];
i16 v1 = in[gid];
u64 v2 = n;
u8 v3 = BLOCK_SIZE(x);
own[tid] = gid;
tile[tid] = gx; SYNC(); SYNC();
v3 = (i32)gx;
switch (((u32)v0 | BLOCK(x)) % 5) {
case 0: if (2147483648u & 1) { break; }
if ((i32)(u32)remainder_of(v2, (u32)v2) > (i32)((u32)v0 + BLOCK(x))) {
{ i16 unset UNSET; bool has = ((i32)(tz >> 16) > (i32)43); if (has) unset = (u32)v1; v0 = either(has, doubled(unset), in[gid + 7]); }
{ Quad q = ((const Quad *)in)[gid + 0]; q.y += (tx | 16); ((Quad *)out)[gid * 2 + 0] = q; }
if ((i32)(tx / 4) == (i32)20) { break; }
} else {
if ((u32)((u64)v2 * (u32)v2 >> 53) & 8) { break; }
v1 = gid;
v1 = (gy * 4 + 0);
}
if ((i32)(gy * n + gx + 1) == (i32)BLOCK_SIZE(x)) { break; }
case 1: v0 = gx; break;
case 2: for (step0 = 0; step0 <= n % 4; step0++) {
{ u8 unset UNSET; bool has = ((gid * 33 + 2) <= 24); if (has) unset = (BLOCK_SIZE(x) << ((BLOCK(x) | (u32)v2) & 31)); v1 = either(has, (u32)unset, (BLOCK(y) ^ (u32)v0)); }
}
v0 = (u64)v0 * 3 + (gid + 2147483632u >= 2147483632u ? in[(u64)(gid + 2147483632u) - 2147483632u] : 4u); break;
case 3: v1 = (u64)v1 * 1 + (((tz + BLOCK(y)) < BLOCK(y)) ? (u32)remainder_of(v3, (u32)v3) : (gid + 2147483632u >= 2147483632u ? in[(u64)(gid + 2147483632u) - 2147483632u] : 4u)); break;
}
for (step1 = 0; step1 <= BLOCK(x) % 4; step1++) {
for (step2 = 0; step2 <= BLOCK(y) % 4; step2++) {
out[gid * 8 + 1] ^= (in[BLOCK(x) % 32768] & ((gx < 30) ? (u32)v0 : (tid * 4 + 1)));
if ((u32)((u64)v3 * BLOCK_SIZE(x) >> 42) & 1) tile[tid] = in[in[gid + 2] % 32768]; SYNC(); if (tid < 32) v1 = tile[tid]; SYNC();
}
ATOMIC_ADD(&counters[(u32)(u32)((((BLOCK_SIZE(x) ^ in[gid + 3]) & 16777215) & 255) & (i32)(u8)(gid + BLOCK(y))) % 16], (u32)v1);
v1 = (u64)v1 * 3 + (u32)(u16)((u32)((((BLOCK(x) >> (4294967295u & 31)) ^ in[gid + 1]) >> 9) & 127) - (u32)(u8)((u64)in[gid + 8] << 32 | in[BLOCK(y) % 32768]));
}
out[768 + gid] = ((tid >> 2) < 32768 ? in[(tid >> 2)] : 1u);
tile[tid] = in[16u % 32768]; SYNC(); if ((gy * n + gx + 1) < 32) v0 = tile[(gy * n + gx + 1)]; SYNC();
{ u32 unset UNSET; bool has = (255u & 1); if (has) unset = (u32)remainder_of(v1, (u32)to_integer((float)(i16)BLOCK(x) * 0.37f + (float)(u32)v0 / 3.0f)); v2 = either(has, doubled(unset), ((u32)v2 & BLOCK(x))); }
local[(u32)(i32)(not_least((((u64)in[gid + 8] << 32 | BLOCK(x)) & 127)) / (((u32)(u32)(i32)(u32)v1 & 1023) + 1)) % 8] = (u32)to_integer((float)(i16)(u32)((i32)(BLOCK(x) - gid) >> 1) * 0.37f + (float)((tx + BLOCK(y)) + (u32)v2) / 3.0f);
out[gid * 8 + 0] += v0 ^ (u64)v0 >> 32;
out[gid * 8 + 1] += v1 ^ (u64)v1 >> 32;
out[gid * 8 + 2] += v2 ^ (u64)v2 >> 32;
out[gid * 8 + 3] += v3 ^ (u64)v3 >> 32;
out[gid * 8 + 7] += own[tid] + local[n % 8];
}
