// An activation with a hyperbolic tangent, in a grid-stride loop with size_t indices.
extern "C" __global__ void gelu(const float *in, float *out, unsigned long n)
{
    size_t stride = (size_t)gridDim.x * blockDim.x;
    for (size_t i = (size_t)blockIdx.x * blockDim.x + threadIdx.x; i < n; i += stride) {
        float x = in[i];
        out[i] = 0.5f * x * (1.0f + tanhf(0.79788456f * (x + 0.044715f * x * x * x)));
    }
}
