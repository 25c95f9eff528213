// The device's math library, which is compiled once to bitcode. Each module takes what it calls.
#include "exact.h"
#include "single.h"
#include "special.h"

#define EXPORT extern "C" __attribute__((visibility("default")))
#define JOIN_NOW(a, b) a##b
#define JOIN(a, b) JOIN_NOW(a, b)
#define NAMED(name) JOIN(name, SUFFIX)

#ifdef __NVPTX__
#include "nvidia.h"
#else
#include "amd.h"
#endif

#define T float
#define SUFFIX f
#include "precision.h"
#define T double
#define SUFFIX
#include "precision.h"
