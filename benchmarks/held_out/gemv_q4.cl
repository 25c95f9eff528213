// Weights of four bits, with a scale for each 32. A warp takes a row.
kernel void gemv_q4(global const unsigned *weights, global const float *scales, global const float *x, global float *y, int rows, int words) {
    local float partial[128];
    int t = (int)get_local_id(0), row = (int)get_group_id(0) * 4 + t / 32, lane = t % 32;
    float sum = 0;
    for (int i = lane; i < words; i += 32) {
        unsigned packed = weights[row * words + i];
        float part = 0;
#pragma unroll
        for (int j = 0; j < 8; j++)
            part += ((int)(packed >> 4 * j & 15) - 8) * x[8 * i + j];
        sum += part * scales[(row * words + i) / 4];
    }
    partial[t] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (lane == 0 && row < rows) {
        for (int i = 1; i < 32; i++)
            sum += partial[t + i];
        y[row] = sum;
    }
}
