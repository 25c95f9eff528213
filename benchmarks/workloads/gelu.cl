// The twin of gelu.cu.
__kernel void gelu(__global const float *in, __global float *out, unsigned long n)
{
    size_t stride = get_global_size(0);
    for (size_t i = get_global_id(0); i < n; i += stride) {
        float x = in[i];
        out[i] = 0.5f * x * (1.0f + tanh(0.79788456f * (x + 0.044715f * x * x * x)));
    }
}
