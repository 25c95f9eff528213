// The products of all pairs of columns, accumulated in memory, as in PolyBench.
extern "C" __global__ void covariance_f64(const double *data, double *out, int rows, int n)
{
    int j = blockIdx.x * blockDim.x + threadIdx.x;
    int i = blockIdx.y * blockDim.y + threadIdx.y;
    if (i < n && j < n) {
        out[i * n + j] = 0;
        for (int k = 0; k < rows; k++)
            out[i * n + j] += data[k * n + i] * data[k * n + j];
    }
}
