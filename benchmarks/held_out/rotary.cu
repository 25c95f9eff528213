// Rotary embeddings. A block takes a token, and finds heads by division.
extern "C" __global__ void rotary(const float *x, const float *angles, const int *positions, float *y, int heads, int turns) {
    int token = blockIdx.x;
    const float *table = angles + positions[token] * 2 * turns;
    for (int i = threadIdx.x; i < heads * turns; i += blockDim.x) {
        int head = i / turns, turn = i % turns, at = (token * heads + head) * 2 * turns + turn;
        float cosine = table[turn], sine = table[turns + turn], a = x[at], b = x[at + turns];
        y[at] = a * cosine - b * sine;
        y[at + turns] = b * cosine + a * sine;
    }
}
