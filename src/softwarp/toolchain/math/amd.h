// For GCN3, a function is our own unless an instruction is within the bounds.
#pragma once

namespace chosen {
using namespace own; // whose names those below hide

INLINE double rsqrt(double x) { return own::rsqrt(x); }
INLINE float rsqrt(float x) {
    bool is_tiny = x < 0x1p-126f; // which the instruction takes for zero
    return __builtin_amdgcn_rsqf(is_tiny ? x * 0x1p24f : x) * (is_tiny ? 0x1p12f : 1);
}
} // namespace chosen

#define F(result, name, parameters, arguments) EXPORT result NAMED(name) parameters { return chosen::name arguments; }
