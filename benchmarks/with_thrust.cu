// Sorts, scans and reduces 20,000 elements.
#include <thrust/device_vector.h>
#include <thrust/scan.h>
#include <thrust/sort.h>
#include <vector>

#ifndef ATTEMPT
#define ATTEMPT 0
#endif
__device__ int attempt = ATTEMPT;

int main() {
    const long long count = 20000;
    std::vector<int> shuffled(count);
    for (int i = 0; i < count; i++) shuffled[i] = i * 7919 % count;
    thrust::device_vector<int> values(shuffled.begin(), shuffled.end());
    thrust::sort(values.begin(), values.end());
    thrust::inclusive_scan(values.begin(), values.end(), values.begin());
    return thrust::reduce(values.begin(), values.end(), 0ll) != (count - 1) * count * (count + 1) / 6;
}
