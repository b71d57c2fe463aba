// The ranks have equal work, and each in turn has data that the other needs to start.
#include "twin.h"

#include <mpi.h>

int main(int count, char **words)
{
    int rank, token = 0, is_mended = count > 1;
    MPI_Init(&count, &words);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int step = 0; step < (is_mended ? 24 : 12); step++) {
        for (int sender = 0; sender < 2; sender++) {
            if (rank != sender) {
                MPI_Recv(&token, 1, MPI_INT, sender, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE); // FAULT
                continue;
            }
            work(is_mended ? 0 : 10000000);
            MPI_Send(&token, 1, MPI_INT, !sender, 0, MPI_COMM_WORLD);
        }
        FOR_SECONDS(is_mended ? 0.01 : 0)
            work(1000);
    }
    return MPI_Finalize();
}
