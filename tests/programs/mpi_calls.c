// Three ranks use MPI in every way whose counting is special. Each prints a sum of all that it received.
// tests/hpc_library/test_mpi.py has the arithmetic.
#include <mpi.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#define WORLD MPI_COMM_WORLD

enum { RANKS = 3, ROOM = 512, THREADS = 3, ROUNDS = 20 };

static int rank, right, left;
static int out[ROOM], in[ROOM];
static unsigned long sum;

static void add_up(void)
{
    for (int i = 0; i < ROOM; i++)
        sum = sum * 31 + (unsigned)in[i];
}

static void blocking(void)
{
    MPI_Status status;
    for (int round = 0; round < 10; round++) {
        MPI_Send(out, 25, MPI_INT, right, round, WORLD); // the ring's send
        MPI_Recv(in, ROOM, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD,
                 round % 2 ? MPI_STATUS_IGNORE : &status);
    }
    sum += (unsigned)(status.MPI_SOURCE + 10 * status.MPI_TAG);
    MPI_Send(out, 99, MPI_INT, MPI_PROC_NULL, 0, WORLD);
    MPI_Recv(in, 99, MPI_INT, MPI_PROC_NULL, 0, WORLD, MPI_STATUS_IGNORE);

    MPI_Datatype strided;
    MPI_Type_vector(4, 3, 5, MPI_INT, &strided);
    MPI_Type_commit(&strided);
    MPI_Sendrecv(out, 2, strided, right, 1, in, ROOM, MPI_INT, left, 1, WORLD, MPI_STATUS_IGNORE);
    MPI_Type_free(&strided);
    add_up();
}

// More than a table of requests starts with, and each way to end them.
static void non_blocking(void)
{
    enum { COUNT = 100 };
    MPI_Request requests[2 * COUNT];
    for (int way = 0; way < 4; way++) {
        for (int i = 0; i < COUNT; i++)
            MPI_Irecv(&in[4 * i], 4, MPI_INT, i % 2 ? left : MPI_ANY_SOURCE, i, WORLD, &requests[i]);
        for (int i = 0; i < COUNT; i++)
            MPI_Isend(&out[i], 3, MPI_INT, right, i, WORLD, &requests[COUNT + i]);
        int index, count = 0, indices[2 * COUNT], is_done = 0;
        if (way == 0)
            MPI_Waitall(2 * COUNT, requests, MPI_STATUSES_IGNORE);
        for (int i = 0; way == 1 && i <= 2 * COUNT; i++)
            MPI_Waitany(2 * COUNT, requests, &index, MPI_STATUS_IGNORE);
        while (way == 2 && count != MPI_UNDEFINED)
            MPI_Testsome(2 * COUNT, requests, &count, indices, MPI_STATUSES_IGNORE);
        while (way == 3 && !is_done)
            MPI_Testall(2 * COUNT, requests, &is_done, MPI_STATUSES_IGNORE);
        add_up();
    }
    MPI_Irecv(in, 1, MPI_INT, left, 999, WORLD, requests);
    MPI_Cancel(requests);
    MPI_Wait(requests, MPI_STATUS_IGNORE);
}

static void persistent_and_matched(void)
{
    MPI_Request requests[2];
    MPI_Recv_init(in, ROOM, MPI_INT, left, 2, WORLD, &requests[0]);
    MPI_Send_init(out, 7, MPI_INT, right, 2, WORLD, &requests[1]);
    for (int round = 0; round < 5; round++) {
        MPI_Start(&requests[0]);
        MPI_Startall(1, &requests[1]);
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    }
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    MPI_Request_free(&requests[0]);
    MPI_Request_free(&requests[1]);

    MPI_Message message;
    MPI_Issend(out, 9, MPI_INT, right, 3, WORLD, requests);
    MPI_Mprobe(MPI_ANY_SOURCE, 3, WORLD, &message, MPI_STATUS_IGNORE);
    MPI_Mrecv(in, ROOM, MPI_INT, &message, MPI_STATUS_IGNORE);
    MPI_Wait(requests, MPI_STATUS_IGNORE);
    add_up();
}

// What the standard says is ignored is nonsense here.
static void collectives(void)
{
    int counts[RANKS] = { 1, 2, 3 }, places[RANKS] = { 0, 10, 20 },
        own[RANKS] = { rank + 1, rank + 1, rank + 1 };
    MPI_Datatype none = MPI_DATATYPE_NULL;
    MPI_Allreduce(MPI_IN_PLACE, in, 6, MPI_INT, MPI_MAX, WORLD);
    MPI_Bcast(in, 11, MPI_INT, 1, WORLD);
    MPI_Reduce(out, in, 2, MPI_INT, MPI_SUM, 2, WORLD);
    if (rank == 0) {
        MPI_Gatherv(MPI_IN_PLACE, 77, none, in, counts, places, MPI_INT, 0, WORLD);
        MPI_Scatter(out, 5, MPI_INT, MPI_IN_PLACE, 77, none, 0, WORLD);
    } else {
        MPI_Gatherv(out, rank + 1, MPI_INT, NULL, NULL, NULL, none, 0, WORLD);
        MPI_Scatter(NULL, 77, none, in, 5, MPI_INT, 0, WORLD);
    }
    MPI_Allgather(MPI_IN_PLACE, 77, none, in, 4, MPI_INT, WORLD);
    MPI_Alltoallv(out, counts, places, MPI_INT, in, own, places, MPI_INT, WORLD);
    MPI_Reduce_scatter(out, in, counts, MPI_INT, MPI_SUM, WORLD);
    add_up();
    MPI_Request request;
    MPI_Ialltoall(out, 2, MPI_INT, in, 2, MPI_INT, WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);

    MPI_Comm ring;
    MPI_Cart_create(WORLD, 1, (int[]){ RANKS }, (int[]){ 1 }, 0, &ring);
    MPI_Neighbor_alltoall(out, 3, MPI_INT, in, 3, MPI_INT, ring);
    MPI_Comm_free(&ring);
    add_up();
}

