// Weights of four bits, with a scale for each 32. A warp takes a row.
#include "reductions.cuh"

extern "C" __global__ void gemv_q4(const unsigned *weights, const float *scales, const float *x, float *y, int rows, int words) {
    int row = blockIdx.x * 4 + threadIdx.x / 32, lane = threadIdx.x % 32;
    float sum = 0;
    for (int i = lane; i < words; i += 32) {
        unsigned packed = weights[row * words + i];
        float part = 0;
#pragma unroll
        for (int j = 0; j < 8; j++)
            part += ((int)(packed >> 4 * j & 15) - 8) * x[8 * i + j];
        sum += part * scales[(row * words + i) / 4];
    }
    sum = warp_sum(sum);
    if (lane == 0 && row < rows)
        y[row] = sum;
}
