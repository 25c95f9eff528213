// Three transposes, each mending what `softwarp profile examples/transpose.cu` names in the last.
#include <cstdio>

constexpr int N = 1024, TILE = 32;

__global__ void naive(const float *in, float *out) {
    int x = blockIdx.x * TILE + threadIdx.x, y = blockIdx.y * TILE + threadIdx.y;
    float value = in[y * N + x];
    out[x * N + y] = value;
}

__global__ void tiled(const float *in, float *out) {
    __shared__ float tile[TILE][TILE];
    int x = threadIdx.x, y = threadIdx.y, left = blockIdx.x * TILE, top = blockIdx.y * TILE;
    tile[y][x] = in[(top + y) * N + left + x];
    __syncthreads();
    out[(left + y) * N + top + x] = tile[x][y];
}

__global__ void padded(const float *in, float *out) {
    __shared__ float tile[TILE][TILE + 1];
    int x = threadIdx.x, y = threadIdx.y, left = blockIdx.x * TILE, top = blockIdx.y * TILE;
    tile[y][x] = in[(top + y) * N + left + x];
    __syncthreads();
    out[(left + y) * N + top + x] = tile[x][y];
}

int main() {
    float *in, *out;
    cudaMallocManaged(&in, N * N * sizeof(float));
    cudaMallocManaged(&out, N * N * sizeof(float));
    for (int i = 0; i < N * N; i++)
        in[i] = i;
    void (*kernels[])(const float *, float *) = {naive, tiled, padded};
    int wrong = 0;
    for (auto kernel : kernels) {
        cudaMemset(out, 0, N * N * sizeof(float));
        kernel<<<dim3(N / TILE, N / TILE), dim3(TILE, TILE)>>>(in, out);
        cudaDeviceSynchronize();
        for (int i = 0; i < N * N; i++)
            wrong += out[i] != in[i % N * N + i / N];
    }
    printf("%d elements are wrong\n", wrong);
    cudaFree(in);
    cudaFree(out);
    return wrong != 0;
}
