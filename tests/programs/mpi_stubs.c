// An MPI of neither binary interface, as the serial builds of solvers bring.
#include <stdio.h>

int MPI_Init(int *count, char ***arguments)
{
    return count || arguments;
}

int MPI_Send(const void *buffer, int count, int type, int destination, int tag, int communicator)
{
    (void)buffer, (void)type, (void)destination, (void)communicator;
    printf("sent %d with tag %d", count, tag);
    return 42;
}

void start(void)
{
    MPI_Init(NULL, NULL);
    printf(", which gave %d\n", MPI_Send(NULL, 3, 0, 0, 5, 0));
}
