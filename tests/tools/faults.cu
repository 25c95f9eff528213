// Each case is a faulty kernel and its clean twin: `[[faulty | clean]]` marks where they differ.
// A heading gives the kind, the name, and any of: blocks=, block=, shared=, only= (a target).
// A finding must be at a line that ends in `//!`, and a race must have both of them.
//
// The kernels get `in` (256 ints, counting up), `out` (256 zeros), `unset` (256 ints from `empty`),
// `freed`, and `n` (256). `t` is threadIdx.x and `i` the index in the grid. Blocks have 128 threads.

__constant__ int table[8] = {1, 2, 3, 4, 5, 6, 7, 8};
__device__ int counters[4];
__device__ __noinline__ int fetch(const int *p, int k) {
    return p[k]; //! in_a_callee
}

//== out-of-bounds read_one_past blocks=2
out[i] = in[ [[i + 1 | i]] ]; //!

//== out-of-bounds read_one_before blocks=2
out[i] = in[ [[i - 1 | i]] ]; //!

//== out-of-bounds no_guard blocks=3
if ([[true | i < n]])
    out[i] = 1; //!

//== out-of-bounds last_byte
if (t == 5)
    ((char *)out)[4 * n - [[0 | 1]] ] = 1; //!

//== out-of-bounds vector_past
int4 v = ((int4 *)in)[t % 64 + [[1 | 0]] ]; //!
out[t] = v.x + v.y + v.z + v.w;

//== out-of-bounds atomic_past
atomicAdd(&out[in[t] * 2 + [[2 | 1]] ], 1); //!

//== out-of-bounds null_pointer
int *p = n > [[1 | 1000]] ? (int *)(size_t)in[0] : in;
out[t] = p[t]; //!

//== out-of-bounds unsigned_wrap
unsigned k = t;
if ([[n | k > 0]])
    out[t] = in[k - 1]; //!

//== out-of-bounds in_a_callee
out[t] = fetch(in, 2 * t + [[2 | 1]]);

//== out-of-bounds shared_past
__shared__ int s[128];
s[t + [[1 | 0]] ] = t; //!
__syncthreads();
out[t] = s[t | 1];

//== out-of-bounds shared_neighbour only=ptx
__shared__ int a[128], b[128];
a[t] = b[t] = t;
__syncthreads();
out[t] = a[ [[t + 1 | 127 - t]] ] //!
         + b[127 - t];

//== out-of-bounds dynamic_shared shared=256
extern __shared__ int dynamic[];
if ([[true | t < 64]])
    dynamic[t] = t; //!
__syncthreads();
out[t] = dynamic[t % 64];

//== out-of-bounds constant_past
out[t] = table[t % [[9 | 8]] ]; //!

//== out-of-bounds variable_past
atomicAdd(&counters[t % [[5 | 4]] ], 1); //!

//== out-of-bounds local_past
int a[80];
for (int k = 0; k < 80; k++) a[(k + t) % 80] = in[k];
out[t] = a[in[ [[t % 2 * 90 | t % 80]] ]]; //!

//== out-of-bounds local_one_before only=ptx
int a[16];
for (int k = 0; k < 16; k++) a[(k + t) % 16] = in[k];
out[t] = a[in[t % 16] - [[1 | 0]] ]; //!

//== out-of-bounds heap_past only=ptx
volatile int *p = (int *)malloc(16);
p[ [[4 | 3]] ] = t; //!
free((void *)p);

//== use-after-free read_freed
out[t] = [[freed | in]][t]; //!

//== use-after-free write_freed
[[freed | out]][t] = t; //!

//== use-after-free heap_freed only=ptx
volatile int *p = (int *)malloc(16);
[[free((void *)p); | ]]
p[1] = t; //!
[[ | free((void *)p);]]

//== use-after-free freed_twice only=ptx
volatile int *volatile p = (int *)malloc(16);
p[0] = 1, free((void *)p);
[[free((void *)p); | ]] //!

//== leak never_freed only=ptx
volatile int *p = (int *)malloc(16); //!
p[0] = t;
[[ | free((void *)p);]]

//== misaligned wide_load only=ptx
long long v = *(long long *)(in + [[1 | 2]] + t / 2 * 2); //!
out[t] = v + (v >> 32);

//== misaligned word_store only=ptx
*(int *)((char *)out + [[2 | 4]] + 4 * t) = t; //!

//== misaligned atomic
atomicAdd((unsigned long long *)(out + [[1 | 2]]), 1); //!

//== race no_barrier
__shared__ int s[128];
s[t] = 0;
__syncthreads();
s[t] = in[t]; //!
[[ | __syncthreads();]]
out[t] = s[127 - t]; //!

//== race overwritten_too_soon
__shared__ int s[128];
s[t] = t;
__syncthreads();
int v = s[127 - t]; //!
[[ | __syncthreads();]]
s[t] = v + 1; //!
__syncthreads();
out[t] = s[t ^ 1];

//== race lost_update
[[out[0] += in[t]; | atomicAdd(out, in[t]);]] //!

//== race different_values blocks=2
out[0] = [[t | n]]; //!

