// Normalises each row, by 32 threads that add up through shuffles.
__device__ float row_sum(float x)
{
    for (int step = 16; step > 0; step /= 2)
        x += __shfl_xor_sync(0xFFFFFFFF, x, step);
    return x;
}

extern "C" __global__ void layer_norm(const float *in, const float *weights, float *out, int rows, int columns)
{
    int lane = threadIdx.x;
    int row = blockIdx.y * blockDim.y + threadIdx.y;
    const float *x = in + (size_t)min(row, rows - 1) * columns;
    float sum = 0.0f, squares = 0.0f;
    for (int j = lane; j < columns; j += 32)
        sum += x[j];
    float mean = row_sum(sum) / columns;
    for (int j = lane; j < columns; j += 32)
        squares += (x[j] - mean) * (x[j] - mean);
    float scale = rsqrtf(row_sum(squares) / columns + 1e-5f);
    for (int j = lane; j < columns && row < rows; j += 32)
        out[(size_t)row * columns + j] = (x[j] - mean) * scale * weights[j];
}
