// A block for each token, whose gates and values lie side by side as halves.
kernel void swiglu_half2(global const half *both, global half *y, int pairs) {
    global const half *gates = both + get_group_id(0) * 4 * pairs;
    for (int i = (int)get_local_id(0); i < pairs; i += (int)get_local_size(0)) {
        float2 gate = vload_half2(i, gates), value = vload_half2(pairs + i, gates);
        vstore_half2(gate / (1 + native_exp(-gate)) * value, get_group_id(0) * pairs + i, y);
    }
}
