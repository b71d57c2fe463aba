// One rank, which needs no launcher, does what its argument says after 1000 messages to itself.
#include <mpi.h>
#include <signal.h>
#include <string.h>
#include <sys/time.h>

static void die(int number)
{
    (void)number;
    raise(SIGKILL);
}

__attribute__((noinline)) static void talk(int count)
{
    for (int i = 0, value = 0; i < count; i++)
        MPI_Sendrecv_replace(&value, 1, MPI_INT, 0, 0, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

// Each message is still in the buffer when its request is started again.
static void restart(void)
{
    enum { BYTES = 100000, COUNT = 3 };
    static char buffer[(COUNT + 1) * BYTES], message[BYTES];
    MPI_Request request;
    MPI_Buffer_attach(buffer, sizeof buffer);
    MPI_Bsend_init(message, BYTES, MPI_BYTE, 0, 0, MPI_COMM_WORLD, &request);
    for (int i = 0; i < COUNT; i++) {
        MPI_Start(&request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
    for (int i = 0; i < COUNT; i++)
        MPI_Recv(message, BYTES, MPI_BYTE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Request_free(&request);
}

static void use_mpi_4(void)
{
#if MPI_VERSION >= 4
    int out[8] = { 0 }, in[8];
    MPI_Request request;
    MPI_Alltoallv_c(out, (MPI_Count[]){ 5 }, (MPI_Aint[]){ 0 }, MPI_INT, in, (MPI_Count[]){ 5 },
                    (MPI_Aint[]){ 0 }, MPI_INT, MPI_COMM_WORLD);
    MPI_Allreduce_init(out, in, 7, MPI_INT, MPI_SUM, MPI_COMM_WORLD, MPI_INFO_NULL, &request);
    for (int i = 0; i < 2; i++) {
        MPI_Start(&request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
    MPI_Request_free(&request);
#endif
}

static void use_partitions(void)
{
#if MPI_VERSION >= 4
    int out[12] = { 0 }, in[12];
    MPI_Request requests[2];
    MPI_Psend_init(out, 4, 3, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_INFO_NULL, &requests[0]);
    MPI_Precv_init(in, 2, 6, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_INFO_NULL, &requests[1]);
    MPI_Start(&requests[0]);
    MPI_Startall(1, &requests[1]);
    MPI_Pready(0, requests[0]);
    MPI_Pready_range(1, 3, requests[0]);
    for (int i = 0; i < 2; i++) {
        MPI_Wait(&requests[i], MPI_STATUS_IGNORE);
        MPI_Request_free(&requests[i]);
    }
#endif
}

static void give_up(MPI_Comm *communicator, int *error, ...)
{
    (void)error;
    MPI_Abort(*communicator, 7);
}

// The first call fails quietly, and the second is fatal.
static void fail(void)
{
    MPI_Errhandler handler;
    MPI_Comm_create_errhandler(give_up, &handler);
    for (int i = 0; i < 2; i++) {
        MPI_Comm_set_errhandler(MPI_COMM_WORLD, i ? handler : MPI_ERRORS_RETURN);
        MPI_Send(&i, 1, MPI_DATATYPE_NULL, 99, 0, MPI_COMM_WORLD);
    }
}

int main(int count, char **arguments)
{
    const char *fate = arguments[1];
    if (!strcmp(fate, "idle"))
        return 0;
    MPI_Init(&count, &arguments);
    talk(400);
    talk(600);
    if (!strcmp(fate, "flood"))
        talk(24000);
    if (!strcmp(fate, "restart"))
        restart();
    if (!strcmp(fate, "mpi-4"))
        use_mpi_4();
    if (!strcmp(fate, "partitions"))
        use_partitions();
    if (!strcmp(fate, "fail"))
        fail();
    if (!strcmp(fate, "abort"))
        MPI_Abort(MPI_COMM_WORLD, 7);
    if (!strcmp(fate, "hang")) {
        signal(SIGALRM, die);
        setitimer(ITIMER_REAL, &(struct itimerval){ .it_value.tv_usec = 200000 }, NULL);
        MPI_Recv(&count, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE); // hangs
    }
    return MPI_Finalize();
}
