// A block for each row, whose length is known only at run time.
#include "reductions.cuh"

extern "C" __global__ void rms_norm(const float *x, const float *weight, float *y, int columns) {
    const float *row = x + (size_t)blockIdx.x * columns;
    float *out = y + (size_t)blockIdx.x * columns, squares = 0;
    for (int c = threadIdx.x; c < columns; c += 256)
        squares += row[c] * row[c];
    float scale = rsqrtf(block_sum(squares) / columns + 1e-5f);
    for (int c = threadIdx.x; c < columns; c += 256)
        out[c] = row[c] * scale * weight[c];
}
