#include <cub/block/block_radix_sort.cuh>
#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>

constexpr int THREADS = 128, ITEMS = 4;

template <class Operation> __device__ void on_own_items(int *data, Operation operation) {
    int *own = data + (blockIdx.x * THREADS + threadIdx.x) * ITEMS, items[ITEMS];
    for (int i = 0; i < ITEMS; i++)
        items[i] = own[i];
    operation(items);
    for (int i = 0; i < ITEMS; i++)
        own[i] = items[i];
}

__global__ void sort(int *data) {
    using Sort = cub::BlockRadixSort<int, THREADS, ITEMS>;
    __shared__ Sort::TempStorage storage;
    on_own_items(data, [&](auto &items) { Sort(storage).Sort(items); });
}

template <cub::BlockScanAlgorithm algorithm> __global__ void scan(int *data) {
    using Scan = cub::BlockScan<int, THREADS, algorithm>;
    __shared__ typename Scan::TempStorage storage;
    on_own_items(data, [&](auto &items) { Scan(storage).InclusiveSum(items, items); });
}
template __global__ void scan<cub::BLOCK_SCAN_RAKING>(int *);
template __global__ void scan<cub::BLOCK_SCAN_WARP_SCANS>(int *);

__global__ void reduce(const double *data, double *sums, int valid) {
    using Reduce = cub::BlockReduce<double, THREADS>;
    __shared__ Reduce::TempStorage storage;
    double sum = Reduce(storage).Sum(data[blockIdx.x * THREADS + threadIdx.x], valid);
    if (threadIdx.x == 0)
        sums[blockIdx.x] = sum;
}