// The even ranks, in reverse, and the odd one.
static void communicators(void)
{
    MPI_Comm part, between;
    MPI_Comm_split(WORLD, rank % 2, -rank, &part);
    if (rank == 2)
        MPI_Ssend(out, 50, MPI_INT, 1, 0, part);
    if (rank == 0)
        MPI_Recv(in, 50, MPI_INT, MPI_ANY_SOURCE, 0, part, MPI_STATUS_IGNORE);
    MPI_Intercomm_create(part, 0, WORLD, rank % 2 ? 2 : 1, 5, &between);
    if (rank == 1)
        MPI_Ssend(out, 60, MPI_INT, 1, 0, between);
    if (rank == 0)
        MPI_Recv(in, 60, MPI_INT, 0, 0, between, MPI_STATUS_IGNORE);
    MPI_Bcast(in, 13, MPI_INT, rank == 2 ? MPI_ROOT : rank == 0 ? MPI_PROC_NULL : 0, between);
    MPI_Comm_free(&between);
    MPI_Comm_free(&part);
    add_up();
}

static void one_sided_and_files(const char *path)
{
    int *memory, old;
    MPI_Win window;
    MPI_Win_allocate(64 * sizeof(int), sizeof(int), MPI_INFO_NULL, WORLD, &memory, &window);
    MPI_Win_fence(0, window);
    MPI_Put(out, 16, MPI_INT, right, 0, 16, MPI_INT, window);
    MPI_Win_fence(0, window);
    MPI_Get(in, 8, MPI_INT, left, 1, 8, MPI_INT, window);
    MPI_Fetch_and_op(out, &old, MPI_INT, right, 0, MPI_SUM, window);
    MPI_Win_fence(0, window);
    MPI_Win_free(&window);
    add_up();

    MPI_File file;
    MPI_File_open(WORLD, path, MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
    MPI_File_write_at_all(file, 400L * rank, out, 100, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
    MPI_File_open(MPI_COMM_SELF, path, MPI_MODE_RDONLY, MPI_INFO_NULL, &file);
    MPI_Barrier(WORLD);
    MPI_File_read_at(file, 1000, in, ROOM, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
    add_up();
}

static void *exchange(void *communicator)
{
    for (int round = 0; round < ROUNDS; round++) {
        int got[8];
        MPI_Request request;
        MPI_Irecv(got, 8, MPI_INT, left, round, *(MPI_Comm *)communicator, &request);
        MPI_Send(out, 5, MPI_INT, right, round, *(MPI_Comm *)communicator);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
    return NULL;
}

// One more request is posted here, and ended by another thread.
static void *wait_for(void *request)
{
    MPI_Wait(request, MPI_STATUS_IGNORE);
    return NULL;
}

static void threads(void)
{
    pthread_t ids[THREADS + 1];
    MPI_Comm copies[THREADS];
    MPI_Request request;
    MPI_Irecv(in, ROOM, MPI_INT, left, 4, WORLD, &request);
    MPI_Send(out, 1, MPI_INT, right, 4, WORLD);
    for (int i = 0; i < THREADS; i++)
        MPI_Comm_dup(WORLD, &copies[i]);
    for (int i = 0; i < THREADS; i++)
        pthread_create(&ids[i], NULL, exchange, &copies[i]);
    pthread_create(&ids[THREADS], NULL, wait_for, &request);
    for (int i = 0; i <= THREADS; i++)
        pthread_join(ids[i], NULL);
}

int main(int count, char **arguments)
{
    int level, is_finalised;
    MPI_Init_thread(&count, &arguments, MPI_THREAD_MULTIPLE, &level);
    MPI_Comm_rank(WORLD, &rank);
    right = (rank + 1) % RANKS;
    left = (rank + RANKS - 1) % RANKS;
    for (int i = 0; i < ROOM; i++)
        out[i] = 1000 * rank + i;
    blocking();
    non_blocking();
    persistent_and_matched();
    collectives();
    communicators();
    one_sided_and_files(arguments[1]);
    threads();
    MPI_Finalize();
    MPI_Finalized(&is_finalised);
    printf("rank %d has %lx, and is %s\n", rank, sum, is_finalised ? "finalised" : "not finalised");
    return level != MPI_THREAD_MULTIPLE;
}
