// Rotary embeddings. A block takes a token, and finds heads by division.
kernel void rotary(global const float *x, global const float *angles, global const int *positions, global float *y, int heads, int turns) {
    int token = (int)get_group_id(0);
    global const float *table = angles + positions[token] * 2 * turns;
    for (int i = (int)get_local_id(0); i < heads * turns; i += (int)get_local_size(0)) {
        int head = i / turns, turn = i % turns, at = (token * heads + head) * 2 * turns + turn;
        float cosine = table[turn], sine = table[turns + turn], a = x[at], b = x[at + turns];
        y[at] = a * cosine - b * sine;
        y[at + turns] = b * cosine + a * sine;
    }
}
