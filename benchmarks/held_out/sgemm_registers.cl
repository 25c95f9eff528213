// Tiles of 64 by 64 in shared memory, and of 4 by 4 in each thread's registers.
kernel void sgemm_registers(global const float *a, global const float *b, global float *c, int n) {
    local float a_tile[16][64], b_tile[16][64];
    int t = (int)get_local_id(0), x = t % 16 * 4, y = t / 16 * 4;
    int top = (int)get_group_id(1) * 64, side = (int)get_group_id(0) * 64;
    float sums[4][4] = {{0}};
    for (int first = 0; first < n; first += 16) {
        float4 left = vload4(0, &a[(top + t / 4) * n + first + t % 4 * 4]);
        vstore4(vload4(0, &b[(first + t / 16) * n + side + x]), 0, &b_tile[t / 16][x]);
        a_tile[t % 4 * 4][t / 4] = left.x, a_tile[t % 4 * 4 + 1][t / 4] = left.y;
        a_tile[t % 4 * 4 + 2][t / 4] = left.z, a_tile[t % 4 * 4 + 3][t / 4] = left.w;
        barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
        for (int k = 0; k < 16; k++)
#pragma unroll
            for (int i = 0; i < 4; i++)
#pragma unroll
                for (int j = 0; j < 4; j++)
                    sums[i][j] += a_tile[k][y + i] * b_tile[k][x + j];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
#pragma unroll
    for (int i = 0; i < 4; i++)
        vstore4((float4)(sums[i][0], sums[i][1], sums[i][2], sums[i][3]), 0, &c[(top + y + i) * n + side + x]);
}
