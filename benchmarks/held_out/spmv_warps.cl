// A sparse product with a warp for each row.
kernel void spmv_warps(global const int *starts, global const int *columns, global const float *values, global const float *x, global float *y, int rows) {
    local float partial[128];
    int t = (int)get_local_id(0), row = (int)get_global_id(0) / 32, lane = t % 32;
    float sum = 0;
    for (int i = starts[row] + lane, end = starts[row + 1]; i < end; i += 32)
        sum += values[i] * x[columns[i]];
    partial[t] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (lane == 0 && row < rows) {
        for (int i = 1; i < 32; i++)
            sum += partial[t + i];
        y[row] = sum;
    }
}
