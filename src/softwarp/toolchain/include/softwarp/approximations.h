// The fast forms of math functions, from each target's few instructions.
#pragma once

// glibc declares these names too, for its own use, so ours need other ones.
#define __sinf __softwarp_sinf
#define __cosf __softwarp_cosf
#define __tanf __softwarp_tanf
#define __tanhf __softwarp_tanhf
#define __sincosf __softwarp_sincosf
#define __expf __softwarp_expf
#define __exp10f __softwarp_exp10f
#define __log2f __softwarp_log2f
#define __logf __softwarp_logf
#define __log10f __softwarp_log10f
#define __powf __softwarp_powf

__SOFTWARP_DEVICE float __tanf(float x) { return __fdividef(__sinf(x), __cosf(x)); }
__SOFTWARP_DEVICE float __tanhf(float x) { return tanhf(x); }
__SOFTWARP_DEVICE void __sincosf(float x, float *sine, float *cosine) { *sine = __sinf(x), *cosine = __cosf(x); }
__SOFTWARP_DEVICE float __expf(float x) { return __softwarp_exp2f(x * float(M_LOG2E)); }
__SOFTWARP_DEVICE float __exp10f(float x) { return __softwarp_exp2f(x * float(M_LN10 / M_LN2)); }
__SOFTWARP_DEVICE float __logf(float x) { return __log2f(x) * float(M_LN2); }
__SOFTWARP_DEVICE float __log10f(float x) { return __log2f(x) * float(M_LN2 / M_LN10); }
__SOFTWARP_DEVICE float __powf(float x, float y) { return __softwarp_exp2f(y * __log2f(x)); }
