// Two ranks. Rank 0 computes in a team of two threads before each message, and rank 1 waits for it.
#include "../programs/burn.h"

#include <mpi.h>

enum { MESSAGES = 5, NUMBERS = 256, THREAD_MS = 20 };

KEPT static void compute(void)
{
#pragma omp parallel num_threads(2)
#pragma omp critical
    BURN(THREAD_MS);
}

int main(int argc, char **argv)
{
    int rank, numbers[NUMBERS] = { 0 };
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int i = 0; i < MESSAGES; i++) {
        if (rank == 0) {
            compute();
            MPI_Send(numbers, NUMBERS, MPI_INT, 1, 0, MPI_COMM_WORLD);
        } else {
            MPI_Recv(numbers, NUMBERS, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        }
    }
    MPI_Barrier(MPI_COMM_WORLD);
    return MPI_Finalize();
}
