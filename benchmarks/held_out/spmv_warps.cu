// A sparse product with a warp for each row.
extern "C" __global__ void spmv_warps(const int *starts, const int *columns, const float *values, const float *x, float *y, int rows) {
    int row = (blockIdx.x * blockDim.x + threadIdx.x) / 32, lane = threadIdx.x % 32;
    float sum = 0;
    for (int i = starts[row] + lane, end = starts[row + 1]; i < end; i += 32)
        sum += values[i] * x[columns[i]];
    for (int gap = 16; gap; gap /= 2)
        sum += __shfl_down_sync(~0u, sum, gap);
    if (lane == 0 && row < rows)
        y[row] = sum;
}
