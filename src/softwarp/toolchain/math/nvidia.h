// For PTX, a function is the first that exists of: an approximation, libdevice's, and our own.
#pragma once

namespace approximate {
#ifdef FAST_MATH
INLINE float sinf(float x) { return __nvvm_sin_approx_ftz_f(x); }
INLINE float cosf(float x) { return __nvvm_cos_approx_ftz_f(x); }
INLINE float tanf(float x) { return __nvvm_div_approx_ftz_f(sinf(x), cosf(x)); }
INLINE float exp2f(float x) { return __nvvm_ex2_approx_ftz_f(x); }
INLINE float expf(float x) { return exp2f(x * float(LOG2_E.high)); }
INLINE float exp10f(float x) { return exp2f(x * float(LN_10.high * LOG2_E.high)); }
INLINE float log2f(float x) { return __nvvm_lg2_approx_ftz_f(x); }
INLINE float logf(float x) { return log2f(x) * float(LN_2.high); }
INLINE float log10f(float x) { return log2f(x) * float(LN_2.high * LOG10_E.high); }
INLINE float powf(float x, float y) { return exp2f(y * log2f(x)); }
#endif
INLINE float rsqrtf(float x) { return __nvvm_rsqrt_approx_f(x); } // which is within the bounds
} // namespace approximate

#ifdef LIBDEVICE
#define PRECISE(result, name, parameters, arguments)                                               \
    extern "C" result JOIN(__nv_, NAMED(name)) parameters;                                         \
    INLINE result NAMED(name) parameters { return JOIN(__nv_, NAMED(name)) arguments; }
#else
#define PRECISE(result, name, parameters, arguments) INLINE result NAMED(name) parameters { return own::name arguments; }
#endif

// A name in a namespace hides those in the namespaces that it uses.
namespace precise {}
namespace approximate {
using namespace precise;
}

#define F(result, name, parameters, arguments)                                                     \
    namespace precise {                                                                            \
    PRECISE(result, name, parameters, arguments)                                                   \
    }                                                                                              \
    EXPORT result NAMED(name) parameters { return approximate::NAMED(name) arguments; }
