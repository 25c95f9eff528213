/* Forward transforms of `lanes` interleaved sequences, for the real type T.

   Stockham's passes go back and forth between two buffers, and need no reordering. Real and imaginary
   parts lie apart, so that the inner loops vectorise, and exchanging them gives the inverse. */

typedef struct { T *re, *im; } NAMED(numbers);
#define NUMBERS NAMED(numbers)

/* `radix` is a constant. `turn` has its roots of unity. */
INLINE void NAMED(butterfly)(int radix, T *re, T *im, const T *turn_re, const T *turn_im) {
    T out_re[7], out_im[7];
    if (radix == 2) {
        out_re[0] = re[0] + re[1], out_im[0] = im[0] + im[1], out_re[1] = re[0] - re[1], out_im[1] = im[0] - im[1];
    } else if (radix == 4) {
        T a_re = re[0] + re[2], a_im = im[0] + im[2], b_re = re[0] - re[2], b_im = im[0] - im[2];
        T c_re = re[1] + re[3], c_im = im[1] + im[3], d_re = re[1] - re[3], d_im = im[1] - im[3];
        out_re[0] = a_re + c_re, out_im[0] = a_im + c_im, out_re[2] = a_re - c_re, out_im[2] = a_im - c_im;
        out_re[1] = b_re + d_im, out_im[1] = b_im - d_re, out_re[3] = b_re - d_im, out_im[3] = b_im + d_re;
    } else {
#pragma unroll
        for (int k = 0; 2 * k < radix; k++) { /* results k and radix - k share their terms */
            T even_re = re[0], even_im = im[0], odd_re = 0, odd_im = 0;
#pragma unroll
            for (int j = 1; 2 * j < radix; j++) {
                T cosine = k ? turn_re[j * k % radix] : 1, sine = turn_im[j * k % radix];
                even_re += cosine * (re[j] + re[radix - j]), even_im += cosine * (im[j] + im[radix - j]);
                if (k)
                    odd_re -= sine * (im[j] - im[radix - j]), odd_im += sine * (re[j] - re[radix - j]);
            }
            out_re[k] = even_re + odd_re, out_im[k] = even_im + odd_im;
            out_re[(radix - k) % radix] = even_re - odd_re, out_im[(radix - k) % radix] = even_im - odd_im;
        }
    }
#pragma unroll
    for (int k = 0; k < radix; k++)
        re[k] = out_re[k], im[k] = out_im[k];
}

/* Splits each of `run` interleaved transforms into `radix` of length `rest`. `skip` steps through the roots. */
INLINE void NAMED(pass)(int radix, long rest, long run, long skip, NUMBERS roots, NUMBERS from, NUMBERS to) {
    T turn_re[7], turn_im[7];
    for (int k = 0; k < radix; k++)
        turn_re[k] = roots.re[k * rest * skip], turn_im[k] = roots.im[k * rest * skip];
    for (long j = 0; j < rest; j++) {
#pragma clang loop vectorize(assume_safety)
        for (long q = 0; q < run; q++) {
            T re[7], im[7];
#pragma unroll
            for (int k = 0; k < radix; k++)
                re[k] = from.re[q + run * (j + k * rest)], im[k] = from.im[q + run * (j + k * rest)];
            NAMED(butterfly)(radix, re, im, turn_re, turn_im);
#pragma unroll
            for (int k = 0; k < radix; k++) {
                T cosine = roots.re[j * k * skip], sine = roots.im[j * k * skip];
                to.re[q + run * (radix * j + k)] = k ? re[k] * cosine - im[k] * sine : re[k];
                to.im[q + run * (radix * j + k)] = k ? re[k] * sine + im[k] * cosine : im[k];
            }
        }
    }
}

