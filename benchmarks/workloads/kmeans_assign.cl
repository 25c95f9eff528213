// The twin of kmeans_assign.cu.
__kernel void kmeans_assign(__global const float *points, __global const float *centres, __global int *nearest,
                            int n, int features, int clusters)
{
    int i = (int)get_group_id(0) * (int)get_local_size(0) + (int)get_local_id(0);
    if (i >= n)
        return;
    float least = INFINITY;
    int chosen = 0;
    for (int c = 0; c < clusters; c++) {
        float distance = 0.0f;
        for (int f = 0; f < features; f++) {
            float difference = points[i * features + f] - centres[c * features + f];
            distance += difference * difference;
        }
        if (distance < least) {
            least = distance;
            chosen = c;
        }
    }
    nearest[i] = chosen;
}
