// y = A * x in double precision, one row for each thread, as in PolyBench.
extern "C" __global__ void matvec_f64(const double *a, const double *x, double *y, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) {
        y[i] = 0;
        for (int j = 0; j < n; j++)
            y[i] += a[i * n + j] * x[j];
    }
}
