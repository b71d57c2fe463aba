// Ranks that pass 8 bytes round a ring: mpi_job ROUNDS [kill|abort|fail|nap RANK]
// After the last round, that rank is killed, aborts, or exits with 3; or it naps for a second after the
// first.
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    int rank, ranks;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    const char *fate = argc > 3 && strtol(argv[3], NULL, 10) == rank ? argv[2] : "";
    long token = rank, rounds = strtol(argv[1], NULL, 10);
    for (long round = 0; round < rounds; round++) {
        // Wildcards would catch any message of Sonde's.
        MPI_Sendrecv_replace(&token, 1, MPI_LONG, (rank + 1) % ranks, 0, MPI_ANY_SOURCE, MPI_ANY_TAG,
                             MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        if (round == 0 && strcmp(fate, "nap") == 0)
            sleep(1);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    if (strcmp(fate, "kill") == 0)
        raise(SIGKILL);
    if (strcmp(fate, "abort") == 0)
        MPI_Abort(MPI_COMM_WORLD, 7);
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0)
        printf("token %ld\n", token);
    MPI_Finalize();
    return strcmp(fate, "fail") == 0 ? 3 : 0;
}
