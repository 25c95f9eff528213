#ifndef CUSOLVER_COMMON_H_
#define CUSOLVER_COMMON_H_

#define CUSOLVER_VER_MAJOR 12
#define CUSOLVER_VER_MINOR 0
#define CUSOLVER_VER_PATCH 0
#define CUSOLVER_VERSION 12000

typedef int cusolver_int_t;

#pragma enumerations
#endif
