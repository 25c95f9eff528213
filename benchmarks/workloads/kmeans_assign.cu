// The nearest centre of each point, whose features lie side by side.
extern "C" __global__ void kmeans_assign(const float *points, const float *centres, int *nearest,
                                         int n, int features, int clusters)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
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
