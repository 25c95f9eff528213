// A seven-point stencil with clamped edges, in blocks of 8 x 8 x 4.
extern "C" __global__ void stencil3d(const float *in, float *out, int n)
{
    int x = blockIdx.x * blockDim.x + threadIdx.x;
    int y = blockIdx.y * blockDim.y + threadIdx.y;
    int z = blockIdx.z * blockDim.z + threadIdx.z;
    if (x >= n || y >= n || z >= n)
        return;
    int i = (z * n + y) * n + x;
    float sum = in[x == 0 ? i : i - 1] + in[x == n - 1 ? i : i + 1];
    sum += in[y == 0 ? i : i - n] + in[y == n - 1 ? i : i + n];
    sum += in[z == 0 ? i : i - n * n] + in[z == n - 1 ? i : i + n * n];
    out[i] = 0.4f * in[i] + 0.1f * sum;
}
