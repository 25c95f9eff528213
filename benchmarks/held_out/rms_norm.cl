// A block for each row, whose length is known only at run time.
kernel void rms_norm(global const float *x, global const float *weight, global float *y, int columns) {
    global const float *row = x + get_group_id(0) * columns;
    global float *out = y + get_group_id(0) * columns;
    int t = (int)get_local_id(0);
    float squares = 0;
    for (int c = t; c < columns; c += 256)
        squares += row[c] * row[c];
    float scale = rsqrt(work_group_reduce_add(squares) / columns + 1e-5f);
    for (int c = t; c < columns; c += 256)
        out[c] = row[c] * scale * weight[c];
}
