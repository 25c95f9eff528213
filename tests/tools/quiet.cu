// Correct kernels that could be taken for faulty ones. The format is that of faults.cu.

//== none exited_threads
__shared__ int s[128];
if (t >= 40) return;
s[t] = t;
__syncthreads();
out[t] = s[39 - t];

//== none same_value blocks=2
__shared__ int s;
s = n;
out[0] = 1;
__syncthreads();
in[i] = s;

//== none only_the_writer_uses_it
__shared__ int s[2];
if (t == 0) s[in[0]] = in[7];
int v = in[t];
if (t == 0) v = s[0];
out[t] = v;

//== none hoisted_out_of_a_loop
__shared__ int s[2];
if (t == 70) s[in[0]] = in[7];
int v = 0;
for (int k = 0; k < n; k++)
    if (t + n * in[k] == 70) v += s[0];
out[t] = v;

//== none lock_for_every_thread blocks=3 only=ptx
while (atomicCAS(out, 0, 1)) {}
__threadfence();
out[1] += t;
__threadfence();
atomicExch(out, 0);

//== none lock_released_by_a_store blocks=5
if (t == 0) {
    while (atomicCAS(out, 0, 1)) {}
    __threadfence();
}
__syncthreads();
out[t + 1] += 1;
__syncthreads();
if (t == 0) {
    __threadfence();
    *(volatile int *)out = 0;
}

//== none chain_of_blocks blocks=6
volatile int *turn = out;
if (t == 0) {
    while (*turn != 5 - blockIdx.x) {}
    __threadfence();
}
__syncthreads();
in[t] += blockIdx.x;
__threadfence();
__syncthreads();
if (t == 0) *turn = 6 - blockIdx.x;

//== none flag_in_shared_memory
__shared__ int data, flag;
if (t == 0) flag = 0;
__syncthreads();
if (t == 64) {
    data = n;
    __threadfence_block();
    *(volatile int *)&flag = 1;
} else if (t == 0) {
    while (!*(volatile int *)&flag) {}
    __threadfence_block();
    out[0] = data;
}

//== none lockstep only=gcn3 block=64
__shared__ volatile int s[64];
s[t] = in[t];
out[t] = s[t ^ 1];

//== none maximum_by_compare_and_swap blocks=2
int old = *(volatile int *)out, seen;
do seen = old, old = atomicCAS(out, seen, max(seen, in[i]));
while (old != seen);

//== none maximum_from_a_plain_first_read blocks=2
int old = *out, seen;
do seen = old, old = atomicCAS(out, seen, max(seen, in[i]));
while (old != seen);

//== none half_set_vector
if (t < 64) unset[2 * t] = t;
__syncthreads();
((long long *)out)[t] = ((long long *)unset)[t % 64];

//== none named_barriers only=ptx
__shared__ int s[64];
if (t >= 64) {
    s[t - 64] = in[t];
    asm volatile("bar.arrive 1, 128;" ::: "memory");
} else {
    asm volatile("bar.sync 1, 128;" ::: "memory");
    out[t] = s[63 - t];
}
