// The twin of bfs_step.cu.
__kernel void bfs_step(__global const int *first_edge, __global const int *edges, __global const char *frontier,
                       __global const char *visited, __global char *next, int n)
{
    int node = (int)get_group_id(0) * (int)get_local_size(0) + (int)get_local_id(0);
    if (node < n && frontier[node]) {
        for (int e = first_edge[node]; e < first_edge[node + 1]; e++) {
            int neighbour = edges[e];
            if (!visited[neighbour])
                next[neighbour] = 1;
        }
    }
}
