// CUB's device-wide algorithms, which choose their tuning by the kernels' `ptxVersion`.
#include <algorithm>
#include <cstdio>
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#include <numeric>
#include <vector>

int main() {
    const int count = 300007;
    std::vector<unsigned> host(count);
    for (int i = 0; i < count; i++)
        host[i] = i * 2654435761u;
    unsigned *in, *sorted, *sums, *total;
    for (unsigned **each : {&in, &sorted, &sums, &total})
        cudaMallocManaged(each, sizeof(unsigned) * count);
    std::copy(host.begin(), host.end(), in);
    void *room;
    size_t size = 16 << 20;
    cudaMalloc(&room, size);
    if (cub::DeviceRadixSort::SortKeys(room, size, in, sorted, count) || cub::DeviceScan::InclusiveSum(room, size, in, sums, count) ||
        cub::DeviceReduce::Sum(room, size, in, total, count) || cudaDeviceSynchronize())
        return 1;
    std::vector<unsigned> expected(count);
    std::partial_sum(host.begin(), host.end(), expected.begin());
    std::sort(host.begin(), host.end());
    printf("sort %d scan %d sum %d\n", std::equal(host.begin(), host.end(), sorted), std::equal(expected.begin(), expected.end(), sums),
           *total == expected.back());
}
