// softwarp check reverse.cu
#include <stdio.h>

__global__ void reverse(int *x) {
    __shared__ int s[64];
    int t = threadIdx.x;
    s[t] = x[t];
    // A __syncthreads() is missing here.
    x[t] = s[63 - t];
}

int main() {
    int *x;
    cudaMallocManaged(&x, 64 * sizeof(int));
    for (int i = 0; i < 64; i++)
        x[i] = i;
    reverse<<<1, 64>>>(x);
    cudaDeviceSynchronize();
    printf("the first is now %d\n", x[0]);
    cudaFree(x);
}
