// An optimiser's step, four weights at a time, in a grid-stride loop.
kernel void adam_float4(global float4 *weights, global const float4 *gradients, global float4 *means, global float4 *squares, int quads, float rate) {
    for (int i = (int)get_global_id(0); i < quads; i += (int)get_global_size(0)) {
        float4 g = gradients[i], m = 0.9f * means[i] + 0.1f * g, v = 0.99f * squares[i] + 0.01f * g * g;
        weights[i] -= rate * m / (sqrt(v) + 1e-6f);
        means[i] = m, squares[i] = v;
    }
}
