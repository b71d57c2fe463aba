#include "twin.h"

#include <mpi.h>

enum { VALUES = 20000 };

int main(int count, char **words)
{
    static int values[VALUES];
    int piece = count > 1 ? VALUES : 1;
    MPI_Init(&count, &words);
    for (int step = 0; step < 20; step++) {
        FOR_SECONDS(0.008)
            work(1000);
        for (int at = 0; at < VALUES; at += piece)
            MPI_Allreduce(MPI_IN_PLACE, values + at, piece, MPI_INT, MPI_SUM, MPI_COMM_WORLD); // FAULT
    }
    return MPI_Finalize();
}
