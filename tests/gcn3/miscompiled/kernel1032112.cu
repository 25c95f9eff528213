// (3, 2, 1), (1, 1, 1), 5
KERNEL void kernel1032112(const u32 *in, u32 *out, u32 *counters, u32 n) {
SHARED u32 tile[1], own[1];
u32 tx = THREAD(x), ty = THREAD(y), tz = THREAD(z);
u32 gx = BLOCK(x) * BLOCK_SIZE(x) + tx, gy = BLOCK(y) * BLOCK_SIZE(y) + ty;
u32 tid = (tz * BLOCK_SIZE(y) + ty) * BLOCK_SIZE(x) + tx;
u32 gid = (BLOCK(y) * 3 + BLOCK(x)) * 1 + tid;
u32 local[8] = {tx, 1, n}, fuel0 = 0, fuel1 = 0, step2 = 0, step3 = 0;
u64 v0 = in[gid];
u64 v1 = (gy * n + gx + 1);
u32 v2 = tid;
i32 v3 = (tid / 2);
u32 v4 = (BLOCK(x) - tx);
i16 v5 = (gy * n + gx + 1);
u32 v6 = (gy * n + gx + 1);
own[tid] = gid;

v4 = (u64)v4 * 3 + ((((i32)(u32)v2 == (i32)(u32)v5) ? (u32)v6 : (u32)v1) << ((u32)remainder_of(v1, (u32)v0) & 31));
if (fuel0 < 6 && (divide(gy, BLOCK(x)) & 2)) { fuel0++; goto label0_1; }
label0_0: if ((gx * 33 + 0) > 68) {
v3 = (u64)v3 * 4294967297 + (((u32)v3 ^ (u32)v6) >> (in[local[n % 8] % 32768] & 31));
if ((i32)(gid * 33 + 0) < (i32)36) { if (fuel0 < 6 && (gid != BLOCK(y))) { fuel0++; goto label0_2; } }
v6 = (u64)v6 * 3 + divide(local[(u32)v1 % 8], ((u32)v3 * (u32)v0));
} else {
{ Quad q = ((const Quad *)in)[gid + 5]; q.y += (u32)to_integer((float)(i16)(u32)to_integer((float)(i16)(tid & 16) * 0.37f + (float)(u32)v6 / 3.0f) * 0.37f + (float)(u32)remainder_of(v6, BLOCK(y)) / 3.0f); ((Quad *)out)[gid * 2 + 1] = q; }
v3 = (u64)v3 * 1 + ((BLOCK(x) - tz) < 16384 ? (u32)((const u8 *)in)[(BLOCK(x) - tz)] : 3u);
if (divide((u32)v1, (gx >> 2)) & 2) { if (fuel0 < 6 && (gid != BLOCK(y))) { fuel0++; goto label0_2; } }
}
if ((gid / 7) != 2u) {
v6 = (u64)v6 * 4294967297 + (((u32)v4 * (u32)v3) * ((u32)v2 << (BLOCK(y) & 31)));
}
if (fuel0 < 6 && ((BLOCK(x) - (u32)v5) < ((gy * n + gx + 1) * (tz * 4 + 3)))) { fuel0++; goto label0_2; }
label0_1: if (fuel1 < 6 && ((u32)((i32)(u32)v0 >> 18) != (BLOCK(y) * (u32)v0))) { fuel1++; goto label1_1; }
label1_0: if ((u32)remainder_of(v0, (u32)v6) & 8) { if (fuel1 < 6 && ((i32)(tz * 33 + 2) == (i32)((u32)v5 << ((gy + 5u) & 31)))) { fuel1++; goto label1_3; } }
if (fuel1 < 6 && ((gid < 32768 ? in[gid] : 1u) & 2)) { fuel1++; goto label1_2; }
label1_1: v6 = (BLOCK(y) - tz);
v3 = (gy * n + gx + 1);
if (fuel1 < 6 && (divide((u32)v0, (u32)v5) & 1)) { fuel1++; goto label1_1; }
label1_2: if ((n & 2) && (((u32)v3 + (u32)v5) == ((2147483648u & 1) ? n : BLOCK(x)))) return;
if (BLOCK(x) & 1) { if (fuel1 < 6 && ((tid + n) == 2u)) { fuel1++; goto label1_2; } }
if (fuel1 < 6 && (n & 1)) { fuel1++; goto label1_1; }
label1_3: if (BLOCK_SIZE(x) & 1) { if (fuel1 < 6 && ((i32)gy < (i32)BLOCK(y))) { fuel1++; goto label1_1; } }
if (fuel1 < 6 && ((u32)((i32)(u32)v1 >> 6) & 2)) { fuel1++; goto label1_0; }
if (fuel0 < 6 && (ty < BLOCK(y))) { fuel0++; goto label0_2; }
label0_2: for (step2 = 0; step2 <= BLOCK(y) % 4; step2++) {
v1 = (i32)(gy ^ 2);
if ((i32)(u32)((i32)(tid + 4294967295u) >> 9) < (i32)(u32)((i32)n >> 11)) { break; }
out[66 + gid] += ((gid >= 16 ? in[(i64)(i32)(gid + (0x7FFFFFF0u | BLOCK(z))) + 0x80000000ll] : 5u) & (ty + 255u));
}
if ((u32)remainder_of(v5, (gy + BLOCK(x))) & 1) {
v4 = (u64)v4 * 1 + (((u32)v6 >> (n & 31)) - ((u32)v3 * (u32)v2));
}
if (fuel0 < 6 && ((i32)(u32)v3 != (i32)BLOCK(y))) { fuel0++; goto label0_1; }
if ((i32)(gid / 16) != (i32)34) {
if (((u32)v3 << ((gy * n + gx + 1) & 31)) & 8) {
for (step3 = 0; step3 <= (u32)remainder_of(v5, (u32)v2) % 4; step3++) {
if ((ty ^ 1) > 23) { continue; }
}
if (((u32)v6 * n) == ((u32)v2 >> ((u32)v3 & 31))) {
out[66 + gid] = ((BLOCK_SIZE(x) << ((u32)v1 & 31)) << ((ty ^ (u32)v5) & 31));
}
}
} else {
out[78 + gid] = ((u32)v0 << ((u32)v3 & 31));
}
out[gid * 8 + 0] += v0 ^ (u64)v0 >> 32;
out[gid * 8 + 1] += v1 ^ (u64)v1 >> 32;
out[gid * 8 + 2] += v2 ^ (u64)v2 >> 32;
out[gid * 8 + 3] += v3 ^ (u64)v3 >> 32;
out[gid * 8 + 4] += v4 ^ (u64)v4 >> 32;
out[gid * 8 + 5] += v5 ^ (u64)v5 >> 32;
out[gid * 8 + 6] += v6 ^ (u64)v6 >> 32;
out[gid * 8 + 7] += own[tid] + local[n % 8];
}
