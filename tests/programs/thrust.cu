#include <thrust/device_vector.h>
#include <thrust/host_vector.h>
#include <thrust/scan.h>
#include <thrust/sort.h>

#include <algorithm>
#include <cstdio>
#include <numeric>
#include <random>
#include <vector>

int main() {
    std::vector<unsigned> expected(1000000), found(expected.size());
    std::generate(expected.begin(), expected.end(), std::mt19937(1));
    thrust::device_vector<unsigned> values = expected;

    thrust::sort(values.begin(), values.end());
    std::sort(expected.begin(), expected.end());
    thrust::copy(values.begin(), values.end(), found.begin());
    printf("sort: %s\n", found == expected ? "right" : "wrong");

    thrust::inclusive_scan(values.begin(), values.end(), values.begin());
    std::partial_sum(expected.begin(), expected.end(), expected.begin());
    thrust::copy(values.begin(), values.end(), found.begin());
    printf("scan: %s\n", found == expected ? "right" : "wrong");
}
