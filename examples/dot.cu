// softwarp run dot.cu
#include <stdio.h>

__global__ void dot(int n, const int *x, const int *y, int *total) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    int sum = i < n ? x[i] * y[i] : 0;
    for (int distance = 16; distance > 0; distance /= 2)
        sum += __shfl_down_sync(0xffffffff, sum, distance);
    if (threadIdx.x % 32 == 0)
        atomicAdd(total, sum);
}

int main() {
    const int n = 1000000;
    int *x, *y, *total, expected = 0;
    cudaMallocManaged(&x, n * sizeof(int));
    cudaMallocManaged(&y, n * sizeof(int));
    cudaMallocManaged(&total, sizeof(int));
    *total = 0;
    for (int i = 0; i < n; i++) {
        x[i] = i % 7, y[i] = i % 11;
        expected += x[i] * y[i];
    }

    dot<<<(n + 255) / 256, 256>>>(n, x, y, total);
    cudaDeviceSynchronize();

    bool right = *total == expected;
    printf("device: %d, host: %d, %s\n", *total, expected, right ? "they agree" : "THEY DIFFER");
    cudaFree(x), cudaFree(y), cudaFree(total);
    return !right;
}
