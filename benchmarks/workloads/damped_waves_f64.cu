// Transcendental functions in double precision.
extern "C" __global__ void damped_waves_f64(const double *time, double *out, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n)
        out[i] = exp(-0.1 * time[i]) * sin(3.0 * time[i]) + log(1.0 + time[i]);
}
