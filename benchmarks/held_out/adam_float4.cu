// An optimiser's step, four weights at a time, in a grid-stride loop.
__device__ void step(float &w, float g, float &m, float &v, float rate) {
    m = 0.9f * m + 0.1f * g;
    v = 0.99f * v + 0.01f * g * g;
    w -= rate * m / (sqrtf(v) + 1e-6f);
}

extern "C" __global__ void adam_float4(float4 *weights, const float4 *gradients, float4 *means, float4 *squares, int quads, float rate) {
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < quads; i += gridDim.x * blockDim.x) {
        float4 w = weights[i], g = gradients[i], m = means[i], v = squares[i];
        step(w.x, g.x, m.x, v.x, rate), step(w.y, g.y, m.y, v.y, rate);
        step(w.z, g.z, m.z, v.z, rate), step(w.w, g.w, m.w, v.w, rate);
        weights[i] = w, means[i] = m, squares[i] = v;
    }
}
