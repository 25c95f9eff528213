/* What BLAS and LAPACK lack, for each of their four types. */
#include "formats.h"

#include <complex.h>

#define CELLS(i, j, rows, columns) for (long j = 0; j < (columns); j++) for (long i = 0; i < (rows); i++)
#pragma STDC CX_LIMITED_RANGE ON

#define T float
#define NAMED(name) softwarp_s##name
#define CONJUGATE(x) (x)
#include "each_type.h"
#include "epilogues.h"
#include "spectra.h"
#undef T
#undef NAMED

#define T double
#define NAMED(name) softwarp_d##name
#include "each_type.h"
#include "epilogues.h"
#include "spectra.h"
#undef T
#undef NAMED
#undef CONJUGATE

#define T float complex
#define NAMED(name) softwarp_c##name
#define CONJUGATE(x) (~(x))
#include "each_type.h"
#undef T
#undef NAMED

#define T double complex
#define NAMED(name) softwarp_z##name
#include "each_type.h"

/* LAPACK would follow any number. Symmetric factors mark their blocks of two by negative ones. */
EXPORT const char *softwarp_require_pivots(const int *pivots, long count, long step, long most, int are_signed) {
    for (long i = 0; i < count; i++) {
        long pivot = are_signed ? __builtin_labs(pivots[i * step]) : pivots[i * step];
        if (pivot < 1 || pivot > most)
            return "a pivot is no row of the matrix. Pass those that the factorisation gave";
    }
    return NULL;
}

EXPORT const char *softwarp_require_lapack(const int *info) {
    return *info < -1000 ? "the host has no memory left for its workspace" : NULL;
}

/* LAPACK takes a NaN for a bad argument, where cuSOLVER fails to converge. */
EXPORT void softwarp_blame_convergence(int *info, int unconverged) { *info = *info < 0 ? unconverged : *info; }
