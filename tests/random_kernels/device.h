/* Any compiler can take this, with or without CUDA's headers. */
#if defined(__clang__) && !defined(__global__)
#define KERNEL extern "C" __attribute__((global))
#define SHARED __attribute__((shared))
#define DEVICE static __attribute__((device))
#define READ(name) ((unsigned)__nvvm_read_ptx_sreg_##name())
#define THREAD(axis) READ(tid_##axis)
#define BLOCK(axis) READ(ctaid_##axis)
#define BLOCK_SIZE(axis) READ(ntid_##axis)
#define SYNC() __syncthreads()
#define UNSET = 1 /* Clang by itself takes an unset argument for a path that never runs */
#define SYNC_APART() __nvvm_barrier_sync(0)
#define SHUFFLE(x, lane) __nvvm_shfl_sync_idx_i32(~0u, x, lane, 31)
#define BALLOT(x) __nvvm_vote_ballot_sync(~0u, x)
#define ATOMIC_ADD(place, x) __nvvm_atom_add_gen_i((int *)(place), x)
#define EXCHANGE_IF(place, old, x) __nvvm_atom_cas_gen_i((int *)(place), old, x)
#else
#define KERNEL extern "C" __global__
#define SHARED __shared__
#define DEVICE static __device__
#define THREAD(axis) threadIdx.axis
#define BLOCK(axis) blockIdx.axis
#define BLOCK_SIZE(axis) blockDim.axis
#define SYNC() __syncthreads()
#define UNSET
#define SYNC_APART() __barrier_sync(0)
#define SHUFFLE(x, lane) __shfl_sync(~0u, x, lane, 32)
#ifdef __AMDGCN__
#define BALLOT(x) unsigned(__ballot_sync(~0u, x) >> (__lane_id() & 32))
#else
#define BALLOT(x) __ballot_sync(~0u, x)
#endif
#define ATOMIC_ADD(place, x) atomicAdd(place, x)
#define EXCHANGE_IF(place, old, x) atomicCAS(place, old, x)
#endif
#define INLINE DEVICE inline
#define NOINLINE DEVICE __attribute__((noinline))
