// A warp for each row, in loads of four.
kernel void softmax_float4(global const float4 *x, global float4 *y, int quads) {
    local float maxima[128], sums[128], of_row[2][4];
    int t = (int)get_local_id(0), row = (int)get_group_id(0) * 4 + t / 32, lane = t % 32;
    x += row * quads, y += row * quads;
    float most = -INFINITY, sum = 0;
    for (int i = lane; i < quads; i += 32) {
        float4 v = x[i];
        most = fmax(fmax(most, v.x), fmax(v.y, fmax(v.z, v.w)));
    }
    maxima[t] = most;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (lane == 0) {
        for (int i = 1; i < 32; i++)
            most = fmax(most, maxima[t + i]);
        of_row[0][t / 32] = most;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    most = of_row[0][t / 32];
    for (int i = lane; i < quads; i += 32) {
        float4 v = native_exp(x[i] - most);
        sum += v.x + v.y + v.z + v.w;
        y[i] = v;
    }
    sums[t] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (lane == 0) {
        for (int i = 1; i < 32; i++)
            sum += sums[t + i];
        of_row[1][t / 32] = 1 / sum;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    float scale = of_row[1][t / 32];
    for (int i = lane; i < quads; i += 32)
        y[i] *= scale;
}
