// A tiled product of bytes, four to a word.
extern "C" __global__ void gemm_dp4a(const int *a, const int *b, float *c, int n, int words, float scale) {
    __shared__ int a_tile[16][16], b_tile[16][16];
    int x = threadIdx.x, y = threadIdx.y, row = blockIdx.y * 16 + y, column = blockIdx.x * 16 + x;
    int sum = 0;
    for (int first = 0; first < words; first += 16) {
        a_tile[y][x] = a[row * words + first + x];
        b_tile[y][x] = b[(first + y) * n + column];
        __syncthreads();
#pragma unroll
        for (int k = 0; k < 16; k++)
            sum = __dp4a(a_tile[y][k], b_tile[k][x], sum);
        __syncthreads();
    }
    c[row * n + column] = sum * scale;
}
