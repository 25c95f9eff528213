// The twin of matvec_f64.cu.
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

__kernel void matvec_f64(__global const double *a, __global const double *x, __global double *y, int n)
{
    int i = (int)get_group_id(0) * (int)get_local_size(0) + (int)get_local_id(0);
    if (i < n) {
        y[i] = 0;
        for (int j = 0; j < n; j++)
            y[i] += a[i * n + j] * x[j];
    }
}
