// Rotates an image of 2,048 by 2,048 through a texture, and prints the time of each fetch.
#include "timing.h"

const int SIDE = 2048;

__global__ void rotate(cudaTextureObject_t image, float *out) {
    int x = blockIdx.x * 16 + threadIdx.x, y = blockIdx.y * 16 + threadIdx.y;
    out[y * SIDE + x] = tex2D<float>(image, 0.96f * x - 0.28f * y, 0.28f * x + 0.96f * y);
}

int main() {
    float *out;
    cudaMalloc(&out, SIDE * SIDE * sizeof *out);
    cudaResourceDesc storage = {cudaResourceTypeArray};
    cudaChannelFormatDesc format = cudaCreateChannelDesc<float>();
    cudaMallocArray(&storage.res.array.array, &format, SIDE, SIDE);
    for (auto filter : {cudaFilterModePoint, cudaFilterModeLinear}) {
        cudaTextureDesc sampling = {{cudaAddressModeClamp, cudaAddressModeClamp}, filter};
        cudaTextureObject_t image;
        cudaCreateTextureObject(&image, &storage, &sampling, nullptr);
        double best = 1e9;
        for (int round = 0; round < 5; round++)
            best = std::min(best, seconds([&] {
                rotate<<<dim3(SIDE / 16, SIDE / 16), dim3(16, 16)>>>(image, out);
                OK(cudaDeviceSynchronize());
            }));
        printf("%s: %.1f ns\n", filter == cudaFilterModePoint ? "nearest" : "linear", 1e9 * best / SIDE / SIDE);
    }
}
