// A 3 x 3 convolution over channels, with 64-bit indices, in blocks of 4 x 4.
extern "C" __global__ void conv2d(const float *in, const float *weights, float *out, long n, long channels)
{
    long x = blockIdx.x * blockDim.x + threadIdx.x;
    long y = blockIdx.y * blockDim.y + threadIdx.y;
    long filter = blockIdx.z;
    if (x >= n || y >= n)
        return;
    float sum = 0.0f;
    for (long c = 0; c < channels; c++)
        for (int dy = 0; dy < 3; dy++)
            for (int dx = 0; dx < 3; dx++)
                sum += in[(c * (n + 2) + y + dy) * (n + 2) + x + dx] *
                       weights[(filter * channels + c) * 9 + dy * 3 + dx];
    out[(filter * n + y) * n + x] = fmaxf(sum, 0.0f);
}
