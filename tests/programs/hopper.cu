// Clusters and tensor maps, as the host sets them up.
#include "check.h"
#include <cooperative_groups.h>
#include <cuda.h>
#include <cuda/ptx>

__global__ void from_next(int *out) {
    __shared__ int mine;
    auto cluster = cooperative_groups::this_cluster();
    mine = blockIdx.y * gridDim.x + blockIdx.x;
    cluster.sync();
    out[mine] = *cluster.map_shared_rank(&mine, (cluster.block_rank() + 1) % cluster.num_blocks());
    cluster.sync();
}

static cudaError_t in_clusters(dim3 grid, dim3 cluster, int *out, cudaStream_t stream = 0) {
    cudaLaunchAttribute attribute = {cudaLaunchAttributeClusterDimension};
    attribute.val.clusterDim = {cluster.x, cluster.y, cluster.z};
    cudaLaunchConfig_t configuration = {grid, 1, 0, stream, &attribute, 1};
    return cudaLaunchKernelEx(&configuration, from_next, out);
}

CASE(clusters_in_two_dimensions) {
    int *out = zeros(16), expected[] = {1, 4, 3, 6, 5, 0, 7, 2};
    from_next<<<8, 1>>>(out);
    EQUAL(fetch(out + 5), 5);
    OK(in_clusters({4, 2}, {2, 2}, out));
    for (int i = 0; i < 8; i++)
        EQUAL(fetch(out + i), expected[i]);
}

CASE(the_sizes_of_clusters) {
    int *out = zeros(16), can = 0;
    OK(cudaDeviceGetAttribute(&can, cudaDevAttrClusterLaunch, 0));
    TRUE(can);
    EQUAL(in_clusters(6, 4, out), cudaErrorInvalidClusterSize);
    EQUAL(in_clusters(16, 16, out), cudaErrorInvalidClusterSize);
    OK(cudaFuncSetAttribute(from_next, cudaFuncAttributeNonPortableClusterSizeAllowed, 1));
    OK(in_clusters(16, 16, out));
    EQUAL(fetch(out + 14), 15);
    cudaFuncAttributes attributes;
    OK(cudaFuncGetAttributes(&attributes, from_next));
    EQUAL(attributes.nonPortableClusterSizeAllowed, 1);
}

CASE(clusters_in_a_graph) {
    int *out = zeros(4);
    cudaGraph_t graph;
    cudaGraphExec_t executable;
    OK(cudaStreamBeginCapture(cudaStreamPerThread, cudaStreamCaptureModeGlobal));
    OK(in_clusters(4, 2, out, cudaStreamPerThread));
    OK(cudaStreamEndCapture(cudaStreamPerThread, &graph));
    OK(cudaGraphInstantiate(&executable, graph));
    OK(cudaGraphLaunch(executable, 0));
    EQUAL(fetch(out + 3), 2);
}

// Ten pixels of four channels, from the corner (-1, -1) of the first image on, each moved by (1, 0).
__global__ void unfold(const __grid_constant__ CUtensorMap map, int *out) {
    __shared__ alignas(128) int column[40];
    __shared__ uint64_t barrier;
    unsigned to = __cvta_generic_to_shared(column), signal = __cvta_generic_to_shared(&barrier);
    cuda::ptx::mbarrier_init(&barrier, 1);
    asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], 160;" ::"r"(signal));
    asm volatile("cp.async.bulk.tensor.4d.shared::cluster.global.im2col.mbarrier::complete_tx::bytes [%0], [%1, {0, -1, -1, 0}], [%2], {%3, %4};"
                 ::"r"(to), "l"(&map), "r"(signal), "h"((short)1), "h"((short)0) : "memory");
    while (!cuda::ptx::mbarrier_try_wait_parity(&barrier, 0)) {
    }
    memcpy(out, column, sizeof column);
}

CASE(im2col) {
    int images[2][2][3][4], *tensor = zeros(48), *out = zeros(40), corner[] = {-1, -1};
    for (int i = 0; i < 48; i++)
        ((int *)images)[i] = i + 1;
    OK(cudaMemcpy(tensor, images, sizeof images, cudaMemcpyHostToDevice));
    CUtensorMap map;
    cuuint64_t sizes[] = {4, 3, 2, 2}, strides[] = {16, 48, 96};
    cuuint32_t steps[] = {1, 1, 1, 1};
    OK(cuTensorMapEncodeIm2col(&map, CU_TENSOR_MAP_DATA_TYPE_INT32, 4, tensor, sizes, strides, corner, corner, 4, 10, steps, {}, {}, {}, {}));
    unfold<<<1, 1>>>(map, out);
    for (int pixel = 0; pixel < 10; pixel++) {
        int x = pixel % 3, y = pixel / 3 % 2 - 1;
        EQUAL(fetch(out + 4 * pixel + 2), y < 0 ? 0 : images[pixel / 6][y][x][2]);
    }
}

CASE(maps_that_are_refused) {
    CUtensorMap map;
    cuuint64_t sizes[] = {64, 64};
    cuuint32_t steps[] = {1, 1};
    auto encode = [&](int offset, cuuint64_t stride, cuuint32_t width, CUtensorMapSwizzle swizzle = {}) {
        cuuint32_t box[] = {width, 8};
        return cuTensorMapEncodeTiled(&map, CU_TENSOR_MAP_DATA_TYPE_FLOAT32, 2, zeros(4096) + offset, sizes, &stride, box, steps, {}, swizzle, {}, {});
    };
    OK(encode(0, 256, 16, CU_TENSOR_MAP_SWIZZLE_64B));
    EQUAL(encode(1, 256, 16), CUDA_ERROR_INVALID_VALUE);
    EQUAL(encode(0, 260, 16), CUDA_ERROR_INVALID_VALUE);
    EQUAL(encode(0, 256, 6), CUDA_ERROR_INVALID_VALUE);
    EQUAL(encode(0, 256, 260), CUDA_ERROR_INVALID_VALUE);
    EQUAL(encode(0, 256, 32, CU_TENSOR_MAP_SWIZZLE_64B), CUDA_ERROR_INVALID_VALUE);
    EQUAL(encode(0, 256, 32, CU_TENSOR_MAP_SWIZZLE_128B_ATOM_32B), CUDA_ERROR_INVALID_VALUE);
}
