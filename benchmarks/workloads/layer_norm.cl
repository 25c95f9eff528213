// The twin of layer_norm.cu.
// OpenCL C has no shuffles of a fixed width.
float row_sum(float x, __local float *row)
{
    int lane = (int)get_local_id(0);
    row[lane] = x;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int step = 16; step > 0; step /= 2) {
        if (lane < step)
            row[lane] += row[lane + step];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    return row[0];
}

__kernel void layer_norm(__global const float *in, __global const float *weights, __global float *out, int rows, int columns)
{
    __local float sums[2][4][32];
    int lane = (int)get_local_id(0);
    int row = (int)get_group_id(1) * (int)get_local_size(1) + (int)get_local_id(1);
    __global const float *x = in + (size_t)min(row, rows - 1) * columns;
    float sum = 0.0f, squares = 0.0f;
    for (int j = lane; j < columns; j += 32)
        sum += x[j];
    float mean = row_sum(sum, sums[0][(int)get_local_id(1)]) / columns;
    for (int j = lane; j < columns; j += 32)
        squares += (x[j] - mean) * (x[j] - mean);
    float scale = rsqrt(row_sum(squares, sums[1][(int)get_local_id(1)]) / columns + 1e-5f);
    for (int j = lane; j < columns && row < rows; j += 32)
        out[(size_t)row * columns + j] = (x[j] - mean) * scale * weights[j];
}
