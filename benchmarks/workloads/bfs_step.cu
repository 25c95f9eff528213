// One level of a breadth-first search, as in Rodinia.
extern "C" __global__ void bfs_step(const int *first_edge, const int *edges, const char *frontier,
                                    const char *visited, char *next, int n)
{
    int node = blockIdx.x * blockDim.x + threadIdx.x;
    if (node < n && frontier[node]) {
        for (int e = first_edge[node]; e < first_edge[node + 1]; e++) {
            int neighbour = edges[e];
            if (!visited[neighbour])
                next[neighbour] = 1;
        }
    }
}
