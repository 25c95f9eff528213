/* softwarp's cuRAND, for the host. It declares only what softwarp supports. */
#ifndef CURAND_H_
#define CURAND_H_

#include <cuda_runtime.h>
#include <library_types.h>

#define CURAND_VER_MAJOR 10
#define CURAND_VER_MINOR 4
#define CURAND_VER_PATCH 0
#define CURAND_VERSION 10400

typedef struct curandGenerator_st *curandGenerator_t;
typedef unsigned int curandDirectionVectors32_t[32];
typedef unsigned long long curandDirectionVectors64_t[64];

#pragma enumerations
#pragma functions curandStatus_t

typedef curandStatus_t curandStatus;
typedef curandRngType_t curandRngType;
#endif
