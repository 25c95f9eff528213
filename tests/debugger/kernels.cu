// Each line that a test stops at ends in a name for it.
#include <cassert>
#include <cstdlib>

enum Colour { RED, BLUE = 4 };
struct Base { short tag; };
struct Particle : Base { float mass; int cell[2]; unsigned low : 3; int high : 5; };
__device__ int counter = 7;
__constant__ float weights[2] = {0.5f, 0.25f};

__device__ __forceinline__ int twice(int value) {
    return 2 * value;  // in_twice
}

__device__ __noinline__ int triangle(int n, Colour colour) {
    if (n == 0)
        return colour;  // bottom
    return n + triangle(n - 1, colour);  // recurses
}

__global__ void tour(const int *x, int *out, Particle given) {
    __shared__ int tile[64];
    int t = threadIdx.x, sum = 0;  // first
    Particle own = given;
    for (int j = 0; j < 4; j++)  // loop
        sum += x[4 * t + j];  // body
    tile[t] = twice(sum);  // fills
    __syncthreads();  // barrier
    int mirrored = tile[63 - t];  // reads
    if (t % 2)
        sum = triangle(3, BLUE);  // odd
    out[64 * blockIdx.x + t] = mirrored + sum + own.tag + counter * weights[t % 2];  // stores
}  // last

__global__ void flawed(int *data, int flaw) {
    int t = 64 * blockIdx.x + threadIdx.x;
    if (flaw == 'w')
        data[t == 101 ? 1 << 28 : t] = t;  // wild
    if (flaw == 'm')
        *(int *)((char *)data + 4 * t + (t == 70)) = t;  // misaligned
    assert(flaw != 'a' || t != 77);  // asserts
    if (flaw == 'b' && t == 9)
        __brkpt();  // breaks
    if (flaw == 'd')
        asm volatile("bar.sync %0, 64;" ::"r"(t / 32 + 1));  // stuck
    while (flaw == 's' && *(volatile int *)data == 0) {}  // spins
    if (flaw == 'o')
        data[t + 1] = t;  // overruns
}

__global__ void add(const float *a, float *b, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n)
        b[i] += a[i];  // adds
}

int main(int count, char **words) {
    int *x, *out, start[256];
    cudaMalloc(&x, sizeof start), cudaMalloc(&out, 128 * sizeof(int));
    for (int i = 0; i < 256; i++)
        start[i] = i;
    cudaMemcpy(x, start, sizeof start, cudaMemcpyHostToDevice), cudaMemset(out, 0, 128 * sizeof(int));
    if (count == 1) {
        Particle particle = {{-2}, 1.5f, {3, 4}, 5, -6};
        tour<<<2, 64>>>(x, out, particle);
        flawed<<<1, 10>>>(out, 'b');
    } else if (int n = atoi(words[1])) {
        float *a;
        cudaMalloc(&a, 2 * sizeof(float) * n), cudaMemset(a, 0, 2 * sizeof(float) * n);
        add<<<(n + 255) / 256, 256>>>(a, a + n, n);
    } else {
        flawed<<<2, 64>>>(out, words[1][0]);
    }
    return cudaDeviceSynchronize() != cudaSuccess;
}
