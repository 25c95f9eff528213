// A library's call is work on the device. Each case is run as those in ../programs are.
#include "../programs/check.h"

#include <csignal>
#include <cublasLt.h>
#include <cublas_v2.h>
#include <cufft.h>
#include <curand.h>
#include <cusolverDn.h>
#include <nccl.h>
#include <sys/mman.h>
#include <sys/wait.h>

extern "C" int cusparseCreate(void *);
static const float ONE = 1, ZERO = 0;

static cublasHandle_t blas(cudaStream_t stream = 0) {
    cublasHandle_t handle;
    OK(cublasCreate(&handle));
    OK(cublasSetStream(handle, stream));
    return handle;
}
static float *floats(int count, float value = 1) {
    float *values = (float *)zeros(count);
    OK(cudaMemcpy(values, std::vector<float>(count, value).data(), count * sizeof value, cudaMemcpyHostToDevice));
    return values;
}
static float fetch(const float *place) {
    float found;
    OK(cudaMemcpy(&found, place, sizeof found, cudaMemcpyDeviceToHost));
    return found;
}
static int square(cublasHandle_t handle, int n, const float *a, int lda, float *c) {
    return cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &ONE, a, lda, a, lda, &ZERO, c, n); // the faulty line
}
__global__ void set(float *place, float value) { *place = value; }
__global__ void count_positive(const float *values, int *count) {
    if (values[threadIdx.x] > 0) atomicAdd(count, 1);
}

CASE(waits_its_turn) {
    cudaStream_t stream = new_stream(cudaStreamNonBlocking);
    float *x = floats(1), factor = 3;
    int *flag = pinned();
    await<<<1, 1, 0, stream>>>(flag);
    set<<<1, 1, 0, stream>>>(x, 5);
    OK(cublasSscal(blas(stream), 1, &factor, x, 1));
    factor = 0, *flag = 1;
    OK(cudaStreamSynchronize(stream));
    EQUAL(fetch(x), 15);
}

CASE(captured) {
    cudaStream_t stream = new_stream();
    cublasHandle_t handle = blas(stream);
    float *x = floats(1, 2), *random = floats(1), *pair = floats(4), norm;
    cufftHandle plan;
    curandGenerator_t generator;
    cudaGraph_t graph;
    cudaGraphExec_t executable;
    OK(cufftPlan1d(&plan, 2, CUFFT_C2C, 1) || cufftSetStream(plan, stream));
    OK(curandCreateGenerator(&generator, CURAND_RNG_PSEUDO_DEFAULT) || curandSetStream(generator, stream));
    OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    OK(cublasSaxpy(handle, 1, &ONE, x, 1, x, 1));
    OK(cufftExecC2C(plan, (cufftComplex *)pair, (cufftComplex *)pair, CUFFT_FORWARD));
    OK(curandGenerateUniform(generator, random, 1));
    OK(cudaStreamEndCapture(stream, &graph) || cudaGraphInstantiate(&executable, graph));
    OK(cufftDestroy(plan) || curandDestroyGenerator(generator));
    EQUAL(fetch(x), 2);
    OK(cudaGraphLaunch(executable, stream));
    float first = fetch(random);
    OK(cudaGraphLaunch(executable, stream));
    TRUE(fetch(x) == 8 && fetch(pair + 2) == 2 && fetch(random) != first);
    OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    EQUAL(cublasSnrm2(handle, 1, x, 1, &norm), CUBLAS_STATUS_EXECUTION_FAILED);
    EQUAL(cudaStreamEndCapture(stream, &graph), cudaErrorStreamCaptureInvalidated);
}

CASE(wrong_leading_dimension) {
    cublasHandle_t handle = blas();
    float *a = floats(16), *c = floats(16);
    OK(square(handle, 4, a, 5, c));
    if (getenv("CHECKED")) return;
    EQUAL(cudaDeviceSynchronize(), cudaErrorIllegalAddress);
    EQUAL(square(handle, 4, a, 4, c), CUBLAS_STATUS_EXECUTION_FAILED);
}

CASE(hosts_matrix) {
    float own[16] = {1};
    OK(square(blas(), 4, floats(16), 4, own));
    EQUAL(cudaDeviceSynchronize(), cudaErrorIllegalAddress);
    EQUAL(own[0], 1);
}

CASE(wild_pivots) {
    cusolverDnHandle_t handle;
    OK(cusolverDnCreate(&handle));
    OK(cusolverDnSgetrs(handle, CUBLAS_OP_N, 2, 1, floats(4), 2, (int *)floats(2), floats(2), 2, zeros()));
    EQUAL(cudaDeviceSynchronize(), cudaErrorLaunchFailure);
}

CASE(results_are_set) {
    float *c;
    int *count = zeros();
    OK(cudaMalloc(&c, 17 * sizeof *c));
    OK(square(blas(), 4, floats(16), 4, c));
    count_positive<<<1, 16>>>(c, count);
    EQUAL(fetch(count), 16);
}

CASE(ends_while_working) { OK(square(blas(), 700, floats(490000), 700, floats(490000))); }

CASE(lacking) {
    void *handle;
    EQUAL(cusparseCreate(&handle), 10);
    EQUAL(cusparseCreate(&handle), 10);
}

// Forks a second rank, with its own device. Gives the communicator in both.
static ncclComm_t two_processes(int *rank) {
    ncclUniqueId id;
    ncclComm_t communicator;
    OK(ncclGetUniqueId(&id));
    *rank = !fork();
    OK(cudaSetDevice(*rank));
    OK(ncclCommInitRank(&communicator, 2, id, *rank));
    return communicator;
}

CASE(ranks_in_processes) {
    int rank, status;
    ncclComm_t communicator = two_processes(&rank);
    float *values = floats(1 << 20, rank + 1);
    OK(ncclAllReduce(values, values, 1 << 20, ncclFloat, ncclSum, communicator, 0));
    EQUAL(fetch(values) + fetch(values + (1 << 20) - 1), 6);
    OK(ncclCommDestroy(communicator));
    if (rank) _exit(0);
    wait(&status);
    OK(status);
}

static ncclComm_t left_alone(float **values) {
    int rank;
    ncclComm_t communicator = two_processes(&rank);
    if (rank) raise(SIGKILL);
    *values = floats(9);
    OK(ncclAllReduce(*values, *values, 9, ncclFloat, ncclSum, communicator, 0));
    return communicator;
}

CASE(dead_rank) {
    float *values;
    left_alone(&values);
    EQUAL(cudaDeviceSynchronize(), cudaErrorLaunchFailure);
}

CASE(dead_rank_and_abort) {
    float *values;
    ncclComm_t communicator = left_alone(&values);
    ncclResult_t error = ncclSuccess;
    while (!error) OK(ncclCommGetAsyncError(communicator, &error));
    EQUAL(error, ncclRemoteError);
    EQUAL(ncclBcast(values, 1, ncclFloat, 0, communicator, 0), ncclRemoteError);
    OK(ncclCommAbort(communicator) || cudaDeviceSynchronize());
}