/* The length has no prime factor above 7. The result is in `*data`, which may have changed places with `*spare`. */
static void NAMED(transform)(long length, long lanes, NUMBERS roots, NUMBERS *data, NUMBERS *spare) {
    for (long rest = length, skip = 1; rest > 1;) {
        int radix = rest % 4 == 0 ? 4 : rest % 2 == 0 ? 2 : rest % 3 == 0 ? 3 : rest % 5 == 0 ? 5 : 7;
        long run = skip * lanes;
        rest /= radix;
#define PASS(known_radix, known_run) NAMED(pass)(known_radix, rest, known_run, skip, roots, *data, *spare)
        radix == 4 ? run == 1 ? PASS(4, 1) : run == 4 ? PASS(4, 4) : PASS(4, run)
        : radix == 2 ? PASS(2, run) : radix == 3 ? PASS(3, run) : radix == 5 ? PASS(5, run) : PASS(7, run);
        NUMBERS done = *spare;
        *spare = *data, *data = done, skip *= radix;
    }
}

static void NAMED(multiply)(NUMBERS data, NUMBERS by, long length, long lanes) {
    for (long i = 0; i < length; i++) {
        for (long q = i * lanes; q < (i + 1) * lanes; q++) {
            T re = data.re[q], im = data.im[q];
            data.re[q] = re * by.re[i] - im * by.im[i], data.im[q] = re * by.im[i] + im * by.re[i];
        }
    }
}

/* A table has the roots of unity of the padded length, and for a convolution the chirp and its spectrum. */
INLINE NUMBERS NAMED(part)(T *table, long padded, int which) {
    return (NUMBERS){table + 2 * which * padded, table + (2 * which + 1) * padded};
}

/* Bluestein's way makes any length a convolution with a chirp. */
static void NAMED(transform_any)(long length, long padded, long lanes, T *table, NUMBERS *data, NUMBERS *spare) {
    NUMBERS roots = NAMED(part)(table, padded, 0), chirp = NAMED(part)(table, padded, 1);
    if (padded == length)
        return NAMED(transform)(length, lanes, roots, data, spare);
    NAMED(multiply)(*data, chirp, length, lanes);
    memset(data->re + length * lanes, 0, (padded - length) * lanes * sizeof(T));
    memset(data->im + length * lanes, 0, (padded - length) * lanes * sizeof(T));
    NAMED(transform)(padded, lanes, roots, data, spare);
    NAMED(multiply)(*data, NAMED(part)(table, padded, 2), padded, lanes);
    *data = (NUMBERS){data->im, data->re};
    NAMED(transform)(padded, lanes, roots, data, spare);
    *data = (NUMBERS){data->im, data->re};
    NAMED(multiply)(*data, chirp, length, lanes);
}

/* The table and `work`, which has room for four times the padded length, start as zeros. */
EXPORT void NAMED(fill_table)(T *table, long length, long padded, T *work) {
    NUMBERS roots = NAMED(part)(table, padded, 0), chirp = NAMED(part)(table, padded, 1);
    for (long i = 0; 2 * i <= padded; i++) {
        T cosine = cos(2 * M_PI * i / padded), sine = sin(2 * M_PI * i / padded);
        roots.re[(padded - i) % padded] = roots.re[i] = cosine, roots.im[(padded - i) % padded] = sine, roots.im[i] = -sine;
    }
    if (padded == length)
        return;
    NUMBERS data = NAMED(part)(work, padded, 0), spare = NAMED(part)(work, padded, 1);
    for (long i = 0; i < length; i++) {
        double angle = M_PI * (long)((unsigned __int128)i * i % (2 * length)) / length;
        chirp.re[i] = cos(angle), chirp.im[i] = -sin(angle);
        data.re[i] = data.re[(padded - i) % padded] = chirp.re[i] / padded;
        data.im[i] = data.im[(padded - i) % padded] = -chirp.im[i] / padded;
    }
    NAMED(transform)(padded, 1, roots, &data, &spare);
    memcpy(NAMED(part)(table, padded, 2).re, data.re, padded * sizeof(T));
    memcpy(NAMED(part)(table, padded, 2).im, data.im, padded * sizeof(T));
}
