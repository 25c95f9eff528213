// softwarp run -- nvcc saxpy.cu -o saxpy && softwarp run -- ./saxpy
#include <cstdio>

__global__ void saxpy(int n, float a, const float *x, float *y) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n)
        y[i] += a * x[i];
}

int main() {
    const int n = 1000;
    float *x, *y;
    cudaMallocManaged(&x, n * sizeof *x);
    cudaMallocManaged(&y, n * sizeof *y);
    for (int i = 0; i < n; i++)
        x[i] = i, y[i] = 1;

    saxpy<<<(n + 255) / 256, 256>>>(n, 2, x, y);
    if (cudaDeviceSynchronize() != cudaSuccess)
        return 1;

    double sum = 0;
    for (int i = 0; i < n; i++)
        sum += y[i];
    printf("sum: %.0f\n", sum);
    cudaFree(x);
    cudaFree(y);
}
