// One query for each head, against its cache of keys and values.
kernel void attention_decode(global const float *queries, global const float *keys, global const float *values, global float *out, int length) {
    local float query[64], scores[1024], halves[128];
    int t = (int)get_local_id(0), head = (int)get_group_id(0);
    keys += head * length * 64, values += head * length * 64;
    if (t < 64)
        query[t] = queries[head * 64 + t] * 0.125f;
    barrier(CLK_LOCAL_MEM_FENCE);
    float most = -INFINITY, sum = 0, mixed = 0;
    for (int i = t; i < length; i += 128) {
        float score = 0;
        for (int d = 0; d < 64; d++)
            score += query[d] * keys[i * 64 + d];
        most = fmax(most, scores[i] = score);
    }
    most = work_group_reduce_max(most);
    for (int i = t; i < length; i += 128)
        sum += scores[i] = native_exp(scores[i] - most);
    sum = work_group_reduce_add(sum);
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int i = t / 64; i < length; i += 2)
        mixed += scores[i] * values[i * 64 + t % 64];
    halves[t] = mixed;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (t < 64)
        out[head * 64 + t] = (halves[t] + halves[t + 64]) / sum;
}
