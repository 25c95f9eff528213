#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>
#include <cuda/barrier>

namespace cg = cooperative_groups;

__global__ void tiles(const int *data, int *sums_of_8, int *sums_of_64, int *scans) {
    auto block = cg::this_thread_block();
    int i = cg::this_grid().thread_rank();
    sums_of_8[i] = cg::reduce(cg::tiled_partition<8>(block), data[i], cg::plus<int>());
    sums_of_64[i] = cg::reduce(cg::tiled_partition<64>(block), data[i], cg::plus<int>());
    scans[i] = cg::inclusive_scan(cg::tiled_partition<32>(block), data[i]);
}

// Each thread's rank among those of its warp with the same label.
__global__ void ranks(int *labels) {
    int i = cg::this_grid().thread_rank();
    labels[i] = cg::labeled_partition(cg::tiled_partition<32>(cg::this_thread_block()), labels[i]).thread_rank();
}

// The odd values, in any order, with one atomic for each group of threads that found one.
__global__ void compact(const int *data, int *odd, int *count) {
    int value = data[cg::this_grid().thread_rank()], start;
    if (value & 1) {
        auto finders = cg::coalesced_threads();
        if (finders.thread_rank() == 0)
            start = atomicAdd(count, finders.size());
        odd[finders.shfl(start, 0) + finders.thread_rank()] = value;
    }
}

__global__ void reverse_by_group(int *data) {
    __shared__ alignas(16) int tile[128];
    auto block = cg::this_thread_block();
    cg::memcpy_async(block, tile, data + 128 * blockIdx.x, sizeof tile);
    cg::wait(block);
    data[128 * blockIdx.x + threadIdx.x] = tile[127 - threadIdx.x];
}

// Reverses three times, so that the barrier goes through several phases.
__global__ void reverse_by_barrier(int *data) {
    __shared__ alignas(16) int tile[128];
    __shared__ uint64_t room; // since Clang refuses a shared object with a destructor
    auto &barrier = *(cuda::barrier<cuda::thread_scope_block> *)&room;
    auto block = cg::this_thread_block();
    if (threadIdx.x == 0)
        init(&barrier, block.size());
    block.sync();
    for (int round = 0; round < 3; round++) {
        cuda::memcpy_async(block, tile, data + 128 * blockIdx.x, cuda::aligned_size_t<16>(sizeof tile), barrier);
        barrier.arrive_and_wait();
        data[128 * blockIdx.x + threadIdx.x] = tile[127 - threadIdx.x];
        barrier.arrive_and_wait();
    }
}
