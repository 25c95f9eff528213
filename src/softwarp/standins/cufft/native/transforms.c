/* Fourier transforms along one axis of an array, in both precisions. */
#include "../../routines/native/formats.h"

#define OUTER 3 /* the other axes, and the batch */

/* How the elements of a side are kept. The numbers are also in transforms.py. */
enum form { COMPLEX, REAL, HALF_SPECTRUM };

/* Steps count real numbers. */
struct side { long type, form, step, outer_steps[OUTER]; };
struct sweep {
    long length, padded; /* they differ if the transform is done as a convolution */
    long lanes, is_inverse, outer[OUTER];
    struct side source, target;
};

#define T float
#define NAMED(name) softwarp_s##name
#define STORED_TYPES(F) F(DATA_TYPE_R_32F, float, , ) F(DATA_TYPE_R_16F, _Float16, (float), (_Float16)) F(DATA_TYPE_R_16BF, uint16_t, from_bfloat, to_bfloat)
#include "stockham.h"
#include "sweeps.h"
#undef T
#undef NAMED
#undef STORED_TYPES

#define T double
#define NAMED(name) softwarp_d##name
#define STORED_TYPES(F) F(DATA_TYPE_R_64F, double, , )
#include "stockham.h"
#include "sweeps.h"
