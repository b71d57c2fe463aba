// One rank posts a receive, sends to itself, waits and sums, as often as its argument says. It prints the
// nanoseconds that a call took.
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

int main(int count, char **arguments)
{
    MPI_Init(&count, &arguments);
    long rounds = strtol(arguments[1], NULL, 10);
    double out[4] = { 0 }, in[4], began = MPI_Wtime();
    for (long round = 0; round < rounds; round++) {
        MPI_Request request;
        MPI_Irecv(in, 4, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD, &request);
        MPI_Send(out, 4, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        MPI_Allreduce(in, out, 4, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    }
    printf("%f ns a call\n", (MPI_Wtime() - began) * 1e9 / 4 / (double)rounds);
    return MPI_Finalize();
}
