// Pooling with a window, a stride and a padding that are known only at run time.
extern "C" __global__ void max_pool(const float *image, float *pooled, int count, int side, int out_side, int window, int stride, int pad) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= count)
        return;
    int x = i % out_side, y = i / out_side % out_side, plane = i / out_side / out_side;
    int left = max(x * stride - pad, 0), top = max(y * stride - pad, 0);
    int right = min(x * stride - pad + window, side), bottom = min(y * stride - pad + window, side);
    float most = -INFINITY;
    for (int row = top; row < bottom; row++)
        for (int column = left; column < right; column++)
            most = fmaxf(most, image[(plane * side + row) * side + column]);
    pooled[i] = most;
}
