// The parts of the C and C++ libraries that device code has, other than math.
#pragma once

#include <assert.h>
#include <ctype.h>
#include <limits.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

extern "C" {
__device__ int printf(const char *, ...);
__device__ void *malloc(size_t) __attribute__((malloc));
__device__ void free(void *);
}

__SOFTWARP_DEVICE void *memcpy(void *target, const void *source, size_t size) { return __builtin_memcpy(target, source, size); }
__SOFTWARP_DEVICE void *memset(void *target, int value, size_t size) { return __builtin_memset(target, value, size); }

// These two are what `assert` and `clock` need of a target.
__SOFTWARP_DEVICE void __assert_fail(const char *condition, const char *file, unsigned line, const char *function) __attribute__((noreturn));
__SOFTWARP_DEVICE long long clock64();
__SOFTWARP_DEVICE clock_t clock() { return clock64(); }

#include <new>

__device__ inline void *operator new(size_t size) { return malloc(size ? size : 1); }
__device__ inline void *operator new[](size_t size) { return malloc(size ? size : 1); }
__device__ inline void *operator new(size_t, void *place) noexcept { return place; }
__device__ inline void *operator new[](size_t, void *place) noexcept { return place; }
__device__ inline void operator delete(void *place) noexcept { free(place); }
__device__ inline void operator delete[](void *place) noexcept { free(place); }
__device__ inline void operator delete(void *place, size_t) noexcept { free(place); }
__device__ inline void operator delete[](void *place, size_t) noexcept { free(place); }
__device__ inline void operator delete(void *, void *) noexcept {}
__device__ inline void operator delete[](void *, void *) noexcept {}

extern "C" __device__ inline __attribute__((noreturn)) void __cxa_pure_virtual() { __builtin_trap(); }
