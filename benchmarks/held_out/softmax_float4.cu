// A warp for each row, in loads of four.
#include "reductions.cuh"

extern "C" __global__ void softmax_float4(const float4 *x, float4 *y, int quads) {
    int row = blockIdx.x * 4 + threadIdx.x / 32, lane = threadIdx.x % 32;
    x += row * quads, y += row * quads;
    float most = -INFINITY, sum = 0;
    for (int i = lane; i < quads; i += 32) {
        float4 v = x[i];
        most = fmaxf(fmaxf(most, v.x), fmaxf(v.y, fmaxf(v.z, v.w)));
    }
    most = warp_max(most);
    for (int i = lane; i < quads; i += 32) {
        float4 v = x[i];
        v = make_float4(__expf(v.x - most), __expf(v.y - most), __expf(v.z - most), __expf(v.w - most));
        sum += v.x + v.y + v.z + v.w;
        y[i] = v;
    }
    float scale = 1 / warp_sum(sum);
    for (int i = lane; i < quads; i += 32) {
        float4 v = y[i];
        y[i] = make_float4(v.x * scale, v.y * scale, v.z * scale, v.w * scale);
    }
}
