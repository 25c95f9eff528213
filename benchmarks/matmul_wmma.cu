// c = a * b for row-major n x n matrices of halves, with one 16 x 16 tile of c for each warp.
#include <mma.h>

using namespace nvcuda::wmma;

extern "C" __global__ void matmul_wmma(const half *a, const half *b, float *c, int n)
{
    int column = (blockIdx.x * blockDim.x + threadIdx.x) / warpSize * 16;
    int row = (blockIdx.y * blockDim.y + threadIdx.y) * 16;
    if (row >= n || column >= n)
        return;

    fragment<matrix_a, 16, 16, 16, half, row_major> left;
    fragment<matrix_b, 16, 16, 16, half, row_major> right;
    fragment<accumulator, 16, 16, 16, float> sum;
    fill_fragment(sum, 0.0f);
    for (int k = 0; k < n; k += 16) {
        load_matrix_sync(left, a + row * n + k, n);
        load_matrix_sync(right, b + k * n + column, n);
        mma_sync(sum, left, right, sum);
    }
    store_matrix_sync(c + row * n + column, sum, n, mem_row_major);
}