//== race between_blocks blocks=2
out[i] = i; //!
__syncthreads();
in[i] = out[ [[(i + 128) % 256 | i ^ 1]] ]; //!

//== race cleared_by_one_block blocks=2
if ([[i == 0 | false]])
    out[0] = n; //!
__syncthreads();
atomicAdd(out, 1); //!

//== race between_lanes only=ptx block=32
__shared__ int s[32];
s[t] = in[t]; //!
[[ | __syncwarp();]]
out[t] = s[t ^ 1]; //!

//== race across_a_vote only=ptx block=32
__shared__ int s[32];
s[t] = in[t]; //!
int all = __all_sync(~0u, t < n);
[[ | __syncwarp();]]
out[t] = s[t ^ 1] + all; //!

//== race halves_of_a_warp only=ptx block=32
__shared__ int s[32];
s[t] = in[t]; //!
__syncwarp(t < 16 ? 0xFFFF : 0xFFFF0000);
out[t] = s[t ^ [[16 | 8]] ]; //!

//== race read_by_two only=ptx block=32
volatile int zero = 0;
int v = out[t];
v += out[t + 1]; //!
[[ | __syncwarp();]]
out[t + zero] = v + 1; //!

//== race bytes
char *bytes = (char *)out;
bytes[t] = t + 1; //!
in[t] = bytes[ [[(t + 64) % 128 | t + 128]] ]; //!

//== race an_early_byte_of_a_word blocks=3 block=1
char *bytes = (char *)out;
if (i < 2)
    bytes[i] = n + 1; //!
else
    in[0] = bytes[ [[0 | 2]] ]; //!

//== race no_fence_before_the_flag blocks=2 block=1
if (i == 0) {
    out[1] = n; //!
    [[ | __threadfence();]]
    atomicExch(out, 1);
} else {
    while (!atomicAdd(out, 0)) {}
    __threadfence();
    in[0] = out[1]; //!
}

//== race fence_of_the_block blocks=2 block=1 only=ptx
if (i == 1) {
    out[1] = n; //!
    [[__threadfence_block | __threadfence]]();
    *(volatile int *)out = 1;
} else {
    while (!*(volatile int *)out) {}
    __threadfence();
    in[0] = out[1]; //!
}

//== race atomics_of_the_block blocks=2 only=ptx
[[atomicAdd_block | atomicAdd]](out, 1); //!

//== race two_locks blocks=4 block=1
int *lock = out + [[i % 2 | 0]];
while (atomicCAS(lock, 0, 1)) {}
__threadfence();
out[8] += i + 1; //!
__threadfence();
atomicExch(lock, 0);

//== race last_block_sums blocks=2
__shared__ bool is_last;
out[i] = i + 1; //!
__threadfence();
[[ | __syncthreads();]]
if (t == 0) is_last = atomicAdd(&in[0], 1) == 1;
__threadfence();
__syncthreads();
if (is_last) in[t + 1] = out[t] + out[t + 128]; //!

//== uninitialized global
out[t] = [[unset | in]][t]; //!

//== uninitialized accumulated
[[ | unset[t] = 0;]]
[[ | __syncthreads();]]
unset[t ^ 1] += in[t]; //!

//== uninitialized atomic_on_unset
atomicAdd([[unset | out]], 1); //!

//== uninitialized half_of_shared
__shared__ int s[128];
if (t < [[64 | 128]]) s[t] = t;
__syncthreads();
out[t] = s[127 - t]; //!

//== uninitialized of_an_earlier_block blocks=2
__shared__ int s[128];
if (blockIdx.x < [[1 | 2]]) s[t] = t;
__syncthreads();
out[i] = s[127 - t]; //!

//== uninitialized local
int a[80];
for (int k = 0; k < [[n / 4 | 80]]; k++) a[k] = in[k];
out[t] = a[in[t % 80]]; //!

//== uninitialized in_a_branch
if (t < 64) unset[t] = t;
__syncthreads();
if (unset[t % [[65 | 64]] ] > 3) //!
    out[t] = 1;

//== uninitialized loaded_but_not_always_used
if (t < 64) unset[t] = t;
__syncthreads();
int v = ((volatile int *)unset)[t]; //!
out[t] = t < [[65 | 64]] ? v + 1 : n;

//== barrier two_barriers
if (t < [[64 | n]]) {
    out[t] = 1;
    __syncthreads(); //!
    out[t] += in[t];
} else {
    atomicAdd(&out[t], 2);
    __syncthreads(); //!
    atomicMax(&out[t], in[t]);
}

//== barrier not_in_the_mask only=ptx block=32
out[t] = __shfl_sync([[0xFFFF | ~0u]], in[t], 0); //!

//== barrier two_masks only=ptx block=32
out[t] = __ballot_sync(t < 16 ? [[~0u | 0xFFFF]] : 0xFFFF0000, in[t] & 1); //!

//== barrier deadlock only=ptx
if (t % 32 < 16)
    __syncwarp([[~0u | 0xFFFF]]); //!
__syncthreads();
out[t] = 1;
