// The twin of particles.cu.
typedef struct {
    float x, y, z;
    float vx, vy, vz;
    int bounces;
} Particle;

__kernel void particles(__global Particle *all, float dt, int n)
{
    int i = (int)get_group_id(0) * (int)get_local_size(0) + (int)get_local_id(0);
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
