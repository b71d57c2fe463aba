// Three ranks in a line, as a grid and as a graph. Those at its ends have MPI_PROC_NULL for a neighbour.
#include <mpi.h>

int main(int argc, char **argv)
{
    int out[16] = { 0 }, in[16];
    MPI_Init(&argc, &argv);
    MPI_Comm line, graph, alone;
    MPI_Cart_create(MPI_COMM_WORLD, 2, (int[]){ 1, 3 }, (int[]){ 0, 0 }, 0, &line);
    MPI_Neighbor_alltoall(out, 3, MPI_INT, in, 3, MPI_INT, line);

#ifdef MPICH
    int sides[2];
    MPI_Cart_shift(line, 1, 1, &sides[0], &sides[1]);
    MPI_Dist_graph_create_adjacent(line, 2, sides, (int[]){ 1, 1 }, 2, sides, (int[]){ 1, 1 }, MPI_INFO_NULL,
                                   0, &graph);
#else // Open MPI crashes on such a graph
    MPI_Cart_sub(line, (int[]){ 0, 1 }, &graph);
#endif
    // 5 go to the left and 7 to the right.
    MPI_Neighbor_alltoallv(out, (int[]){ 5, 7 }, (int[]){ 0, 8 }, MPI_INT, in, (int[]){ 7, 5 },
                           (int[]){ 0, 8 }, MPI_INT, graph);

    MPI_Cart_sub(line, (int[]){ 1, 0 }, &alone);
    MPI_Neighbor_allgather(out, 2, MPI_INT, in, 2, MPI_INT, alone);
    MPI_Request request;
    MPI_Ineighbor_allgather(out, 2, MPI_INT, in, 2, MPI_INT, line, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    return MPI_Finalize();
}
