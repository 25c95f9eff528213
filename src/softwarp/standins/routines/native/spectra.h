/* For eigenvalues and singular values of the real type T. */

/* Of the ascending values from `first` to before `last`, keeps those within the bounds, if there are any. */
EXPORT void NAMED(select_pairs)(long *count, T *values, char *vectors, long pitch, long size, long first, long last,
                                const T *bounds) {
    *count = 0;
    for (long i = first; i < last; i++) {
        if (bounds && !(bounds[0] < values[i] && values[i] <= bounds[1]))
            continue;
        memmove(vectors + *count * pitch, vectors + i * pitch, size);
        values[(*count)++] = values[i];
    }
}

EXPORT void NAMED(append_norm)(double **cursor, const T *values, long count) {
    double norm = 0;
    for (long i = 0; i < count; i++)
        norm = hypot(norm, values[i]);
    *(*cursor)++ = norm;
}
