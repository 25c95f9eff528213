// Adds each token's gradient to its row of the table, with float atomics.
kernel void embedding_grad(global const float *gradients, global const int *tokens, global float *table, int count, int width) {
    int i = (int)get_global_id(0);
    if (i < count) {
        volatile global int *place = (volatile global int *)&table[tokens[i / width] * width + i % width];
        int old = *place, seen;
        while ((seen = atomic_cmpxchg(place, old, as_int(as_float(old) + gradients[i]))) != old)
            old = seen;
    }
}
