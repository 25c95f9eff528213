// The twin of nearest_k.cu.
#define K 8

__kernel void nearest_k(__global const float *queries, __global const float *points, __global float *out, int n, int count)
{
    int i = (int)get_group_id(0) * (int)get_local_size(0) + (int)get_local_id(0);
    if (i >= n)
        return;
    float best[K], x = queries[2 * i], y = queries[2 * i + 1];
    for (int k = 0; k < K; k++)
        best[k] = INFINITY;
    for (int j = 0; j < count; j++) {
        float dx = points[2 * j] - x, dy = points[2 * j + 1] - y;
        float distance = dx * dx + dy * dy;
        if (distance < best[K - 1]) {
            int k = K - 1;
            for (; k > 0 && best[k - 1] > distance; k--)
                best[k] = best[k - 1];
            best[k] = distance;
        }
    }
    out[i] = best[K - 1];
}
