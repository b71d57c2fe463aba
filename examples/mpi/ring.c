// ring [LAPS [NUMBERS]]: passes a token of so many numbers round all ranks.
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

int main(int count, char **words)
{
    MPI_Init(&count, &words);
    int rank, size;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    int laps = count > 1 ? (int)strtol(words[1], NULL, 10) : 10000;
    int numbers = count > 2 ? (int)strtol(words[2], NULL, 10) : 1;
    int next = (rank + 1) % size, previous = (rank + size - 1) % size;

    int *token = calloc(numbers, sizeof *token);
    for (int lap = 0; lap < laps; lap++) {
        if (rank > 0)
            MPI_Recv(token, numbers, MPI_INT, previous, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        token[0]++;
        MPI_Send(token, numbers, MPI_INT, next, 0, MPI_COMM_WORLD);
        if (rank == 0)
            MPI_Recv(token, numbers, MPI_INT, previous, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
    if (rank == 0)
        printf("the token was passed %d times\n", token[0]);
    free(token);
    MPI_Finalize();
    return 0;
}
