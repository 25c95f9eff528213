// Without an architecture, cooperative groups names the intrinsics of sm_90. The host calls none.
#pragma once

#ifndef __CUDA_ARCH__
__device__ dim3 __clusterDim(), __clusterIdx(), __clusterGridDimInClusters(), __clusterRelativeBlockIdx();
__device__ unsigned __clusterDimIsSpecified(), __clusterRelativeBlockRank(), __clusterSizeInBlocks();
__device__ void __cluster_barrier_arrive(), __cluster_barrier_wait();
__device__ unsigned __cluster_query_shared_rank(const void *place);
__device__ void *__cluster_map_shared_rank(const void *place, unsigned rank);
#endif
