// The twin of damped_waves_f64.cu.
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

__kernel void damped_waves_f64(__global const double *time, __global double *out, int n)
{
    int i = (int)get_group_id(0) * (int)get_local_size(0) + (int)get_local_id(0);
    if (i < n)
        out[i] = exp(-0.1 * time[i]) * sin(3.0 * time[i]) + log(1.0 + time[i]);
}
