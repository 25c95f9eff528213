// Tiles of 64 by 64 in shared memory, and of 4 by 4 in each thread's registers.
extern "C" __global__ void sgemm_registers(const float *a, const float *b, float *c, int n) {
    __shared__ __align__(16) float a_tile[16][64], b_tile[16][64];
    int t = threadIdx.x, x = t % 16 * 4, y = t / 16 * 4, top = blockIdx.y * 64, side = blockIdx.x * 64;
    float sums[4][4] = {};
    for (int first = 0; first < n; first += 16) {
        float4 left = *(const float4 *)&a[(top + t / 4) * n + first + t % 4 * 4];
        *(float4 *)&b_tile[t / 16][x] = *(const float4 *)&b[(first + t / 16) * n + side + x];
        a_tile[t % 4 * 4][t / 4] = left.x, a_tile[t % 4 * 4 + 1][t / 4] = left.y;
        a_tile[t % 4 * 4 + 2][t / 4] = left.z, a_tile[t % 4 * 4 + 3][t / 4] = left.w;
        __syncthreads();
#pragma unroll
        for (int k = 0; k < 16; k++)
#pragma unroll
            for (int i = 0; i < 4; i++)
#pragma unroll
                for (int j = 0; j < 4; j++)
                    sums[i][j] += a_tile[k][y + i] * b_tile[k][x + j];
        __syncthreads();
    }
#pragma unroll
    for (int i = 0; i < 4; i++)
        *(float4 *)&c[(top + y + i) * n + side + x] = make_float4(sums[i][0], sums[i][1], sums[i][2], sums[i][3]);
}
