// One step for an array of structs, which bounce off a floor.
typedef struct {
    float x, y, z;
    float vx, vy, vz;
    int bounces;
} Particle;

extern "C" __global__ void particles(Particle *all, float dt, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n)
        return;
    Particle p = all[i];
    p.vy -= 8.0f * dt;
    p.x += p.vx * dt;
    p.y += p.vy * dt;
    p.z += p.vz * dt;
    if (p.y < 0.0f) {
        p.y = -p.y;
        p.vy = -p.vy;
        p.bounces++;
    }
    all[i] = p;
}
